package dev.accrue.engine.jobs;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.job.HiddenTable;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import java.util.Collection;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Makes sure that what a model reads exists, by building the models that no stream feeds. */
final class Prerequisites {
  private final Workspace workspace;
  private final Set<Node> fed;
  private final Set<Node> present = new HashSet<>();
  private final Set<TableName> presentSteps = new HashSet<>();

  /**
   * @param fed the models that the stream or a job creates
   */
  Prerequisites(Workspace workspace, Set<Node> fed) {
    this.workspace = workspace;
    this.fed = fed;
  }

  /**
   * The input that the stream has yet to create, if there is one. Hidden tables are not looked for.
   */
  synchronized Optional<Node> awaited(WarehouseJob job) {
    // What is cut into steps reads its inputs' tables, and no view.
    return !job.isHidden() && job.query().isModelText()
        ? awaited(job.model())
        : awaited(
            job.model(),
            job.inputs().stream()
                .flatMap(input -> workspace.project().nodeOf(input.table().name()).stream())
                .toList());
  }

  /** Whether every hidden table that the job reads has been made. */
  synchronized boolean hasSteps(WarehouseJob job) {
    return job.inputs().stream()
        .map(input -> input.table().name())
        .filter(
            table -> table.name().startsWith(HiddenTable.PREFIX) && !presentSteps.contains(table))
        .allMatch(
            table -> workspace.warehouse().describe(table).isPresent() && presentSteps.add(table));
  }

  private Optional<Node> awaited(Node model) {
    return awaited(model, workspace.project().parents(model));
  }

  private Optional<Node> awaited(Node model, Collection<Node> parents) {
    for (Node parent : parents) {
      Optional<Node> awaited = present.contains(parent) ? Optional.empty() : provide(parent, model);
      if (awaited.isPresent()) {
        return awaited;
      }
      present.add(parent);
    }
    return Optional.empty();
  }

  /** A table that was there may have been dropped since. */
  synchronized void forget() {
    present.clear();
    presentSteps.clear();
  }

  private Optional<Node> provide(Node node, Node reader) {
    if (node.isEphemeral()) {
      return awaited(node);
    }
    if (workspace.warehouse().describe(node.table()).isPresent()) {
      return Optional.empty();
    }
    if (fed.contains(node) || StreamedSources.isStreamed(node)) {
      boolean isView =
          node.kind() == Node.Kind.MODEL && node.config().materialization() == Materialization.VIEW;
      return isView ? awaited(node).or(() -> Optional.of(node)) : Optional.of(node);
    }
    if (node.kind() != Node.Kind.MODEL && node.kind() != Node.Kind.SEED) {
      throw new AccrueException(
          ErrorCode.MISSING_INPUT,
          reader.location(),
          reader + " reads " + node + ", whose table " + node.table() + " doesn't exist");
    }
    Optional<Node> awaited = awaited(node);
    if (awaited.isEmpty()) {
      new ModelRunner(workspace).run(node, false);
      workspace.reporter().line("built " + node + ", which " + reader + " reads");
    }
    return awaited;
  }
}
