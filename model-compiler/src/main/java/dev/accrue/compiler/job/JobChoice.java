package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Kind;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.rewrite.Lineage;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.UpdateJob;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Looks for the narrowest job that one model's plan proves enough. */
final class JobChoice {
  /**
   * What is known of a table's changes.
   *
   * @param hasRows whether each deleted and each inserted row is noted, which a rollup's are not
   * @param known the columns for which a note tells both a row's old value and its new one; null if
   *     notes say only that something changed
   */
  record Changes(
      TableSpec table,
      Notice notice,
      boolean isRaw,
      boolean hasRows,
      @Nullable Predicate<Column> known) {
    /** Whether notes can hold these columns of each row that is deleted or inserted. */
    boolean tellsRows(List<Integer> columns) {

      return hasRows && known != null && columns.stream().map(table.columns()::get).allMatch(known);
    }
  }

  /** What a model asks of its job. The rows of {@code crossed} tables change with the clock. */
  record Wishes(
      @Nullable UpdateJob pinned,
      int partition,
      boolean overwritesPartitions,
      List<String> uniqueKey,
      Set<TableName> crossed) {
    static final Wishes NONE = new Wishes(null, -1, false, List.of(), Set.of());

    static Wishes of(ModelSettings settings, List<Column> columns, List<Crossing> crossings) {
      return new Wishes(
          settings.pinnedJob().orElse(null),
          settings.partitionColumn(columns).orElse(-1),
          settings.overwritesPartitions(),
          settings.model().config().uniqueKey(),
          crossings.stream().map(Crossing::table).collect(Collectors.toSet()));
    }
  }

  /** A job that leaves most rows alone. */
  record Proof(Kind kind, ScopeChoice choice, boolean keyed) {}

  private final Inlined model;
  private final Wishes wishes;
  private final List<Changes> changes;
  private final Map<TableName, List<Integer>> read = new HashMap<>();
  private final int partition;

  JobChoice(Inlined model, Wishes wishes, List<Changes> changes) {
    this.model = model;
    this.wishes = wishes;
    this.changes = changes;
    partition = wishes.partition();
  }

  Optional<Proof> narrowest() {
    UpdateJob pinned = wishes.pinned();
    if (pinned == null && isRowByRow()) {
      ScopeChoice choice = best(candidates(), true);
      if (choice.unconfined().isEmpty()) {
        return Optional.of(new Proof(Kind.APPEND, choice, true));
      }
    }
    if (partition >= 0
        && (pinned == null
            ? wishes.overwritesPartitions()
            : pinned == UpdateJob.INSERT_OVERWRITE)) {
      ScopeChoice choice =
          best(candidates().stream().filter(column -> column == partition).toList(), false);
      if (isEnough(choice)) {
        return Optional.of(new Proof(Kind.INSERT_OVERWRITE, choice, false));
      }
    }
    return pinned == null || pinned == UpdateJob.MERGE
        ? Optional.of(best(candidates(), false))
            .filter(JobChoice::isEnough)
            .map(c -> new Proof(Kind.MERGE, c, true))
        : Optional.empty();
  }

  boolean appends() {
    return isRowByRow() && best(candidates(), true).unconfined().isEmpty();
  }

  /** A scope by which every input that the stream changes can be read in part, if there is one. */
  Optional<ScopeChoice> seeking() {
    return Optional.of(best(candidates(), false))
        .filter(JobChoice::isEnough)
        .filter(
            choice ->
                choice.inputs().stream()
                    .allMatch(input -> input.notice() != Notice.NOTED || input.isFiltered()));
  }

  private boolean isRowByRow() {
    return RowByRow.test(
        model,
        changes.stream()
            .filter(Changes::isRaw)
            .map(c -> c.table().name())
            .collect(Collectors.toSet()));
  }

  /** The table that rules out a narrow job, if one does. */
  Optional<TableName> unconfined() {
    return best(candidates(), false).unconfined().map(input -> input.table().name());
  }

  /** The inputs of a job that treats every change alike. */
  List<Input> wideInputs() {
    return inputs(List.of(), false).stream()
        .map(
            in ->
                new Input(
                    in.table(), in.notice(), in.read(), in.routes(), order(in.table().name())))
        .toList();
  }

  private Expr.@Nullable SortKey order(TableName table) {
    if (!(model.plan() instanceof Select select)
        || select.limit() == null
        || select.orderBy().isEmpty()
        || !model.above().isEmpty()) {
      return null;
    }
    Lineage lineage = new Lineage(select);
    Expr.SortKey first = select.orderBy().get(0);
    Expr value = lineage.resolve(first.expr());
    return lineage.origins(value).stream()
        .filter(
            origin ->
                origin.table().equals(table)
                    && origin.column().ref().equals(value)
                    && (value.type().isNumeric() || value.type().hasDate()))
        .findFirst()
        .map(origin -> first.map(any -> new ColumnRef(origin.position(), value.type())))
        .orElse(null);
  }

  private static boolean isEnough(ScopeChoice choice) {
    return !choice.columns().isEmpty() && choice.unconfined().isEmpty();
  }

  private ScopeChoice best(List<Integer> candidates, boolean appends) {
    return ScopeChoice.best(
        candidates,
        partition,
        input -> input.notice() != Notice.EVENTS || wishes.crossed().contains(input.table().name()),
        columns -> inputs(columns, appends));
  }

  private List<Integer> candidates() {
    List<Column> columns = model.plan().columns();
    List<String> key = wishes.uniqueKey();
    return IntStream.range(0, columns.size())
        .boxed()
        .filter(column -> ScopeChoice.canScope(columns.get(column).type()))
        .sorted(
            Comparator.comparing(
                column -> key.stream().noneMatch(columns.get(column).name()::equalsIgnoreCase)))
        .toList();
  }

  /** A column that is the same in every row would make the whole table the scope. */
  private List<Input> inputs(List<Integer> columns, boolean appends) {
    Set<Route> routes = Tracer.routes(model, columns);
    List<Input> inputs = new ArrayList<>();
    for (Changes each : changes) {
      TableName table = each.table().name();
      Notice notice = appends && each.isRaw() ? Notice.EVENTS : each.notice();
      List<Route> own = routes.stream().filter(route -> route.table().equals(table)).toList();
      boolean narrow =
          own.stream().allMatch(route -> canFollow(route, each))
              && own.stream().anyMatch(route -> !Rewrites.columnsOf(route.reads()).isEmpty());
      inputs.add(
          new Input(
              each.table(),
              notice,
              read.computeIfAbsent(table, model::columnsRead),
              narrow ? own : List.of(new Route.Anywhere(table))));
    }
    return inputs;
  }

  private static boolean canFollow(Route route, Changes changes) {
    Predicate<Column> known = changes.known();
    return known != null
        && !(route instanceof Route.Anywhere)
        && Rewrites.columnsOf(route.reads()).stream()
            .map(changes.table().columns()::get)
            .allMatch(known);
  }
}
