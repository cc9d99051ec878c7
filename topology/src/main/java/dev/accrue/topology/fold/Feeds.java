package dev.accrue.topology.fold;

import dev.accrue.compiler.eval.Elements;
import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.aggregate.Aggregate;
import dev.accrue.topology.aggregate.Pick;
import dev.accrue.topology.encoding.NestedValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Evaluates all of a step's expressions over its input; what several feeds share, only once. */
public final class Feeds {
  /** An expression, and the filter whose rows it is evaluated for. */
  record Guarded(Expr expr, Expr filter) {}

  /**
   * One feed with its expressions as positions in {@link Values}.
   *
   * @param grouping among the step's
   * @param position among its grouping's feeds
   * @param arguments of each contribution
   * @param skipsNull whether a row is left out where the first of its {@code once} values is NULL
   */
  @SuppressWarnings("ArrayRecordComponent") // Read for every event, and never compared.
  record Wired(
      Feed feed,
      int grouping,
      int position,
      int filter,
      int[] keys,
      int[] once,
      int[][] arguments,
      boolean skipsNull) {}

  /** The outcome for one batch. */
  public static final class Values {
    private final Failures failures;
    private final List<Selection> passed = new ArrayList<>();
    private final List<Vector> vectors = new ArrayList<>();
    private int size;

    /** After unnests, the input's row that each row is of. */
    private int @Nullable [] owners;

    private Values(Failures failures) {
      this.failures = failures;
    }

    /** How many rows the feeds see. */
    int size() {
      return size;
    }

    int inputRow(int row) {
      return owners == null ? row : owners[row];
    }

    /** The input's rows for which an expression failed. They count in none of the groupings. */
    public Failures failures() {
      return failures;
    }

    Selection rows(Wired feed) {
      Selection rows = passed.get(feed.filter());
      if (feed.skipsNull()) {
        Vector value = vectors.get(feed.once()[0]);
        rows = rows.where(row -> !value.isNull(row));
      }
      return failures.isEmpty() ? rows : rows.where(row -> !failures.contains(inputRow(row)));
    }

    Vector[] vectors(int[] positions) {
      Vector[] found = new Vector[positions.length];
      for (int i = 0; i < found.length; i++) {
        found[i] = vectors.get(positions[i]);
      }
      return found;
    }
  }

  private record Computed(Evaluator evaluator, int filter) {}

  private final List<Step.Unnest> unnests;
  private final List<Evaluator> arrays;
  private final List<Expr> filterExprs = new ArrayList<>();
  private final Map<Guarded, Integer> columnPositions = new LinkedHashMap<>();
  private final List<Computed> columns = new ArrayList<>();
  private final List<Wired> wired = new ArrayList<>();
  private final List<Evaluator> filters;

  /** Those of the family's first step. */
  public Feeds(Family family) {
    this(StreamPlan.of(family).steps().get(0));
  }

  Feeds(PlannedStep step) {
    unnests = step.step().unnests();
    arrays = unnests.stream().map(unnest -> Evaluator.of(unnest.array())).toList();
    List<Grouping> groupings = step.groupings();
    for (int number = 0; number < groupings.size(); number++) {
      Grouping grouping = groupings.get(number);
      for (int position = 0; position < grouping.feeds().size(); position++) {
        Feed feed = grouping.feeds().get(position);
        if (step.isChanging()) {
          wireChanging(grouping, feed, number, position);
        } else {
          wire(feed, number, position, false);
        }
      }
    }
    if (!step.isChanging()) {
      LaterExpressions.of(step.family()).forEach(this::position);
    }
    filters = filterExprs.stream().map(Evaluator::of).toList();
  }

  /** Each candidate for an extreme or a pick must reach the reducer, so it travels as a mark. */
  private void wireChanging(Grouping grouping, Feed feed, int number, int position) {
    List<Feed.Contribution> summed = new ArrayList<>();
    for (Feed.Contribution contribution : feed.contributions()) {
      Accumulator accumulator = grouping.accumulators().get(contribution.accumulator());
      if (Aggregate.ofChanging(accumulator) instanceof Pick) {
        Feed.Once candidates =
            new Feed.Once(
                Marks.ofCandidates(contribution.accumulator()),
                Pick.stored(accumulator, contribution.arguments()));
        wire(
            new Feed(feed.filter(), feed.keys(), candidates, List.of()),
            number,
            position,
            accumulator.kind() != Accumulator.Kind.PICK);
      } else {
        summed.add(contribution);
      }
    }
    Feed.Once once = feed.once();
    wire(
        new Feed(
            feed.filter(),
            feed.keys(),
            once == null ? null : new Feed.Once(Marks.ofSet(once.set()), once.values()),
            summed),
        number,
        position,
        false);
  }

  private void wire(Feed feed, int grouping, int position, boolean skipsNull) {
    Feed.Once once = feed.once();
    wired.add(
        new Wired(
            feed,
            grouping,
            position,
            filterPosition(feed.filter()),
            positions(feed.keys(), feed.filter()),
            positions(once == null ? List.of() : once.values(), feed.filter()),
            feed.contributions().stream()
                .map(contribution -> positions(contribution.arguments(), feed.filter()))
                .toArray(int[][]::new),
            skipsNull));
  }

  private int filterPosition(Expr filter) {
    if (!filterExprs.contains(filter)) {
      filterExprs.add(filter);
    }
    return filterExprs.indexOf(filter);
  }

  private int[] positions(List<Expr> exprs, Expr filter) {
    return exprs.stream().mapToInt(expr -> position(new Guarded(expr, filter))).toArray();
  }

  private int position(Guarded guarded) {
    if (columnPositions.putIfAbsent(guarded, columns.size()) == null) {
      columns.add(new Computed(Evaluator.of(guarded.expr()), filterPosition(guarded.filter())));
    }
    return Objects.requireNonNull(columnPositions.get(guarded));
  }

  List<Wired> wired() {
    return wired;
  }

  /** The columns of the input that are read. */
  Set<Integer> columnsRead() {
    return Rewrites.columnsOf(
        Stream.of(
                filterExprs.stream(),
                columnPositions.keySet().stream().map(Guarded::expr),
                unnests.stream().map(Step.Unnest::array))
            .flatMap(exprs -> exprs)
            .toList());
  }

  /** Evaluates a batch of the family's inputs, as a warehouse returns them. */
  public Values evaluate(Batch events) {
    List<SqlType> types = events.columns().stream().map(Column::type).toList();
    return evaluate(
        NestedValues.typed(events, types), Selection.all(events.size()), new Failures());
  }

  /** Evaluates the selected rows, apart from those that have failed already. */
  Values evaluate(Batch input, Selection selected, Failures failures) {
    Values values = new Values(failures);
    Batch batch = input;
    Selection rows = selected.without(failures);
    for (int i = 0; i < unnests.size(); i++) {
      Failures failed = new Failures();
      Vector array = arrays.get(i).evaluate(batch, rows, failed);
      failed.reasons().forEach((row, reason) -> failures.add(values.inputRow(row), reason));
      Elements elements = Elements.of(array, rows.without(failed), unnests.get(i).keepsEmpty());
      values.owners = Arrays.stream(elements.owners()).map(values::inputRow).toArray();
      batch =
          new Batch(
                  batch.columns(),
                  batch.vectors().stream().map(elements::repeat).toList(),
                  elements.owners().length)
              .with("", elements.values())
              .with("", elements.positions());
      rows = Selection.all(batch.size());
    }
    values.size = batch.size();
    Failures failed = unnests.isEmpty() ? failures : new Failures();
    for (Evaluator filter : filters) {
      values.passed.add(filter.filter(batch, rows, failed));
    }
    for (Computed column : columns) {
      values.vectors.add(
          column.evaluator().evaluate(batch, values.passed.get(column.filter()), failed));
    }
    if (!unnests.isEmpty()) {
      failed.reasons().forEach((row, reason) -> failures.add(values.inputRow(row), reason));
    }
    return values;
  }
}
