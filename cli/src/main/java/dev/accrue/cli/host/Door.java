package dev.accrue.cli.host;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs other processes' commands in this one. Listens on loopback, for holders of its key. */
public final class Door implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Door.class);
  private static final Duration GRACE = Duration.ofSeconds(5);

  /** Runs a guest's command. Its thread is interrupted if the guest goes away. */
  public interface Handler {
    /** The exit code; nothing if the guest is to run the command by itself. */
    OptionalInt run(Invocation invocation, OutputStream out, OutputStream err);
  }

  private final Path file;
  private final Handler handler;
  private final ServerSocket server = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
  private final DoorKey key = DoorKey.random(server.getLocalPort());
  private final ExecutorService guests = Executors.newCachedThreadPool(Door::daemon);

  private Door(Path file, Handler handler) throws IOException {
    this.file = file;
    this.handler = handler;
  }

  static Door open(Path projectDirectory, Handler handler) throws IOException {
    Door door = new Door(DoorKey.file(projectDirectory), handler);
    door.key.write(door.file);
    daemon(door::admit).start();
    return door;
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "door");
    thread.setDaemon(true);
    return thread;
  }

  private void admit() {
    while (!server.isClosed()) {
      try {
        Socket socket = server.accept();
        try {
          guests.execute(() -> serve(socket));
        } catch (RejectedExecutionException closing) {
          socket.close();
        }
      } catch (IOException e) {
        LOG.debug("no guest admitted", e);
      }
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      DoorWire wire = new DoorWire(socket);
      wire.expectToken(key.guestToken());
      wire.sendToken(key.hostToken());
      Invocation invocation = wire.receiveInvocation();
      Thread command = daemon(() -> answer(wire, invocation));
      command.start();
      // The guest sends nothing more, so this returns when it hangs up, with an answer or without.
      Thread listener = daemon(() -> interruptOnHangUp(wire, command));
      listener.start();
      awaitEnd(command);
    } catch (IOException e) {
      LOG.info("a guest was turned away: {}", e.getMessage());
    }
  }

  private static void awaitEnd(Thread command) {
    while (command.isAlive()) {
      try {
        command.join();
      } catch (InterruptedException closing) {
        command.interrupt();
      }
    }
  }

  private void answer(DoorWire wire, Invocation invocation) {
    OptionalInt code =
        handler.run(invocation, wire.frames(DoorWire.OUT), wire.frames(DoorWire.ERR));
    try {
      wire.frames(code.isPresent() ? DoorWire.EXIT : DoorWire.DECLINED).write(code.orElse(0));
    } catch (IOException e) {
      LOG.debug("a guest left before its answer", e);
    }
  }

  private static void interruptOnHangUp(DoorWire wire, Thread command) {
    try {
      wire.receiveKind();
    } catch (IOException e) {
      LOG.debug("a guest's connection ended", e);
    }
    command.interrupt();
  }

  /** Admits no one else, and waits for the guests' commands, however long they take. */
  public void awaitGuests() throws IOException, InterruptedException {
    shut();
    guests.awaitTermination(Long.MAX_VALUE, TimeUnit.SECONDS);
  }

  private void shut() throws IOException {
    Files.deleteIfExists(file);
    server.close();
    guests.shutdown();
  }

  /** Gives the guests' commands a moment to finish, and then interrupts them. */
  @Override
  public void close() throws IOException {
    shut();
    try {
      if (!guests.awaitTermination(GRACE.toSeconds(), TimeUnit.SECONDS)) {
        guests.shutdownNow();
        guests.awaitTermination(GRACE.toSeconds(), TimeUnit.SECONDS);
      }
    } catch (InterruptedException e) {
      guests.shutdownNow();
      Thread.currentThread().interrupt();
    }
  }
}
