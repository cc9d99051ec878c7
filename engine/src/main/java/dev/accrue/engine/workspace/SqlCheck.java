package dev.accrue.engine.workspace;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.model.UnreadableModel;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Target;
import dev.accrue.compiler.type.Capability;
import dev.accrue.warehouse.duckdb.DuckDbSyntax;
import java.util.List;
import java.util.Optional;

/** Finds the mistakes in SQL that a stream's jobs would send to the warehouse unread. */
public final class SqlCheck {
  private SqlCheck() {}

  /** Checks every model. */
  public static void require(Workspace workspace) {
    require(workspace, workspace.project().nodes(Node.Kind.MODEL));
  }

  /** Throws for the first model that is sure to fail, and warns of those that only may. */
  public static void require(Workspace workspace, List<Node> nodes) {
    Target target = workspace.project().target();
    if (workspace.project().dialect() != target.dialect()) {
      return;
    }
    for (Node node : nodes) {
      workspace.compiled().unreadable(node).ifPresent(model -> judge(model, node, workspace));
    }
  }

  private static void judge(UnreadableModel model, Node node, Workspace workspace) {
    Diagnostic cause = model.cause();
    Optional<Diagnostic> error =
        model.isWrong() ? Optional.of(cause) : syntaxError(model, workspace.project().target());
    if (error.isPresent()) {
      throw new AccrueException(ErrorCode.SQL_SYNTAX, error.get(), null);
    }
    String reason = node + " goes to the warehouse unchecked: " + cause.reason();
    workspace.reporter().warn(new Diagnostic(reason, cause.location(), cause.help()));
  }

  private static Optional<Diagnostic> syntaxError(UnreadableModel model, Target target) {
    // An extension can add syntax.
    return target.dialect().has(Capability.EMBEDDED) && !target.settings().containsKey("extensions")
        ? DuckDbSyntax.errorIn(model.sql())
        : Optional.empty();
  }
}
