package dev.accrue.warehouse.duckdb;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.jdbc.Results;
import dev.accrue.warehouse.jdbc.Session;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Array;
import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Struct;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reads DuckDB's results, nested values included. */
final class DuckDbResults {
  private DuckDbResults() {}

  /** Runs the query in a transaction that the statement {@code begin} opens. */
  static void query(Session session, String begin, String select, Consumer<Batch> rows)
      throws SQLException {
    session.update(begin);
    stream(session, select, rows);
    try {
      // The driver ends a streamed result in silence when the query fails half-way. The aborted
      // transaction gives that away, and running the query to its end gives the reason.
      session.update("select 1");
    } catch (SQLException aborted) {
      if (Thread.currentThread().isInterrupted()) {
        throw aborted;
      }
      session.update("rollback; begin transaction read only");
      session.update("explain analyze " + select);
      throw new SQLException("the query failed before its last row", aborted);
    }
    session.update("commit");
  }

  private static void stream(Session session, String select, Consumer<Batch> rows)
      throws SQLException {
    List<Column> columns;
    try (Statement statement = session.statement()) {
      if (!statement.execute(select)) {
        new Batches(List.of(), rows).finish();
        return;
      }
      ResultSet result = statement.getResultSet();
      columns = Results.columns(Dialect.DUCKDB, result.getMetaData());
      if (columns.stream().allMatch(column -> readable(column.type()).equals(column.type()))) {
        Results.read(result, columns, DuckDbResults::read, rows);
        return;
      }
    }
    StringJoiner casts = new StringJoiner(", ");
    for (int i = 0; i < columns.size(); i++) {
      String type = TypeNames.write(Dialect.DUCKDB, readable(columns.get(i).type()));
      casts.add("cast(#" + (i + 1) + " as " + type + ")");
    }
    try (Statement statement = session.statement()) {
      String cast = "select " + casts + " from query(" + DuckDb.string(select) + ")";
      Results.read(statement.executeQuery(cast), columns, DuckDbResults::read, rows);
    }
  }

  /** Inside a nested value the driver shifts a DATETIME that the JVM's time zone skips. */
  private static SqlType readable(SqlType type) {
    return type.isNested()
        ? withLeaves(type, leaf -> leaf.kind() == SqlType.Kind.DATETIME ? SqlType.STRING : leaf)
        : type;
  }

  static SqlType withLeaves(SqlType type, UnaryOperator<SqlType> change) {
    if (!type.isNested()) {
      return change.apply(type);
    }
    List<Column> fields =
        type.fields().stream()
            .map(f -> new Column(f.name(), withLeaves(f.type(), change)))
            .toList();
    return new SqlType(type.kind(), 0, 0, fields);
  }

  private static @Nullable Object read(ResultSet result, int column, SqlType type)
      throws SQLException {
    return value(type, result.getObject(column));
  }

  private static @Nullable Object value(SqlType type, @Nullable Object read) throws SQLException {
    if (read == null) {
      return null;
    }
    return switch (type.kind()) {
      case BOOLEAN, DATE, TIME -> read;
      case INT16, INT32, INT64 -> ((Number) read).longValue();
      case FLOAT32, FLOAT64 -> ((Number) read).doubleValue();
      case DECIMAL -> read instanceof BigInteger whole ? new BigDecimal(whole) : read;
      case STRING, JSON, OTHER, NULL -> read.toString();
      case BYTES -> ((Blob) read).getBytes(1, (int) ((Blob) read).length());
      case TIMESTAMP -> ((OffsetDateTime) read).toInstant();
      case DATETIME, INTERVAL -> ValueText.parse(type, read.toString());
      case ARRAY -> values((Object[]) ((Array) read).getArray(), i -> type.element());
      case STRUCT -> values(((Struct) read).getAttributes(), i -> type.fields().get(i).type());
      case MAP -> {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) read).entrySet()) {
          map.put(
              value(type.fields().get(0).type(), entry.getKey()),
              value(type.element(), entry.getValue()));
        }
        yield map;
      }
    };
  }

  private static List<@Nullable Object> values(Object[] read, IntFunction<SqlType> types)
      throws SQLException {
    List<@Nullable Object> values = new ArrayList<>(read.length);
    for (int i = 0; i < read.length; i++) {
      values.add(value(types.apply(i), read[i]));
    }
    return values;
  }
}
