package dev.accrue.warehouse.bigquery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableDataList;
import com.google.common.hash.Hashing;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.PublishSql;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A ledger with a table of one row for each entry, since any two transactions that change one table
 * conflict. Beside the entry, the row has {@code applied}, the revision that the last commit made,
 * and {@code live_from}, below which revealed rows are out of date.
 */
final class BigQueryLedger implements Ledger {
  private final BigQueryWarehouse warehouse;
  private final Rest rest;
  private final String schema;

  BigQueryLedger(BigQueryWarehouse warehouse, String schema) {
    this.warehouse = warehouse;
    this.schema = schema;
    rest = warehouse.rest();
  }

  /** Lists the table's rows, which unlike a query is free. */
  @Override
  public Optional<Entry> read(String name) {
    TableName table = table(name);
    return rest.find(api -> api.tabledata().list(rest.projectOf(table), schema, table.name()))
        .map(TableDataList::getRows)
        .map(rows -> rows.get(0).getF())
        .map(
            row ->
                new Entry(
                    name, Long.parseLong((String) row.get(1).getV()), (String) row.get(2).getV()));
  }

  @Override
  public Entry create(String name, String state) {
    return read(name)
        .or(
            () -> {
              rest.createDatasetOf(table(name));
              warehouse.execute(
                  "create table if not exists %s as\nselect %s as name, 0 as revision, %s as state, 0 as applied, 0 as live_from"
                      .formatted(rest.quote(table(name)), string(name), string(state)));
              return read(name);
            })
        .orElseThrow(
            () -> new OutageException("BigQuery doesn't show " + table(name) + " yet", null));
  }

  @Override
  public Optional<Entry> move(Entry from, String state) {
    return unlessDeleted(from, () -> Optional.of(warehouse.execute(update(from, state, ""))))
        .filter(work -> work.rows() == 1)
        .map(work -> from.next(state));
  }

  @Override
  public void delete(String name) {
    for (TableName table : rest.list(schema)) {
      if (table.name().startsWith(stagePrefix(name))) {
        LiveViews.detach(warehouse, table);
        rest.delete(table);
      }
    }
    rest.delete(table(name));
  }

  @Override
  public String select(String name) {
    return "select name, revision, state from " + rest.quote(table(name));
  }

  @Override
  public Writer writer(String name, List<Destination> destinations) {
    return new BigQueryWriter(warehouse, this, name, destinations);
  }

  /**
   * DDL can't be in a transaction, so a table of its shadow's shape is emptied and filled in one.
   * Any other is replaced with a copy just before.
   */
  @Override
  public Optional<Entry> swap(List<Swap> swaps, Entry from, String state) {
    if (!read(from.name()).equals(Optional.of(from))) {
      return Optional.empty();
    }
    Script script = begin(from, state, false);
    for (Swap swap : swaps) {
      TableName name = swap.table().name();
      LiveViews.reset(warehouse, name);
      Optional<Table> old = rest.table(name);
      Table shadow =
          rest.table(swap.shadow())
              .orElseThrow(() -> new AccrueException(swap.shadow() + " is gone"));
      if (old.isPresent() && shape(old.get()).equals(shape(shadow))) {
        for (String condition : conditions(swap.table(), old.get())) {
          script.add("delete from " + rest.quote(name) + " where " + condition);
        }
        for (String condition : conditions(swap.table().named(swap.shadow()), shadow)) {
          script.add(
              "insert into "
                  + rest.quote(name)
                  + " select * from "
                  + rest.quote(swap.shadow())
                  + " where "
                  + condition);
        }
      } else {
        Function<TableName, String> copy =
            at ->
                "create or replace table " + rest.quote(at) + " copy " + rest.quote(swap.shadow());
        rest.keepingGrants(name, () -> warehouse.replace(name, TableInfo.Kind.TABLE, copy));
      }
    }
    if (run(script, from).isEmpty()) {
      return Optional.empty();
    }
    swaps.forEach(swap -> rest.delete(swap.shadow()));
    return Optional.of(from.next(state));
  }

  /**
   * Starts a transaction that changes tables. It ends what was revealed before, unless told not to.
   */
  Script begin(Entry from, String state, boolean keepRevealed) {
    String liveFrom = keepRevealed ? "applied" : "revision + 1";
    return new Script()
        .addFence(update(from, state, ", applied = revision + 1, live_from = " + liveFrom));
  }

  /** The compare-and-set. It compares the state too, as an entry made again counts from 0. */
  private String update(Entry from, String state, String moreChanges) {
    return "update %s\nset revision = revision + 1, state = %s%s\nwhere revision = %s and to_hex(md5(state)) = '%s'"
        .formatted(
            rest.quote(table(from.name())),
            string(state),
            moreChanges,
            from.revision(),
            md5(from.state()));
  }

  Optional<Work> run(Script fenced, Entry from) {
    return unlessDeleted(from, () -> fenced.run(warehouse.jobs()));
  }

  TableName table(String name) {
    return TableName.of(schema, "_accrue_ledger_v1_" + name);
  }

  /** How the names of an entry's staging tables start. */
  static String stagePrefix(String name) {
    return "_accrue_stage_" + DerivedNames.hash(name) + "_";
  }

  private Optional<Work> unlessDeleted(Entry from, Supplier<Optional<Work>> change) {
    try {
      return change.get();
    } catch (AccrueException e) {
      if (!(e instanceof OutageException) && read(from.name()).isEmpty()) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Conditions that share a table's rows out among statements that BigQuery accepts. */
  private List<String> conditions(TableSpec spec, Table table) {
    String everyRow = Partitions.everyRow(Dialect.BIGQUERY, spec, "");
    Partitions partitions = Partitions.of(spec).orElse(null);
    if (partitions == null
        || Objects.requireNonNullElse(table.getNumPartitions(), 0L) < PublishSql.MAX_PARTITIONS) {
      return List.of(everyRow);
    }
    warehouse.query(
        "select min(%s) as member from %s where %s group by %s"
            .formatted(
                Dialect.BIGQUERY.quote(partitions.column().name()),
                rest.quote(spec.name()),
                everyRow,
                partitions.expression()),
        rows -> partitions.add(rows.vector(0)));
    return partitions.split(PublishSql.MAX_PARTITIONS).stream()
        .map(group -> group.condition(Dialect.BIGQUERY, ""))
        .toList();
  }

  private static List<@Nullable Object> shape(Table table) {
    return Arrays.asList(
        table.getType(),
        Cells.columns(table.getSchema()),
        table.getTimePartitioning(),
        table.getRangePartitioning(),
        table.getClustering(),
        Boolean.TRUE.equals(table.getRequirePartitionFilter()));
  }

  private static String string(String text) {
    return Literals.string(Dialect.BIGQUERY, text);
  }

  /** Spares the script's megabyte a second copy of a large state. */
  @SuppressWarnings("deprecation")
  private static String md5(String text) {
    return Hashing.md5().hashString(text, UTF_8).toString();
  }
}
