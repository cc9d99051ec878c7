package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A dbt project with its packages, for one target. It never changes, and threads may share it. */
public interface Project {
  /** Reads and checks every file. It connects to nothing. */
  static Project load(ProjectOptions options) {
    return new Loader(options).load();
  }

  String name();

  Path dir();

  /** Where {@code compiled/}, {@code run/} and {@code accrue/} go. */
  Path targetDirectory();

  /** What the project's SQL is written in. */
  Dialect dialect();

  Target target();

  Settings settings();

  /** What looked wrong while loading, such as a misspelt key. */
  List<Diagnostic> warnings();

  /** Every node, parents before children, in an order that depends only on the graph. */
  List<Node> nodes();

  default List<Node> nodes(Node.Kind kind) {
    return nodes().stream().filter(node -> node.kind() == kind).toList();
  }

  /** Those with {@code land: external}. */
  List<Node> externalSources();

  /** The node with this id or name; an error, with a suggestion, if there is none. */
  Node node(String idOrName);

  /** The model (ephemeral too), seed, snapshot or source that rendered SQL means by this table. */
  Optional<Node> nodeOf(TableName table);

  List<Node> parents(Node node);

  List<Node> children(Node node);

  /** These nodes and all that is above them. */
  default Set<Node> upstream(Collection<Node> nodes) {
    return Graph.reach(nodes, this::parents, Integer.MAX_VALUE);
  }

  /** These nodes and all that is below them. */
  default Set<Node> downstream(Collection<Node> nodes) {
    return Graph.reach(nodes, this::children, Integer.MAX_VALUE);
  }

  /** The node as dbt's manifest describes it. */
  Map<Object, Object> describe(Node node);

  /** The node's file, relative to its package. */
  String pathInPackage(Node node);

  /**
   * The project as templates see it during this run. Otherwise each rendering is a run of its own.
   */
  Project during(Invocation invocation);

  /** A model's or test's SELECT, with the ephemeral models that it needs as CTEs. */
  SqlText render(Node node, boolean incremental, WarehouseAccess warehouse);

  /** SQL with the settings that have to agree with it, such as today's {@code partitions}. */
  record Rendered(SqlText sql, NodeConfig config) {}

  /** The same for a run. In a period, inputs with an {@code event_time} are cut down to it. */
  Rendered compile(
      Node node, boolean incremental, @Nullable Period period, WarehouseAccess warehouse);

  /**
   * The same without CTEs: an ephemeral model appears as its {@link Node#table()}, as any other
   * model does, so that each file can be planned once and alone.
   */
  SqlText renderAlone(Node node, boolean incremental, WarehouseAccess warehouse);

  /** Whether the model's plain SELECT has the time or the id of the run written into it. */
  boolean variesByRun(Node node, WarehouseAccess warehouse);

  /** A unit test's inputs and fixtures. */
  UnitTest unitTest(Node test);

  /**
   * The SELECT of a unit test's model with the test's overrides, reading a query for each input.
   */
  SqlText renderUnitTest(Node test, Map<Node, String> inputs, WarehouseAccess warehouse);

  /** Calls a macro, bare or as {@code package.name}. Like a hook, it writes the target's SQL. */
  void runMacro(String name, Mapping arguments, WarehouseAccess warehouse);

  /** SQL that belongs to no node, in which {@code ref()} and macros work; quoted for a dialect. */
  SqlText renderQuery(String template, Dialect quoting, WarehouseAccess warehouse);

  /** A setting of a node that holds SQL with Jinja, such as {@code loaded_at_query}. */
  SqlText renderSetting(Node node, String template, Location location, WarehouseAccess warehouse);

  /**
   * Renders a node's {@code pre_hook} or {@code post_hook} for the target, and runs each before it
   * renders the next.
   */
  void runHooks(Node node, String key, boolean incremental, WarehouseAccess warehouse);

  /**
   * Likewise for {@code on-run-start} or {@code on-run-end}. A package whose hook needs a part of
   * dbt that Accrue lacks is named in a warning and added to {@code skipped}; the hooks of those in
   * it don't run.
   */
  void runHooks(String key, WarehouseAccess warehouse, Set<String> skipped);
}
