package dev.accrue.compiler.job;

import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Kind;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.model.Rewrites;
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
   * @param known the columns for which a note tells both a row's old value and its new one; null if
   *     notes say only that something changed
   */
  record Changes(
      TableSpec table, Notice notice, boolean isRaw, @Nullable Predicate<Column> known) {}

  /** A job that leaves most rows alone. */
  record Proof(Kind kind, ScopeChoice choice, boolean keyed) {}

  private final Inlined model;
  private final ModelSettings settings;
  private final List<Changes> changes;
  private final Map<TableName, List<Integer>> read = new HashMap<>();
  private final int partition;

  JobChoice(Inlined model, ModelSettings settings, List<Changes> changes) {
    this.model = model;
    this.settings = settings;
    this.changes = changes;
    partition = settings.partitionColumn(model.plan().columns()).orElse(-1);
  }

  Optional<Proof> narrowest() {
    UpdateJob pinned = settings.pinnedJob().orElse(null);
    Set<TableName> raw =
        changes.stream()
            .filter(Changes::isRaw)
            .map(c -> c.table().name())
            .collect(Collectors.toSet());
    if (pinned == null && RowByRow.test(model, raw)) {
      ScopeChoice choice = best(candidates(), true);
      if (choice.unconfined().isEmpty()) {
        return Optional.of(new Proof(Kind.APPEND, choice, true));
      }
    }
    if (partition >= 0
        && (pinned == null
            ? settings.overwritesPartitions()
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

  /** The table that rules out a narrow job, if one does. */
  Optional<TableName> unconfined() {
    return best(candidates(), false).unconfined().map(input -> input.table().name());
  }

  /** The inputs of a job that treats every change alike. */
  List<Input> wideInputs() {
    return inputs(List.of(), false);
  }

  private static boolean isEnough(ScopeChoice choice) {
    return !choice.columns().isEmpty() && choice.unconfined().isEmpty();
  }

  private ScopeChoice best(List<Integer> candidates, boolean appends) {
    return ScopeChoice.best(candidates, partition, columns -> inputs(columns, appends));
  }

  private List<Integer> candidates() {
    List<Column> columns = model.plan().columns();
    List<String> key = settings.model().config().uniqueKey();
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
