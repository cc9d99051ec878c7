package dev.accrue.engine.run;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.Selection;
import dev.accrue.engine.workspace.Workspace;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Builds the missing tables that templates query. The models below a stream are planned before any
 * of them is built, and a template can't be rendered until its queries can run.
 */
public final class TemplateInputs {
  private final Workspace workspace;
  private final Project project;

  private TemplateInputs(Workspace workspace) {
    this.workspace = workspace;
    project = workspace.project();
  }

  /** Call it before anything is planned. Where the tables exist it changes nothing. */
  public static void provide(Workspace workspace) {
    new TemplateInputs(workspace).provideAll();
  }

  private void provideAll() {
    List<Node> sources = project.nodes().stream().filter(StreamedSources::isStreamed).toList();
    Set<Node> planned =
        project.upstream(
            project.downstream(sources).stream()
                .filter(node -> node.kind() == Node.Kind.MODEL)
                .toList());
    Set<Node> built = new HashSet<>();
    for (Node model : project.nodes(Node.Kind.MODEL)) {
      Optional<Node> input =
          planned.contains(model) ? workspace.compiled().unbuiltInput(model) : Optional.empty();
      while (input.isPresent() && built.add(input.get())) {
        build(input.get(), model);
        input = workspace.compiled().unbuiltInput(model);
      }
    }
  }

  private void build(Node input, Node reader) {
    Set<Node> missing = new HashSet<>();
    collectMissing(input, missing);
    List<Node> nodes = project.nodes().stream().filter(missing::contains).toList();
    List<Outcome> outcomes = new ArrayList<>();
    try {
      // A workspace of its own, which may find that models can't be planned yet.
      new Runner(
              workspace.reload(), RunRequest.of(RunRequest.Task.BUILD, Selection.ALL, false), nodes)
          .run(outcomes::add);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AccrueException(ErrorCode.INTERRUPTED, "interrupted while building " + input, e);
    }
    for (Outcome outcome : outcomes) {
      if (outcome.problem() != null) {
        throw new AccrueException(ErrorCode.MISSING_INPUT, outcome.problem(), null);
      }
      if (outcome.status() == Outcome.Status.SUCCESS) {
        workspace
            .reporter()
            .line("built " + outcome.node() + ", which the template of " + reader + " needs");
      }
    }
  }

  private void collectMissing(Node node, Set<Node> missing) {
    if ((node.isEphemeral() || !workspace.templateAccess().exists(node.table()))
        && missing.add(node)) {
      project.parents(node).forEach(parent -> collectMissing(parent, missing));
    }
  }
}
