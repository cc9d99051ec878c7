package dev.accrue.engine.explain;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.job.HiddenTable;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.cost.Billing;
import dev.accrue.warehouse.cost.Budget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Estimates BigQuery's bill from the sizes that its tables have now. */
final class Costs {
  /** A job claims its notes, counts them, changes its table and clears them. */
  private static final long BOOKKEEPING_BYTES =
      2 * Billing.COMMIT_BYTES + 4 * Billing.MINIMUM_BYTES;

  private final Workspace workspace;
  private final Warehouse warehouse;

  private Costs(Workspace workspace) {
    this.workspace = workspace;
    warehouse = workspace.warehouse();
  }

  /** By model; empty on a warehouse that doesn't bill by bytes. */
  static Map<String, Cost> of(Workspace workspace) {
    return workspace.project().target().dialect().has(Capability.BILLS_BYTES)
        ? new Costs(workspace).estimate()
        : Map.of();
  }

  private Map<String, Cost> estimate() {
    CompiledProject compiled = workspace.compiled();
    // The models of one transaction, each with its own bytes.
    List<Map<String, Long>> transactions = new ArrayList<>();
    for (Family family : compiled.families()) {
      long share = Billing.COMMIT_BYTES / family.rollups().size();
      transactions.add(
          family.rollups().stream()
              .collect(
                  Collectors.toMap(
                      Rollup::model,
                      rollup -> share + Billing.publish(warehouse, rollup.table().name()))));
    }
    compiled.jobs().withSteps().stream()
        .filter(job -> job.kind().isTriggered())
        .forEach(job -> transactions.add(Map.of(job.name(), BOOKKEEPING_BYTES + job(job))));
    List<Long> all = new ArrayList<>(transactions.stream().map(Costs::total).toList());
    // Landing takes its share of the budget too.
    compiled.sources().forEach(source -> all.add(2 * Billing.COMMIT_BYTES));
    Map<String, Long> bytesByTable = new HashMap<>();
    transactions.forEach(bytesByTable::putAll);
    Map<String, Cost> costs = new HashMap<>();
    for (Map<String, Long> models : transactions) {
      Duration interval =
          Collections.max(
              List.of(
                  workspace.project().settings().publishInterval(),
                  Budget.interval(Jobs.dailyBytes(workspace), total(models), all)));
      for (String name : models.keySet()) {
        if (!name.startsWith(HiddenTable.PREFIX)) {
          Node model = workspace.project().node(name);
          // A step that models share counts for each of them.
          long bytes =
              Stream.concat(
                      Stream.of(name),
                      compiled.jobs().of(model).stream()
                          .flatMap(job -> compiled.jobs().steps(job).stream())
                          .map(HiddenTable::name))
                  .mapToLong(table -> bytesByTable.getOrDefault(table, 0L))
                  .sum();
          costs.put(name, Cost.of(bytes, interval, underRun(model).orElse(null)));
        }
      }
    }
    return costs;
  }

  private long job(WarehouseJob job) {
    if (!job.kind().isScoped() && !job.query().isModelText()) {
      return job.inputs().stream().mapToLong(input -> whole(input.table().name())).sum();
    }
    if (!job.kind().isScoped()) {
      return select(job.model(), job.kind() == WarehouseJob.Kind.AS_WRITTEN)
          .orElseGet(
              () -> job.inputs().stream().mapToLong(input -> whole(input.table().name())).sum());
    }
    boolean appends = job.kind() == WarehouseJob.Kind.APPEND;
    boolean prunes = !appends && job.scope().period() != null;
    long bytes = prunes ? newest(job.table().name()) : 0;
    for (Input input : job.inputs()) {
      TableName table = input.table().name();
      if (!input.isCopied()) {
        long read = prunes && input.isFiltered() ? newest(table) : whole(table);
        // A watched table is read once more, to compare it.
        bytes += Billing.statement(read + (input.notice() == Notice.WATCHED ? whole(table) : 0), 1);
      }
    }
    return bytes;
  }

  /** The model's SELECT, and the part of its table that its strategy rewrites. */
  private Optional<Long> underRun(Node model) {
    ModelSettings settings = new ModelSettings(model);
    long rewritten =
        !settings.isIncremental()
                || (!settings.overwritesPartitions() && model.config().uniqueKey().isEmpty())
            ? 0
            : settings.overwritesPartitions()
                ? warehouse.partitionBytes(model.table()).stream()
                    .limit(Math.max(1, model.config().partitions().size()))
                    .mapToLong(Long::longValue)
                    .sum()
                : whole(model.table());
    return select(model, settings.isIncremental())
        .map(read -> Billing.statement(read + rewritten, 1));
  }

  /** Nothing where the dry run fails, as it does while a table that it reads is missing. */
  private Optional<Long> select(Node model, boolean incremental) {
    try {
      SqlText sql = workspace.project().render(model, incremental, workspace.templateAccess());
      return Optional.of(warehouse.estimateBytes(workspace.compiled().targetSql(sql)));
    } catch (AccrueException e) {
      return Optional.empty();
    }
  }

  private long newest(TableName table) {
    return warehouse.partitionBytes(table).stream().findFirst().orElseGet(() -> whole(table));
  }

  private long whole(TableName table) {
    return warehouse.describe(table).map(TableInfo::bytes).orElse(0L);
  }

  private static long total(Map<String, Long> bytesByModel) {
    return bytesByModel.values().stream().mapToLong(Long::longValue).sum();
  }
}
