package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.rewrite.Lineage;
import dev.accrue.compiler.type.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A column that more events move one way only. A table in which it is further along than in the
 * model's SELECT has seen events that the SELECT hasn't.
 */
public record Trend(Column column, Kind kind) {
  /** How the column moves. */
  public enum Kind {
    /** A count, which tells of every event. */
    COUNT,
    /** The value by which a key's latest row is chosen, which tells of every change. */
    VERSION,
    /** Away from zero, as long as the terms have one sign. */
    SUM,
    MAX,
    MIN
  }

  static List<Trend> of(Plan plan) {
    Lineage lineage = new Lineage(plan);
    Optional<Expr> version =
        Optional.ofNullable(plan instanceof Select select ? select.qualify() : null).stream()
            .flatMap(qualify -> qualify.expr().find(WindowCall.class).stream())
            .flatMap(window -> window.orderBy().stream().limit(1))
            .filter(Expr.SortKey::descending)
            .map(key -> lineage.resolve(key.expr()))
            .findFirst();
    List<Trend> trends = new ArrayList<>();
    for (Slot output : plan.outputs()) {
      Expr value = lineage.resolve(output.ref());
      if (output.type().isNumeric() || output.type().hasDate()) {
        (version.equals(Optional.of(value)) ? Optional.of(Kind.VERSION) : kindOf(value))
            .ifPresent(kind -> trends.add(new Trend(output.column(), kind)));
      }
    }
    return trends;
  }

  private static Optional<Kind> kindOf(Expr value) {
    if (value instanceof Call call && call.function().matches("cast|coalesce|round")) {
      return kindOf(call.arguments().get(0));
    }
    return value instanceof AggregateCall call && call.function().matches("count|sum|max|min")
        ? Optional.of(Kind.valueOf(call.function().toUpperCase(Locale.ROOT)))
        : Optional.empty();
  }
}
