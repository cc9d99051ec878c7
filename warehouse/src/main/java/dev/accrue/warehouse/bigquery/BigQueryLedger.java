package dev.accrue.warehouse.bigquery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.services.bigquery.model.TableDataList;
import com.google.common.hash.Hashing;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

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

  @Override
  public Optional<Entry> swap(List<Swap> swaps, Entry from, String state) {
    if (!isAt(from)) {
      return Optional.empty();
    }
    try {
      return new TableSwap(warehouse, this, from).run(swaps, state);
    } catch (AccrueException e) {
      // Whoever took over may have deleted the shadows.
      if (e instanceof OutageException || isAt(from)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private boolean isAt(Entry entry) {
    return read(entry.name()).equals(Optional.of(entry));
  }

  /** A statement that ends its script unless the entry is still this one. */
  String guard(Entry entry) {
    return Script.guard(rest.quote(table(entry.name())) + " where " + matches(entry));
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
    return "update %s\nset revision = revision + 1, state = %s%s\nwhere %s"
        .formatted(rest.quote(table(from.name())), string(state), moreChanges, matches(from));
  }

  private static String matches(Entry entry) {
    return "revision = %s and to_hex(md5(state)) = '%s'"
        .formatted(entry.revision(), md5(entry.state()));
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

  private static String string(String text) {
    return Literals.string(Dialect.BIGQUERY, text);
  }

  /** Spares the script's megabyte a second copy of a large state. */
  @SuppressWarnings("deprecation")
  private static String md5(String text) {
    return Hashing.md5().hashString(text, UTF_8).toString();
  }
}
