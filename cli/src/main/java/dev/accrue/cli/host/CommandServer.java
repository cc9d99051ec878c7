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
public final class CommandServer implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(CommandServer.class);
  private static final Duration GRACE = Duration.ofSeconds(5);

  /** Runs a client's command. Its thread is interrupted if the client goes away. */
  public interface Handler {
    /** The exit code; nothing if the client is to run the command by itself. */
    OptionalInt run(Invocation invocation, OutputStream out, OutputStream err);
  }

  private final Path file;
  private final Handler handler;
  private final ServerSocket server = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
  private final ServerAddress key = ServerAddress.random(server.getLocalPort());
  private final ExecutorService clients = Executors.newCachedThreadPool(CommandServer::daemon);

  private CommandServer(Path file, Handler handler) throws IOException {
    this.file = file;
    this.handler = handler;
  }

  static CommandServer open(Path projectDirectory, Handler handler) throws IOException {
    CommandServer commands = new CommandServer(ServerAddress.file(projectDirectory), handler);
    commands.key.write(commands.file);
    daemon(commands::admit).start();
    return commands;
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "command-server");
    thread.setDaemon(true);
    return thread;
  }

  private void admit() {
    while (!server.isClosed()) {
      try {
        Socket socket = server.accept();
        try {
          clients.execute(() -> serve(socket));
        } catch (RejectedExecutionException closing) {
          socket.close();
        }
      } catch (IOException e) {
        LOG.debug("no client admitted", e);
      }
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      CommandProtocol wire = new CommandProtocol(socket);
      wire.expectToken(key.clientToken());
      wire.sendToken(key.hostToken());
      Invocation invocation = wire.receiveInvocation();
      Thread command = daemon(() -> answer(wire, invocation));
      command.start();
      // The client sends nothing more, so this returns when it hangs up, with an answer or without.
      Thread listener = daemon(() -> interruptOnHangUp(wire, command));
      listener.start();
      awaitEnd(command);
    } catch (IOException e) {
      LOG.info("a client was turned away: {}", e.getMessage());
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

  private void answer(CommandProtocol wire, Invocation invocation) {
    OptionalInt code =
        handler.run(invocation, wire.frames(CommandProtocol.OUT), wire.frames(CommandProtocol.ERR));
    try {
      wire.frames(code.isPresent() ? CommandProtocol.EXIT : CommandProtocol.DECLINED)
          .write(code.orElse(0));
    } catch (IOException e) {
      LOG.debug("a client left before its answer", e);
    }
  }

  private static void interruptOnHangUp(CommandProtocol wire, Thread command) {
    try {
      wire.receiveKind();
    } catch (IOException e) {
      LOG.debug("a client's connection ended", e);
    }
    command.interrupt();
  }

  /** Admits no one else, and waits for the clients' commands, however long they take. */
  public void awaitClients() throws IOException, InterruptedException {
    shut();
    clients.awaitTermination(Long.MAX_VALUE, TimeUnit.SECONDS);
  }

  private void shut() throws IOException {
    Files.deleteIfExists(file);
    server.close();
    clients.shutdown();
  }

  /** Gives the clients' commands a moment to finish, and then interrupts them. */
  @Override
  public void close() throws IOException {
    shut();
    try {
      if (!clients.awaitTermination(GRACE.toSeconds(), TimeUnit.SECONDS)) {
        clients.shutdownNow();
        clients.awaitTermination(GRACE.toSeconds(), TimeUnit.SECONDS);
      }
    } catch (InterruptedException e) {
      clients.shutdownNow();
      Thread.currentThread().interrupt();
    }
  }
}
