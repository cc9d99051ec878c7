package dev.accrue.compiler.model;

import dev.accrue.compiler.diagnostic.UnknownColumnException;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Dialect;
import java.util.regex.Pattern;

/** Tells a column that no warehouse will find from one that only Accrue doesn't know. */
final class MissingColumns {
  /** Names that a warehouse gives by itself: to hidden columns, unnamed ones and repeated ones. */
  private static final Pattern IMPLICIT =
      Pattern.compile(
          "(?is)_.*|.*[\\d_]|.*\\W.*|rowid|ctid|[xc]m(in|ax)|(table)?oid|(insert|delete)xid"
              + "|(.*_)?user|current_.*|sysdate|level");

  private MissingColumns() {}

  static boolean isCertain(
      ModelPlans plans, WarehouseAccess warehouse, Node model, UnknownColumnException failure) {
    String sql = plans.render(model, false).text();
    return !IMPLICIT.matcher(failure.column()).matches()
        && !mayMeanSomethingElse(failure, sql, plans.project().dialect())
        && plans.upstream(model, node -> true).stream()
            .filter(node -> !node.equals(model))
            .allMatch(node -> hasKnownColumns(plans, warehouse, node));
  }

  /** An alias, a lambda's parameter, or PostgreSQL's {@code t.f} for {@code f(t)}. */
  private static boolean mayMeanSomethingElse(
      UnknownColumnException failure, String sql, Dialect dialect) {
    String name = "[\"`]?\\b" + Pattern.quote(failure.column()) + "\\b[\"`]?";
    String uses = "\\bas\\s+" + name + "|" + name + "(?:\\s*,\\s*\\w+)*+[\\s)]*+(?:->|:(?!:))";
    if (dialect == Dialect.POSTGRES && failure.diagnostic().help() == null) {
      uses += "|\\." + name;
    }
    return Pattern.compile(uses, Pattern.CASE_INSENSITIVE).matcher(sql).find();
  }

  /** A hook can add a column, and a source's declared columns may be only some of them. */
  private static boolean hasKnownColumns(ModelPlans plans, WarehouseAccess warehouse, Node node) {
    if (!node.config().values().list("post_hook").isEmpty()) {
      return false;
    }
    return switch (node.kind()) {
      case MODEL -> plans.plan(node).isPresent();
      case SEED -> true;
      default -> StreamedSources.isStreamed(node) || warehouse.describe(node.table()).isPresent();
    };
  }
}
