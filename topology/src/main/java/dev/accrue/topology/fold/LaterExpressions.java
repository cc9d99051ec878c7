package dev.accrue.topology.fold;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.topology.fold.Feeds.Guarded;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What is computed from a picked event further on, as expressions over the event. The fold tries
 * them at once, while it can still set the event aside; later a failure could only hold the model
 * up.
 */
final class LaterExpressions {
  private final Family family;
  private final Set<Guarded> found = new LinkedHashSet<>();

  private LaterExpressions(Family family) {
    this.family = family;
  }

  static Set<Guarded> of(Family family) {
    LaterExpressions later = new LaterExpressions(family);
    family.allSteps().get(0).groupings().stream()
        .filter(grouping -> family.groupings().get(grouping).isPick())
        .forEach(grouping -> later.through(grouping, Expr.Literal.TRUE, UnaryOperator.identity()));
    return later.found;
  }

  private void through(int number, Expr reached, UnaryOperator<Expr> overEvent) {
    Grouping grouping = family.groupings().get(number);
    for (Feed feed : grouping.feeds()) {
      Expr passed = Exprs.and(reached, overEvent.apply(feed.filter()));
      Feed.Once once = feed.once();
      List<Expr> row =
          Stream.concat(
                  feed.keys().stream(),
                  feed.contributions().stream().flatMap(each -> each.arguments().stream()))
              .map(overEvent)
              .toList();
      add(passed, row.stream());
      add(passed, once == null ? Stream.empty() : once.values().stream().map(overEvent));
      if (grouping.isPick() && row.stream().noneMatch(Rewrites::isHuge)) {
        after(number, passed, expr -> Rewrites.substitute(expr, row));
      }
    }
  }

  private void after(int pick, Expr picked, UnaryOperator<Expr> overEvent) {
    for (Rollup rollup : family.rollups()) {
      if (rollup.grouping() == pick) {
        add(
            Exprs.and(picked, overEvent.apply(rollup.having())),
            rollup.outputs().stream().map(overEvent));
      }
    }
    for (Step step : family.steps()) {
      if (step.input() == pick && step.unnests().isEmpty()) {
        step.groupings().forEach(grouping -> through(grouping, picked, overEvent));
      } else if (step.input() == pick) {
        add(picked, Stream.of(overEvent.apply(step.unnests().get(0).array())));
      }
    }
  }

  private void add(Expr filter, Stream<Expr> exprs) {
    List<Expr> computed = exprs.filter(Expr.Call.class::isInstance).toList();
    computed.forEach(expr -> found.add(new Guarded(expr, filter)));
    if (computed.isEmpty() && filter instanceof Expr.Call) {
      found.add(new Guarded(filter, Expr.Literal.TRUE));
    }
  }
}
