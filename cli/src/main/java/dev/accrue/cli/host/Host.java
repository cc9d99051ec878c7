package dev.accrue.cli.host;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.base.Suppliers;
import com.google.common.io.Closer;
import dev.accrue.broker.EmbeddedBroker;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.Target;
import dev.accrue.compiler.type.Capability;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Services;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.registry.EmbeddedRegistry;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.connect.Warehouses;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * This process's services for one project directory. The embedded ones start only under the
 * directory's lock, which the system releases however the process ends.
 */
public final class Host implements Services, AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(100);
  private static final int SILENT_PAUSES = 30;

  private final Path projectDirectory;
  private final Path stateDirectory;
  private final Reporter reporter;
  private final Map<Object, Warehouse> warehouses = new ConcurrentHashMap<>();
  private final Supplier<String> broker = Suppliers.memoize(this::startBroker);
  private final Supplier<String> registry = Suppliers.memoize(this::startRegistry);
  private final Map<Object, Object> shared = new ConcurrentHashMap<>();
  private final Closer started = Closer.create();
  private volatile boolean locked;
  private int pauses;

  public Host(Path projectDirectory, Reporter reporter) {
    this.projectDirectory = projectDirectory;
    this.stateDirectory = projectDirectory.resolve(Workspace.STATE_DIRECTORY);
    this.reporter = reporter;
  }

  /** Whether a command on this project may use an embedded service. */
  public static boolean isNeededBy(Workspace workspace) {
    return workspace.project().target().dialect().has(Capability.EMBEDDED)
        || (workspace.usesEmbeddedBroker() && !workspace.streamSettings().isEmpty())
        || (workspace.usesEmbeddedRegistry() && workspace.needsRegistry());
  }

  /** False in a copy of the project, which has the original's address file but state of its own. */
  public boolean serves(Path directory) {
    try {
      return Files.isSameFile(directory, projectDirectory);
    } catch (IOException e) {
      return false;
    }
  }

  /** Takes the directory's lock unless another host has it. */
  public synchronized boolean tryLock() throws IOException {
    if (locked) {
      return true;
    }
    Files.createDirectories(stateDirectory);
    FileChannel file = FileChannel.open(stateDirectory.resolve("host.lock"), CREATE, WRITE);
    try {
      locked = file.tryLock() != null;
    } catch (OverlappingFileLockException heldInThisProcess) {
      return false;
    } finally {
      if (!locked) {
        file.close();
      }
    }
    if (locked) {
      started.register(file);
      Files.deleteIfExists(ServerAddress.file(projectDirectory));
      Files.writeString(stateDirectory.resolve(".gitignore"), "*\n");
    }
    return locked;
  }

  public boolean isLocked() {
    return locked;
  }

  /** Waits before the next try for the lock, and says why once that has gone on for a while. */
  public void pauseForLock() throws InterruptedException {
    if (++pauses == SILENT_PAUSES) {
      reporter.line("Waiting for another accrue command in this project to finish");
    }
    Thread.sleep(PAUSE.toMillis());
  }

  /** Lets other processes run their commands on these services. Takes the lock first. */
  public CommandServer serveCommands(CommandServer.Handler handler) throws IOException {
    lock();
    return CommandServer.open(projectDirectory, handler);
  }

  @Override
  public Warehouse warehouse(Project project) {
    Target target = project.target();
    boolean embedded = target.dialect().has(Capability.EMBEDDED);
    if (embedded) {
      lock();
    }
    // A process can open a DuckDB file only once, whatever else differs between two targets.
    Object key =
        embedded
            ? projectDirectory.resolve(String.valueOf(target.settings().get("path"))).normalize()
            : target.settings();
    return warehouses.computeIfAbsent(
        key,
        unused -> {
          Warehouse opened = Warehouses.open(target.dialect(), target.settings(), project.dir());
          closeLater(opened::close);
          return opened;
        });
  }

  @Override
  public Map<Object, Object> shared() {
    return shared;
  }

  @Override
  public String embeddedBroker() {
    return broker.get();
  }

  @Override
  public String embeddedRegistry() {
    return registry.get();
  }

  private String startBroker() {
    lock();
    EmbeddedBroker server = EmbeddedBroker.start(stateDirectory.resolve("kafka"));
    closeLater(server::close);
    return server.bootstrapServers();
  }

  private String startRegistry() {
    lock();
    EmbeddedRegistry server = EmbeddedRegistry.start(stateDirectory.resolve("registry"));
    closeLater(server::close);
    return server.url();
  }

  private void lock() {
    try {
      while (!tryLock()) {
        pauseForLock();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AccrueException(
          ErrorCode.INTERRUPTED, "stopped while waiting for another command", e);
    }
  }

  private synchronized void closeLater(Closeable service) {
    started.register(service);
  }

  /** Stops the services, newest first, and then gives up the lock. */
  @Override
  public synchronized void close() throws IOException {
    closeUninterrupted(started);
  }

  /** A pending interrupt would make a service drop its files instead of closing them. */
  public static void closeUninterrupted(Closeable service) throws IOException {
    boolean interrupted = Thread.interrupted();
    try {
      service.close();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
