package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A dbt project with its packages, for one target. It never changes, and threads may share it. */
public interface Project {
  /** Reads and checks every file. It connects to nothing. */
  @SuppressWarnings("DoNotCallSuggester")
  static Project load(ProjectOptions options) {
    throw new AccrueException("can't load " + options + " yet");
  }

  String name();

  Path dir();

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

  /** The node with this id or name; an error, with a suggestion, if there is none. */
  Node node(String idOrName);

  /** The model (ephemeral too), seed, snapshot or source that rendered SQL means by this table. */
  Optional<Node> nodeOf(TableName table);

  List<Node> parents(Node node);

  List<Node> children(Node node);

  /** A model's or test's SELECT, with the ephemeral models that it needs as CTEs. */
  SqlText render(Node node, boolean incremental, WarehouseAccess warehouse);

  /**
   * The same without CTEs: an ephemeral model appears as its {@link Node#table()}, as any other
   * model does, so that each file can be planned once and alone.
   */
  SqlText renderAlone(Node node, boolean incremental, WarehouseAccess warehouse);

  /** SQL that belongs to no node, in which {@code ref()} and macros work; quoted for a dialect. */
  SqlText renderQuery(String template, Dialect quoting, WarehouseAccess warehouse);
}
