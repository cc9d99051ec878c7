package dev.accrue.cli.faults;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.utils.Utils;

/** The network between Accrue and one loopback server, which a test can break. */
final class Relay implements AutoCloseable {
  private enum State {
    OPEN,
    CUT,
    FROZEN
  }

  /** Each JVM starts in a range of its own. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(10_000 + (int) (ProcessHandle.current().pid() % 101) * 200);

  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final int target;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong received = new AtomicLong();
  private State state = State.OPEN;

  Relay(int target) throws IOException {
    this.target = target;
    inBackground(this::accept);
  }

  /**
   * A port that nothing listens on, from below those that the system gives to outgoing connections,
   * so that it stays free while its server restarts.
   */
  static int freePort() {
    while (true) {
      int port = NEXT_PORT.incrementAndGet();
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (IOException taken) {
        // The next one may be free.
      }
    }
  }

  int port() {
    return listener.getLocalPort();
  }

  /** Bytes from Accrue to the server. */
  long sent() {
    return sent.get();
  }

  long received() {
    return received.get();
  }

  /** Closes every connection, with whatever is in flight, and each new one. */
  void cut() {
    enter(State.CUT);
    sockets.forEach(this::drop);
  }

  /** Holds all bytes back and closes nothing, as a hung server or a lost route does. */
  void freeze() {
    enter(State.FROZEN);
  }

  void mend() {
    enter(State.OPEN);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    cut();
  }

  private synchronized void enter(State next) {
    state = next;
    notifyAll();
  }

  private synchronized boolean passes() throws InterruptedException {
    while (state == State.FROZEN) {
      wait();
    }
    return state == State.OPEN;
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        sockets.add(client);
        inBackground(() -> connect(client));
      } catch (IOException closed) {
        return;
      }
    }
  }

  private void connect(Socket client) {
    try {
      if (!passes()) {
        drop(client);
        return;
      }
      Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
      sockets.add(server);
      inBackground(() -> pump(server, client, received));
      pump(client, server, sent);
    } catch (IOException | InterruptedException serverIsDown) {
      drop(client);
    }
  }

  private void pump(Socket from, Socket to, AtomicLong bytes) {
    byte[] buffer = new byte[1 << 16];
    try {
      to.setTcpNoDelay(true);
      while (true) {
        int length = from.getInputStream().read(buffer);
        if (!passes() || length < 0) {
          break;
        }
        to.getOutputStream().write(buffer, 0, length);
        bytes.addAndGet(length);
      }
    } catch (IOException | InterruptedException ended) {
      // Either end has closed, and the other is about to hear of it.
    }
    drop(from);
    drop(to);
  }

  private void drop(Socket socket) {
    sockets.remove(socket);
    Utils.closeQuietly(socket, "a relayed connection");
  }

  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "relay");
    thread.setDaemon(true);
    thread.start();
  }
}
