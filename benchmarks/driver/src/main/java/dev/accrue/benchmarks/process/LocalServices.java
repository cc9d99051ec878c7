package dev.accrue.benchmarks.process;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.project.Target;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Services;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.topology.change.Progress;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.connect.Warehouses;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Serves a project whose {@code accrue.yml} names its broker and registry, without the CLI. */
public final class LocalServices implements Services, Reporter, AutoCloseable {
  private final Map<Object, Object> shared = new ConcurrentHashMap<>();
  private final Workspace workspace;
  private @Nullable Warehouse warehouse;

  public LocalServices(Path project) {
    workspace = new Workspace(ProjectOptions.of(project), this, this);
  }

  public Workspace workspace() {
    return workspace;
  }

  @Override
  public synchronized Warehouse warehouse(Project project) {
    if (warehouse == null) {
      Target target = project.target();
      warehouse = Warehouses.open(target.dialect(), target.settings(), workspace.options().dir());
    }
    return warehouse;
  }

  @Override
  public Map<Object, Object> shared() {
    return shared;
  }

  @Override
  public String embeddedBroker() {
    throw new IllegalStateException("every job runs on the driver's broker");
  }

  @Override
  public String embeddedRegistry() {
    throw new IllegalStateException("every job runs on the driver's registry");
  }

  @Override
  public void line(String text) {}

  @Override
  public void warn(Diagnostic warning) {}

  @Override
  public void error(Diagnostic error) {
    System.err.println(error);
  }

  @Override
  public Progress progress(String task, long total) {
    return new Progress() {
      @Override
      public void advance(long steps) {}

      @Override
      public void close() {}
    };
  }

  @Override
  public synchronized void close() {
    if (warehouse != null) {
      warehouse.close();
    }
  }
}
