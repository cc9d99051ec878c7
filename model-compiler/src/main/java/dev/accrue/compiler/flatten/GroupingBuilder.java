package dev.accrue.compiler.flatten;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.flatten.Groups.Intake;
import dev.accrue.compiler.flatten.Groups.Measure;
import dev.accrue.compiler.flatten.Groups.Way;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Rollup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Collects the measures that the rollups with the same groups read, each once. */
final class GroupingBuilder {
  private final int position;
  private final List<Way> ways;
  private final List<Measure> measures = new ArrayList<>();

  GroupingBuilder(int position, List<Way> ways) {
    this.position = position;
    this.ways = ways;
  }

  /** {@code keyOrder} gives, for each key here, its position among the model's own. */
  Rollup add(FlatModel model, List<Integer> keyOrder) {
    Function<ColumnRef, Expr> moved =
        column ->
            new ColumnRef(
                model
                    .groups()
                    .measure(column)
                    .map(measure -> keyOrder.size() + indexIn(measures, measure))
                    .orElse(keyOrder.indexOf(column.id())),
                column.type());
    return new Rollup(
        model.model(),
        model.table(),
        position,
        model.outputs().stream().map(output -> Rewrites.columns(output, moved)).toList(),
        Rewrites.columns(model.having(), moved),
        model.keyColumns(),
        model.job(),
        model.jobIsPinned());
  }

  /** Every expression that reads an event. */
  Stream<Expr> expressions() {
    List<Expr> all = new ArrayList<>();
    build(
        expr -> {
          all.add(expr);
          return expr;
        });
    return all.stream();
  }

  Grouping build(UnaryOperator<Expr> rewrite) {
    UnaryOperator<List<Expr>> rewriteAll = exprs -> exprs.stream().map(rewrite).toList();
    List<Map<Integer, List<Expr>>> sets = new ArrayList<>();
    List<Feed> feeds = new ArrayList<>();
    for (int way = 0; way < ways.size(); way++) {
      Map<Optional<Feed.Once>, List<Feed.Contribution>> contributions = new LinkedHashMap<>();
      contributions.put(Optional.empty(), new ArrayList<>());
      for (int index = 0; index < measures.size(); index++) {
        Measure measure = measures.get(index);
        Intake intake = measure.intakes().get(way);
        Optional<Feed.Once> once =
            Optional.ofNullable(intake.once())
                .map(
                    own ->
                        new Feed.Once(
                            indexIn(sets, set(measure, own.set())),
                            rewriteAll.apply(own.values())));
        contributions
            .computeIfAbsent(once, first -> new ArrayList<>())
            .add(new Feed.Contribution(index, rewriteAll.apply(intake.arguments())));
      }
      Expr filter = rewrite.apply(ways.get(way).filter());
      List<Expr> keys = rewriteAll.apply(ways.get(way).keys());
      contributions.forEach(
          (once, added) -> {
            // Any feed makes the group exist, so one that adds nothing is needed only alone.
            if (!added.isEmpty() || contributions.size() == 1) {
              feeds.add(new Feed(filter, keys, once.orElse(null), added));
            }
          });
    }
    return new Grouping(
        new Groups(ways, measures).keyTypes(),
        measures.stream().map(Measure::accumulator).toList(),
        feeds);
  }

  /** What a set remembers from each way. Measures can share one only if that is the same. */
  private static Map<Integer, List<Expr>> set(Measure measure, int number) {
    Map<Integer, List<Expr>> values = new HashMap<>();
    for (int way = 0; way < measure.intakes().size(); way++) {
      Feed.Once once = measure.intakes().get(way).once();
      if (once != null && once.set() == number) {
        values.put(way, once.values());
      }
    }
    return values;
  }

  private static <T> int indexIn(List<T> list, T wanted) {
    if (!list.contains(wanted)) {
      list.add(wanted);
    }
    return list.indexOf(wanted);
  }
}
