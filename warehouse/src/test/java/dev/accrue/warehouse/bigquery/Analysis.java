package dev.accrue.warehouse.bigquery;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.zetasql.ZetaSql;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Has ZetaSQL, in its profile, check each query's and DML statement's grammar, names and types. */
final class Analysis {
  /** What BigQuery's manual has and this release of ZetaSQL lacks. */
  private static final Pattern NEWER =
      Pattern.compile(
          "(?i)Function not found: (timestamp_bucket|datetime_bucket|date_bucket|contains_substr)"
              + "|GROUP BY ALL is not supported");

  private Analysis() {}

  /** Comes after the statement has run, so that the stand-in's own refusals come first. */
  static void check(Store store, Tokens statement) {
    if (!ZetaSql.isOn() || statement.all().contains("INFORMATION_SCHEMA")) {
      return;
    }
    Set<String> words =
        statement.all().stream().map(token -> token.replace("`", "")).collect(Collectors.toSet());
    Map<TableName, List<Column>> tables = new HashMap<>();
    for (StoredTable table : store.tables.values()) {
      if (words.contains(table.name.name())) {
        tables.put(table.name, store.describe(table.sql()));
      }
    }
    for (List<String> row : store.rows("select table_name from duckdb_tables() where temporary")) {
      tables.put(TableName.of("", row.get(0)), store.describe(Dialect.DUCKDB.quote(row.get(0))));
    }
    try {
      ZetaSql.shared().analyze(withoutAliases(statement).toString(), Store.PROJECT, tables);
    } catch (SQLException e) {
      if (!NEWER.matcher(e.getMessage()).find()) {
        throw Refusal.invalid("ZetaSQL: " + e.getMessage() + " in " + statement);
      }
    }
  }

  /** BigQuery's manual gives INT64 these other names, and ZetaSQL doesn't. */
  private static Tokens withoutAliases(Tokens sql) {
    return new Tokens(
        IntStream.range(0, sql.size())
            .mapToObj(
                i ->
                    sql.has(i - 1, "as") && sql.word(i).matches("(big|small)?int|integer")
                        ? "int64"
                        : sql.at(i))
            .toList());
  }
}
