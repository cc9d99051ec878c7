package dev.accrue.cli.command;

import com.google.common.io.Closer;
import dev.accrue.cli.host.CommandServer;
import dev.accrue.cli.host.Host;
import dev.accrue.cli.monitor.Monitor;
import dev.accrue.cli.web.Address;
import dev.accrue.cli.web.WebServer;
import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** A stream with what surrounds it: the page, and the server for forwarded commands. */
final class RunningStream implements AutoCloseable {
  private final Host host;
  private final Workspace workspace;
  private final boolean endless;
  private final Closer parts = Closer.create();
  private final Semaphore turn = new Semaphore(1, true);
  private @Nullable Monitor monitor;
  private volatile @Nullable StreamService service;
  private @Nullable CommandServer commands;

  /** {@code endless} is false for a stream that ends by itself, and so is worth waiting for. */
  RunningStream(Host host, Workspace workspace, boolean endless) {
    this.host = host;
    this.workspace = workspace;
    this.endless = endless;
  }

  /** Serves the page and returns its address. Done before the start, so that probes get answers. */
  String serve(Address address) {
    Monitor started = Monitor.start(() -> hasStarted() ? service().workspace() : workspace);
    monitor = started;
    WebServer server = WebServer.live(address, started);
    parts.register(server::close);
    return server.url();
  }

  /** Commands are served first, because a start that rebuilds tables may take hours. */
  void start(StreamOptions options) throws IOException {
    // With no embedded service there is nothing to share, and several instances may run here.
    if (host.isLocked()) {
      commands = host.serveCommands(Commands.handlerFor(this));
    }
    StreamService started = StreamService.start(workspace, options);
    service = started;
    parts.register(started::close);
    if (monitor != null) {
      monitor.streamStarted();
    }
  }

  boolean hasStarted() {
    return service != null;
  }

  /** Lets the commands that were forwarded to it finish. */
  void awaitClients() throws IOException, InterruptedException {
    if (commands != null) {
      commands.awaitClients();
    }
  }

  Semaphore turn() {
    return turn;
  }

  Host host() {
    return host;
  }

  Workspace workspace() {
    return workspace;
  }

  boolean isEndless() {
    return endless;
  }

  Monitor monitor() {
    return Objects.requireNonNull(monitor);
  }

  StreamService service() {
    return Objects.requireNonNull(service);
  }

  @Override
  public void close() throws IOException {
    // Those that use the stream are closed before it.
    parts.register(commands);
    parts.register(monitor);
    Host.closeUninterrupted(parts);
  }
}
