package dev.accrue.compiler.flatten;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.flatten.Groups.Intake;
import dev.accrue.compiler.flatten.Groups.Measure;
import dev.accrue.compiler.flatten.Groups.Way;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Collects the measures that are read of the same groups, each once. Until {@link #build}, a column
 * of its rows is known by a <i>slot</i>: the keys, and then the measures as they were asked for.
 */
final class GroupingBuilder {
  private final List<Way> ways;
  private final List<Measure> measures = new ArrayList<>();

  GroupingBuilder(List<Way> ways) {
    this.ways = ways;
  }

  /** The slot of a measure, which is kept from now on. */
  int slotOf(Measure measure) {
    return ways.get(0).keys().size() + indexIn(measures, measure);
  }

  /** Every expression that reads the step's input. */
  Stream<Expr> expressions() {
    List<Expr> all = new ArrayList<>();
    build(
        expr -> {
          all.add(expr);
          return expr;
        });
    return all.stream();
  }

  /** Moves expressions over the slots to the columns of the built grouping. */
  UnaryOperator<Expr> overColumns() {
    List<Measure> merged = merged();
    int keys = ways.get(0).keys().size();
    int[] columns = IntStream.range(0, keys + measures.size()).toArray();
    int start = keys;
    for (Measure whole : merged) {
      for (int index = 0; index < measures.size(); index++) {
        Measure part = measures.get(index);
        if (part.ranking().isEmpty()
            ? part.equals(whole)
            : part.ranking().equals(whole.ranking())) {
          columns[keys + index] =
              start + (part.ranking().isEmpty() ? 0 : arguments(whole).indexOf(values(part)));
        }
      }
      start += whole.accumulator().results().size();
    }
    return expr -> Rewrites.columns(expr, slot -> new ColumnRef(columns[slot.id()], slot.type()));
  }

  /** The measures, where picks from the same row are one, which keeps each value once. */
  private List<Measure> merged() {
    List<Measure> merged = new ArrayList<>();
    Map<List<Object>, Integer> picks = new HashMap<>();
    for (Measure measure : measures) {
      if (measure.ranking().isEmpty()) {
        merged.add(measure);
        continue;
      }
      int index = picks.computeIfAbsent(measure.ranking(), first -> merged.size());
      List<Accumulator.Direction> order = measure.accumulator().order();
      List<List<Expr>> kept =
          new ArrayList<>(
              index < merged.size()
                  ? arguments(merged.get(index))
                  : arguments(measure).subList(0, order.size()));
      indexIn(kept, values(measure));
      List<Intake> intakes =
          IntStream.range(0, ways.size())
              .mapToObj(
                  way -> new Intake(null, kept.stream().map(byWay -> byWay.get(way)).toList()))
              .toList();
      List<SqlType> types = kept.stream().map(byWay -> byWay.get(0).type()).toList();
      Measure whole =
          new Measure(new Accumulator(Accumulator.Kind.PICK, types, SqlType.NULL, order), intakes);
      if (index < merged.size()) {
        merged.set(index, whole);
      } else {
        merged.add(whole);
      }
    }
    return merged;
  }

  /** Each of a measure's arguments, on every way. */
  private static List<List<Expr>> arguments(Measure measure) {
    return IntStream.range(0, measure.accumulator().arguments().size())
        .mapToObj(i -> measure.intakes().stream().map(intake -> intake.arguments().get(i)).toList())
        .toList();
  }

  private static List<Expr> values(Measure pick) {
    return pick.intakes().stream().map(Intake::last).toList();
  }

  Grouping build(UnaryOperator<Expr> rewrite) {
    UnaryOperator<List<Expr>> rewriteAll = exprs -> exprs.stream().map(rewrite).toList();
    List<Measure> kept = merged();
    List<Map<Integer, List<Expr>>> sets = new ArrayList<>();
    List<Feed> feeds = new ArrayList<>();
    for (int way = 0; way < ways.size(); way++) {
      Map<Optional<Feed.Once>, List<Feed.Contribution>> contributions = new LinkedHashMap<>();
      contributions.put(Optional.empty(), new ArrayList<>());
      for (int index = 0; index < kept.size(); index++) {
        Measure measure = kept.get(index);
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
        new Groups(ways, kept).keyTypes(), kept.stream().map(Measure::accumulator).toList(), feeds);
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
