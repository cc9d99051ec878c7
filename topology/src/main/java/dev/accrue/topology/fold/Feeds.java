package dev.accrue.topology.fold;

import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Evaluates all of a family's expressions over events; what several feeds share, only once. */
public final class Feeds {
  /** An expression, and the filter whose rows it is evaluated for. */
  private record Guarded(Expr expr, Expr filter) {}

  /**
   * One feed with its expressions as positions in {@link Values}.
   *
   * @param position among its grouping's feeds
   * @param arguments of each contribution
   */
  @SuppressWarnings("ArrayRecordComponent") // Read for every event, and never compared.
  record Wired(
      Feed feed,
      int grouping,
      int position,
      int filter,
      int[] keys,
      int[] once,
      int[][] arguments) {}

  /** The outcome for one batch. */
  public static final class Values {
    private final Failures failures = new Failures();
    private final List<Selection> passed = new ArrayList<>();
    private final List<Vector> vectors = new ArrayList<>();

    private final int events;

    private Values(int events) {
      this.events = events;
    }

    int events() {
      return events;
    }

    /** The rows that the family sets aside. */
    public Failures failures() {
      return failures;
    }

    Selection rows(Wired feed) {
      return passed.get(feed.filter()).without(failures);
    }

    Vector[] vectors(int[] positions) {
      Vector[] found = new Vector[positions.length];
      for (int i = 0; i < found.length; i++) {
        found[i] = vectors.get(positions[i]);
      }
      return found;
    }
  }

  private record Step(Evaluator evaluator, int filter) {}

  private final List<Expr> filterExprs = new ArrayList<>();
  private final Map<Guarded, Integer> stepPositions = new HashMap<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<Wired> wired = new ArrayList<>();
  private final List<Evaluator> filters;

  public Feeds(Family family) {
    for (int grouping = 0; grouping < family.groupings().size(); grouping++) {
      List<Feed> feeds = family.groupings().get(grouping).feeds();
      for (int position = 0; position < feeds.size(); position++) {
        wired.add(wire(feeds.get(position), grouping, position));
      }
    }
    filters = filterExprs.stream().map(Evaluator::of).toList();
  }

  private Wired wire(Feed feed, int grouping, int position) {
    if (!filterExprs.contains(feed.filter())) {
      filterExprs.add(feed.filter());
    }
    Feed.Once once = feed.once();
    return new Wired(
        feed,
        grouping,
        position,
        filterExprs.indexOf(feed.filter()),
        positions(feed.keys(), feed.filter()),
        positions(once == null ? List.of() : once.values(), feed.filter()),
        feed.contributions().stream()
            .map(contribution -> positions(contribution.arguments(), feed.filter()))
            .toArray(int[][]::new));
  }

  private int[] positions(List<Expr> exprs, Expr filter) {
    return exprs.stream()
        .mapToInt(expr -> stepPositions.computeIfAbsent(new Guarded(expr, filter), this::addStep))
        .toArray();
  }

  private int addStep(Guarded guarded) {
    steps.add(new Step(Evaluator.of(guarded.expr()), filterExprs.indexOf(guarded.filter())));
    return steps.size() - 1;
  }

  List<Wired> wired() {
    return wired;
  }

  /** Evaluates a batch of the family's inputs. */
  public Values evaluate(Batch events) {
    Values values = new Values(events.size());
    Selection all = Selection.all(events.size());
    for (Evaluator filter : filters) {
      values.passed.add(filter.filter(events, all, values.failures));
    }
    for (Step step : steps) {
      Selection rows = values.passed.get(step.filter());
      values.vectors.add(step.evaluator().evaluate(events, rows, values.failures));
    }
    return values;
  }
}
