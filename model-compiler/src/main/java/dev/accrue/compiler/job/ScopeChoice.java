package dev.accrue.compiler.job;

import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.job.WarehouseJob.Scope;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Some of a model's columns, and how its inputs' changes reach them.
 *
 * @param columns positions among the model's
 */
record ScopeChoice(List<Integer> columns, List<Input> inputs) {
  /** More keys seldom narrow the scope, and each makes every note wider. */
  private static final int MOST_COLUMNS = 4;

  /** Floats are left out because the warehouses disagree on whether NaN equals itself. */
  static boolean canScope(SqlType type) {
    return Rewrites.canBeKey(type) && !type.isFloat() && type.kind() != SqlType.Kind.NULL;
  }

  /**
   * The column that confines the most inputs' changes, with those that narrow it further for free.
   *
   * @param candidates the most wanted first
   * @param partition the position of the column that is worth a lookup in a joined table, or -1
   * @param needsScope whether an input changes in ways that appending doesn't cover
   */
  static ScopeChoice best(
      List<Integer> candidates,
      int partition,
      Predicate<Input> needsScope,
      Function<List<Integer>, List<Input>> inputs) {
    Function<List<Integer>, ScopeChoice> choice =
        columns -> new ScopeChoice(columns, inputs.apply(columns));
    Comparator<ScopeChoice> byReach =
        Comparator.comparingLong((ScopeChoice c) -> c.wide(Notice.NOTED))
            .thenComparingLong(c -> c.wide(Notice.WATCHED));
    List<ScopeChoice> singles =
        candidates.stream()
            .map(column -> choice.apply(List.of(column)))
            .filter(
                single ->
                    single.inputs.stream().anyMatch(in -> needsScope.test(in) && in.isNarrow()))
            .sorted(
                byReach
                    .thenComparing(single -> !single.columns.contains(partition))
                    .thenComparingLong(ScopeChoice::lookups))
            .toList();
    if (singles.isEmpty()) {
      return choice.apply(List.of());
    }
    ScopeChoice best = singles.get(0);
    for (ScopeChoice single : singles.subList(1, singles.size())) {
      if (best.columns.size() < MOST_COLUMNS) {
        ScopeChoice wider =
            choice.apply(Stream.concat(best.columns.stream(), single.columns.stream()).toList());
        best =
            byReach.thenComparingLong(ScopeChoice::lookups).compare(wider, best) <= 0
                ? wider
                : best;
      }
    }
    return best;
  }

  /** The first input that the stream changes all the time, and whose changes reach any row. */
  Optional<Input> unconfined() {
    return inputs.stream()
        .filter(input -> input.notice() == Notice.NOTED && !input.isNarrow())
        .findFirst();
  }

  /** The period is the table's own partitioning if that is in scope, else any column's days. */
  Scope scope(TableSpec table, boolean keyed) {
    List<Column> chosen = columns.stream().map(table.columns()::get).toList();
    Layout.Partitioning declared = table.layout().partitioning();
    Layout.Partitioning period = null;
    for (Column column : chosen) {
      SqlType type = column.type();
      if (declared != null
          && column.name().equalsIgnoreCase(declared.column())
          && (type.hasDate() || (type.isInteger() && declared.range() != null))) {
        period =
            new Layout.Partitioning(column.name(), type, declared.granularity(), declared.range());
      } else if (period == null && type.hasDate()) {
        period = new Layout.Partitioning(column.name(), type, Layout.Granularity.DAY, null);
      }
    }
    return new Scope(chosen, period, keyed || period == null);
  }

  private long wide(Notice notice) {
    return inputs.stream().filter(input -> input.notice() == notice && !input.isNarrow()).count();
  }

  /** A lookup for an input that the stream changes is paid on every run, so it weighs more. */
  private long lookups() {
    return inputs.stream()
        .filter(input -> input.routes().stream().anyMatch(Route.Joined.class::isInstance))
        .mapToLong(input -> input.notice() == Notice.NOTED ? inputs.size() : 1)
        .sum();
  }
}
