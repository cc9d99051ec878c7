package dev.accrue.engine.workspace;

import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.schemas.TestDirectories;
import dev.accrue.schemas.TestKafka;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.connect.Warehouses;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/**
 * A project in a directory, on the tests' shared broker and registry. Its warehouse is whatever its
 * profile says: without one, DuckDB.
 */
public final class TestWorkspace implements Services, AutoCloseable {
  private final Map<Object, Object> shared = new ConcurrentHashMap<>();
  private final Path directory;
  private final RecordingReporter reporter = new RecordingReporter();
  private UnaryOperator<Warehouse> wrapper = UnaryOperator.identity();
  private Warehouse warehouse;

  private TestWorkspace(Path directory) {
    this.directory = directory;
  }

  /** Adds a {@code dbt_project.yml}, with the name and profile {@code test}, if there is none. */
  public static TestWorkspace in(Path directory) {
    TestWorkspace test = new TestWorkspace(directory);
    if (!Files.exists(directory.resolve("dbt_project.yml"))) {
      test.write("dbt_project.yml", "name: test\nprofile: test\n");
    }
    return test;
  }

  public TestWorkspace write(String file, String text) {
    TestDirectories.write(directory.resolve(file), text);
    return this;
  }

  /** From now on workspaces get their warehouse through this, which may watch it or break it. */
  public synchronized void wrapWarehouse(UnaryOperator<Warehouse> newWrapper) {
    wrapper = newWrapper;
  }

  public Path directory() {
    return directory;
  }

  public RecordingReporter reporter() {
    return reporter;
  }

  /** The project as its files are now. */
  public Workspace workspace() {
    return workspace(null);
  }

  /** The same, with the text of {@code --vars}. */
  public Workspace workspace(String vars) {
    return new Workspace(new ProjectOptions(directory, null, null, vars, Map.of()), this, reporter);
  }

  /** The rows of a query in the target's SQL, in which {@code ref()} works. */
  public List<List<Object>> rows(String sql) {
    Project project = workspace().project();
    return opened(project)
        .query(project.renderQuery(sql, project.target().dialect(), WarehouseAccess.NONE).text())
        .rows();
  }

  @Override
  public synchronized Warehouse warehouse(Project project) {
    return wrapper.apply(opened(project));
  }

  private synchronized Warehouse opened(Project project) {
    if (warehouse == null) {
      warehouse =
          Warehouses.open(project.target().dialect(), project.target().settings(), directory);
    }
    return warehouse;
  }

  @Override
  public Map<Object, Object> shared() {
    return shared;
  }

  @Override
  public String embeddedBroker() {
    return TestKafka.shared().bootstrapServers();
  }

  @Override
  public String embeddedRegistry() {
    return TestRegistry.shared().url();
  }

  @Override
  public synchronized void close() {
    if (warehouse != null) {
      warehouse.close();
      warehouse = null;
    }
  }
}
