package dev.accrue.warehouse.bigquery;

import com.google.api.services.bigquery.model.Policy;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** What BigQuery knows of a table or view beyond its rows, which DuckDB holds. */
final class StoredTable {
  static final AtomicLong CLOCK = new AtomicLong(1_700_000_000_000L);

  final long creationTime = CLOCK.incrementAndGet();
  final Map<String, String> options = new HashMap<>();
  final Deque<Instant> recentDml = new ArrayDeque<>();
  TableName name;
  String type = "TABLE";
  String query;
  String partitionColumn;

  /** HOUR, DAY, MONTH or YEAR; or a range's start, end and interval. */
  List<String> partitionUnit = List.of();

  List<String> clustering = List.of();
  Policy policy = new Policy();
  boolean wasStreamedTo;

  StoredTable(TableName name) {
    this.name = name;
  }

  String sql() {
    return Dialect.DUCKDB.quote(name);
  }

  boolean requiresFilter() {
    return "true".equals(options.get("require_partition_filter"));
  }

  List<Object> arrangement() {
    return Arrays.asList(partitionColumn, partitionUnit, clustering);
  }

  /** DuckDB's expression for a row's partition, which is never NULL. */
  String partitionId() {
    if (partitionColumn == null) {
      return "''";
    }
    String column = Dialect.DUCKDB.quote(partitionColumn);
    String id =
        partitionUnit.size() == 1
            ? "strftime(date_trunc('%s', %s), '%%Y%%m%%d%%H')"
                .formatted(partitionUnit.get(0), column)
            : "case when %1$s < %2$s or %1$s >= %3$s then '__UNPARTITIONED__' else cast((%1$s - %2$s) // %4$s as varchar) end"
                .formatted(
                    column, partitionUnit.get(0), partitionUnit.get(1), partitionUnit.get(2));
    return "coalesce(" + id + ", '__NULL__')";
  }

  /** Reads the clauses between a name, or its columns, and AS. */
  void configure(Tokens clauses) {
    for (int at = 0, end; at < clauses.size(); at = end) {
      end = clauses.find(at + 1, "partition", "cluster", "options");
      if (clauses.has(at, "partition by")) {
        partitionBy(clauses.slice(at + 2, end));
      } else if (clauses.has(at, "cluster by")) {
        clustering =
            clauses.slice(at + 2, end).split(",").stream()
                .map(column -> column.name(0).get(0))
                .toList();
      } else if (clauses.has(at, "options (")) {
        for (Tokens option : clauses.slice(at + 2, end - 1).split(",")) {
          options.put(
              option.word(0),
              option.at(2).startsWith("'") ? option.string(2) : option.from(2).toString());
        }
      } else {
        throw Refusal.invalid("Syntax error: unexpected " + clauses.at(at));
      }
    }
    if (clustering.size() > 4) {
      throw Refusal.invalid("Too many clustering fields");
    }
  }

  private void partitionBy(Tokens expression) {
    partitionColumn = expression.name(expression.size() == 1 ? 0 : 2).get(0);
    partitionUnit =
        expression.has(0, "range_bucket")
            ? expression.slice(6, expression.size() - 2).split(",").stream()
                .map(bound -> "(" + bound + ")")
                .toList()
            : List.of(expression.size() > 4 ? expression.word(4).toUpperCase(Locale.ROOT) : "DAY");
  }
}
