package dev.accrue.warehouse.bigquery;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * BigQuery's SQL as DuckDB's. What means the same in both, as all that the adapter itself writes
 * does, is carried over token by token. Any other query goes through Accrue's compiler.
 */
final class DuckSql {
  private static final Map<String, String> TYPES =
      Map.of(
          "timestamp",
          "timestamptz",
          "datetime",
          "timestamp",
          "float64",
          "double",
          "bytes",
          "blob",
          "numeric",
          "decimal(38,9)",
          "bignumeric",
          "decimal(38,18)");

  /** What may stand before a parenthesis in SQL that is carried over. */
  private static final Pattern SAME_IN_BOTH =
      Pattern.compile(
          "\\W+|and|or|not|in|exists|from|join|on|as|where|over|count|min|max|row_number|if|error|to_json_string");

  private final Store store;

  DuckSql(Store store) {
    this.store = store;
  }

  String query(Tokens query) {
    return meansTheSame(query) ? tokens(query) : compiled(query);
  }

  /** A query whose columns have BigQuery's types, as those of a new table must. */
  String compiled(Tokens query) {
    try {
      return SqlCompiler.translate(
          SqlText.of(query.toString(), "query"), Dialect.BIGQUERY, Dialect.DUCKDB, store);
    } catch (AccrueException correlatedOrUnknown) {
      return tokens(query);
    }
  }

  private static boolean meansTheSame(Tokens sql) {
    return IntStream.range(0, sql.size())
        .allMatch(
            i ->
                sql.at(i).equals("(")
                    ? i == 0 || SAME_IN_BOTH.matcher(sql.word(i - 1)).matches()
                    : !sql.word(i).matches("[-+/\\[]|interval|current_\\w+|[rb]['\"].*"));
  }

  /** A condition on a table's columns. */
  String condition(Tokens condition, String alias, StoredTable table) {
    if (meansTheSame(condition)) {
      return tokens(condition);
    }
    List<Column> columns = store.describe(table.sql());
    try {
      var scope = List.of(new SqlCompiler.NamedColumns(alias, columns));
      var bound =
          SqlCompiler.expression(
              SqlText.of(condition.toString(), "condition"), Dialect.BIGQUERY, scope, store);
      return SqlWriter.write(
          bound, Dialect.DUCKDB, id -> Dialect.DUCKDB.quote(columns.get(id).name()));
    } catch (AccrueException ofOtherTables) {
      return tokens(condition);
    }
  }

  String tokens(Tokens sql) {
    List<String> out = new ArrayList<>();
    for (int i = 0; i < sql.size(); i++) {
      if (sql.has(i, "( select") || sql.has(i, "( with")) {
        int end = sql.find(i + 1);
        out.add("(" + query(sql.slice(i + 1, end)) + ")");
        i = end;
      } else if (sql.has(i, "to_json_string (")) {
        int end = sql.find(i + 2);
        out.add("coalesce(to_json(" + tokens(sql.slice(i + 2, end)) + "), 'null')");
        i = end;
      } else {
        out.add(token(sql, i));
      }
    }
    return new Tokens(out).toString();
  }

  private static String token(Tokens sql, int i) {
    String word = sql.word(i);
    if (word.startsWith("`")) {
      return sql.slice(i, i + 1).name(0).stream().map(Dialect.DUCKDB::quote).collect(joining("."));
    }
    if (word.startsWith("'") || word.startsWith("\"")) {
      return Literals.string(Dialect.DUCKDB, sql.string(i));
    }
    boolean isType = sql.at(i + 1).startsWith("'") || (sql.has(i - 1, "as") && sql.has(i + 1, ")"));
    if (isType && TYPES.containsKey(word)) {
      return word.endsWith("numeric") && !sql.has(i + 1, ")") ? "" : TYPES.get(word);
    }
    if (sql.has(i, "to_hex ( md5")) {
      return "";
    }
    if (sql.has(i - 1, "* except (")) {
      return "exclude";
    }
    return sql.at(i);
  }
}
