package dev.accrue.warehouse.bigquery;

import com.google.api.services.bigquery.model.Binding;
import com.google.api.services.bigquery.model.Table;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Ledger.Entry;
import dev.accrue.warehouse.Ledger.Swap;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.PublishSql;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One swap. A table of its shadow's shape is emptied and filled in the transaction that moves the
 * entry. Any other needs DDL, which no transaction can hold, so one job does that beforehand.
 *
 * <p>The job starts by checking the entry, which stops a writer that was overtaken earlier. For one
 * that is overtaken while its job runs, the job's id is noted in the ledger first, and each swap
 * begins by settling the job that is noted. So stale DDL never follows a successor's swap.
 *
 * <p>The shadows stay until the entry has moved, so after a crash the same call starts over.
 */
final class TableSwap {
  private static final String RUNNING_DDL = "swap_job";

  private final BigQueryWarehouse warehouse;
  private final BigQueryLedger ledger;
  private final Rest rest;
  private final Entry from;

  TableSwap(BigQueryWarehouse warehouse, BigQueryLedger ledger, Entry from) {
    this.warehouse = warehouse;
    this.ledger = ledger;
    this.from = from;
    rest = warehouse.rest();
  }

  Optional<Entry> run(List<Swap> swaps, String state) {
    List<Swap> refilled;
    // Swaps of one process would only supersede each other's jobs.
    synchronized (warehouse.jobs()) {
      refilled = Failures.retried(() -> reshape(swaps));
    }
    Script script = ledger.begin(from, state, false);
    refilled.forEach(swap -> refill(swap, script));
    if (ledger.run(script, from).isEmpty()) {
      return Optional.empty();
    }
    swaps.forEach(swap -> rest.delete(swap.shadow()));
    return Optional.of(from.next(state));
  }

  /** Runs the DDL, and returns the swaps that need none. */
  private List<Swap> reshape(List<Swap> swaps) {
    Optional<Entry> noted = ledger.read(RUNNING_DDL);
    noted.map(Entry::state).filter(id -> !id.isEmpty()).ifPresent(warehouse.jobs()::settle);
    List<Swap> refilled = new ArrayList<>();
    List<String> ddl = new ArrayList<>();
    Map<TableName, List<Binding>> grants = new HashMap<>();
    for (Swap swap : swaps) {
      TableName name = swap.table().name();
      List<String> replacement = replacement(swap);
      if (replacement.isEmpty()) {
        refilled.add(swap);
      }
      ddl.addAll(replacement);
      grants.put(name, grantsToRestore(swap, !replacement.isEmpty()));
      Optional<String> reset = LiveViews.reset(rest, name);
      if (reset.isPresent()) {
        ddl.add(reset.get());
        grants.put(LiveViews.nameOf(name), rest.grants(LiveViews.nameOf(name)));
      }
    }
    if (!ddl.isEmpty()) {
      runNoted(noted.orElseGet(() -> ledger.create(RUNNING_DDL, "")), noted.isPresent(), ddl);
    }
    grants.forEach(rest::grant);
    return refilled;
  }

  private void runNoted(Entry latest, boolean isSettled, List<String> ddl) {
    String id = "accrue_swap_" + UUID.randomUUID();
    Optional<Entry> own =
        isSettled || latest.revision() == 0 ? ledger.move(latest, id) : Optional.empty();
    String script = ledger.guard(from) + ";\n" + String.join(";\n", ddl);
    if (own.isEmpty() || !warehouse.jobs().runAs(id, script)) {
      throw new OutageException("another process is swapping tables in BigQuery", null);
    }
    // Another account may not be allowed to look this job up.
    ledger.move(own.get(), "");
  }

  /** The statements that make the table a copy of its shadow; none if it has the same shape. */
  private List<String> replacement(Swap swap) {
    Table shadow = existing(swap.shadow());
    Table old = rest.table(swap.table().name()).orElse(null);
    String name = rest.quote(swap.table().name());
    String copy = "create or replace table " + name + " copy " + rest.quote(swap.shadow());
    if (old == null) {
      return List.of(copy);
    }
    if (!arrangement(old).equals(arrangement(shadow))) {
      // BigQuery replaces nothing by another kind, partitioning or clustering.
      String kind = old.getType().matches("(MATERIALIZED_)?VIEW") ? old.getType() : "TABLE";
      return List.of("drop " + kind.replace('_', ' ') + " " + name, copy);
    }
    return contents(old).equals(contents(shadow)) ? List.of() : List.of(copy);
  }

  /** A table's grants go with it, so its shadow holds them where a crash can't lose them. */
  private List<Binding> grantsToRestore(Swap swap, boolean isReplaced) {
    List<Binding> held = rest.grants(swap.shadow());
    if (!held.isEmpty() || !isReplaced) {
      return held;
    }
    List<Binding> grants = rest.grants(swap.table().name());
    rest.grant(swap.shadow(), grants);
    return grants;
  }

  private void refill(Swap swap, Script script) {
    String name = rest.quote(swap.table().name());
    for (String condition : conditions(swap.table())) {
      script.add("delete from " + name + " where " + condition);
    }
    for (String condition : conditions(swap.table().named(swap.shadow()))) {
      script.add(
          "insert into %s select * from %s where %s"
              .formatted(name, rest.quote(swap.shadow()), condition));
    }
  }

  /** Conditions that share a table's rows out among statements that BigQuery accepts. */
  private List<String> conditions(TableSpec spec) {
    Table table = existing(spec.name());
    String everyRow = Partitions.everyRow(Dialect.BIGQUERY, spec, "");
    return Partitions.of(spec).isEmpty()
            || Objects.requireNonNullElse(table.getNumPartitions(), 0L) < PublishSql.MAX_PARTITIONS
        ? List.of(everyRow)
        : warehouse.piecesByPartition(spec, everyRow);
  }

  private Table existing(TableName name) {
    return rest.table(name)
        .orElseThrow(() -> new AccrueException(ErrorCode.WAREHOUSE, name + " is gone"));
  }

  private static List<@Nullable Object> arrangement(Table table) {
    return Arrays.asList(
        table.getType(),
        table.getTimePartitioning(),
        table.getRangePartitioning(),
        table.getClustering());
  }

  private static List<Object> contents(Table table) {
    return List.of(
        Cells.columns(table.getSchema()), Boolean.TRUE.equals(table.getRequirePartitionFilter()));
  }
}
