package dev.accrue.warehouse.bigquery;

import com.google.common.collect.Iterables;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.publish.TableSql;
import java.util.List;

/** Runs CREATE, ALTER and DROP. */
final class Definitions {
  private final Store store;
  private final DuckSql duckSql;

  Definitions(Store store) {
    this.store = store;
    duckSql = new DuckSql(store);
  }

  /** Returns the bytes billed. A dry run only binds the query. */
  long create(Tokens sql, boolean dryRun) {
    int kind = sql.find(0, "table", "view", "schema");
    boolean ifMissing = sql.has(kind + 1, "if not exists");
    int nameAt = kind + (ifMissing ? 4 : 1);
    if (sql.has(kind, "schema")) {
      store.createDataset(Iterables.getLast(sql.name(nameAt)));
      return 0;
    }
    StoredTable table = new StoredTable(Store.nameOf(sql.name(nameAt)));
    table.type =
        sql.has(kind, "table")
            ? "TABLE"
            : sql.has(kind - 1, "materialized") ? "MATERIALIZED_VIEW" : "VIEW";
    if (!store.datasets.containsKey(table.name.schema())) {
      throw Refusal.notFound("Dataset " + Store.PROJECT + ":" + table.name.schema());
    }
    StoredTable old = store.tables.get(table.name);
    if (old != null && ifMissing) {
      return 0;
    }
    int at = sql.endOfName(nameAt);
    int as = sql.find(at, "as");
    long billed = 0;
    String body;
    if (sql.has(at, "copy")) {
      StoredTable source = store.table(Store.nameOf(sql.name(at + 1)));
      table.partitionColumn = source.partitionColumn;
      table.partitionUnit = source.partitionUnit;
      table.clustering = source.clustering;
      table.options.putAll(source.options);
      body = "as from " + source.sql();
    } else if (sql.has(at, "(")) {
      int end = sql.find(at + 1);
      table.configure(sql.slice(end + 1, as));
      SqlType row =
          TypeNames.parse(
              Dialect.BIGQUERY,
              "struct<" + sql.slice(at + 1, end).toString().replace(" <", "<") + ">");
      body = TableSql.columns(Dialect.DUCKDB, row.fields());
    } else {
      table.configure(sql.slice(at, as));
      String query =
          sql.has(kind, "view")
              ? duckSql.query(sql.from(as + 1))
              : duckSql.compiled(sql.from(as + 1));
      store.describe(query);
      if (table.partitionColumn != null && sql.has(kind, "table")) {
        String count = "select count(distinct " + table.partitionId() + ") from (" + query + ")";
        if (Long.parseLong(store.rows(count).get(0).get(0)) > Meter.MAX_PARTITIONS) {
          throw Refusal.invalid("Too many partitions produced by query, allowed 4000");
        }
      }
      body = "as " + query;
      table.query = sql.has(kind, "view") ? sql.from(as + 1).toString() : null;
      billed = table.query == null ? new Meter(store, sql.from(as + 1)).bytes() : 0;
    }
    checkReplaceable(old, table, sql.has(1, "or replace"));
    if (!dryRun) {
      store.update("create or replace " + sql.word(kind) + " " + table.sql() + " " + body);
      store.tables.put(table.name, table);
    }
    return billed;
  }

  void alter(Tokens sql) {
    int nameAt = sql.find(0, "table", "view") + 1;
    StoredTable table = store.table(Store.nameOf(sql.name(nameAt)));
    Tokens action = sql.from(sql.endOfName(nameAt));
    if (sql.has(1, "materialized")
        && (!action.has(0, "set options")
            || action.all().contains("allow_non_incremental_definition"))) {
      throw Refusal.invalid("ALTER MATERIALIZED VIEW does not support " + action);
    }
    if (action.has(0, "set options")) {
      table.configure(action.from(1));
    } else if (action.has(0, "rename to")) {
      if (table.wasStreamedTo) {
        throw Refusal.invalid("Cannot rename " + table.name + " because it has streaming data");
      }
      store.update(duckSql.tokens(sql));
      store.tables.remove(table.name);
      table.name = table.name.sibling(action.name(2).get(0));
      store.tables.put(table.name, table);
    } else if (action.has(0, "add column")) {
      int column = action.has(2, "if not exists") ? 5 : 2;
      SqlType type = TypeNames.parse(Dialect.BIGQUERY, action.from(column + 1).toString());
      store.update(
          "alter table "
              + table.sql()
              + " "
              + duckSql.tokens(action.slice(0, column + 1))
              + " "
              + TypeNames.write(Dialect.DUCKDB, type));
    } else {
      store.update(duckSql.tokens(sql));
    }
  }

  void drop(Tokens sql) {
    int kind = sql.find(0, "table", "view", "schema");
    boolean ifExists = sql.has(kind + 1, "if exists");
    List<String> name = sql.name(kind + (ifExists ? 3 : 1));
    if (sql.has(kind, "schema")) {
      store.update(duckSql.tokens(sql));
      store.datasets.remove(Iterables.getLast(name));
      store.tables.keySet().removeIf(table -> table.schema().equals(Iterables.getLast(name)));
    } else if (name.size() == 1) {
      store.update(duckSql.tokens(sql));
    } else if (!ifExists || store.tables.containsKey(Store.nameOf(name))) {
      store.drop(store.table(Store.nameOf(name)));
    }
  }

  private static void checkReplaceable(StoredTable old, StoredTable table, boolean orReplace) {
    if (old == null) {
      return;
    }
    if (!orReplace) {
      throw new Refusal(409, "duplicate", "Already Exists: Table " + table.name);
    }
    if (!old.type.equals(table.type)) {
      throw Refusal.invalid(
          table.name + " is not allowed for this operation because it is currently a " + old.type);
    }
    if (!old.arrangement().equals(table.arrangement())) {
      throw Refusal.invalid(
          "Cannot replace a table with a different partitioning spec. Instead, DROP the table, and then recreate it.");
    }
  }
}
