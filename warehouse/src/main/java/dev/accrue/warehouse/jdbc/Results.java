package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.warehouse.Batches;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads JDBC results into batches. No value passes through the JVM's time zone. */
public final class Results {
  /** Reads a value of a type on which the drivers differ. */
  public interface OwnTypes {
    @Nullable Object read(ResultSet result, int column, SqlType type) throws SQLException;
  }

  private Results() {}

  public static List<Column> columns(Dialect dialect, ResultSetMetaData described)
      throws SQLException {
    List<Column> columns = new ArrayList<>();
    for (int column = 1; column <= described.getColumnCount(); column++) {
      String type = described.getColumnTypeName(column);
      if (dialect != Dialect.DUCKDB && type.startsWith("_")) {
        type = type.substring(1) + "[]";
      } else if (type.equals("numeric") && described.getPrecision(column) > 0) {
        type += "(" + described.getPrecision(column) + "," + described.getScale(column) + ")";
      }
      columns.add(
          new Column(described.getColumnLabel(column), TypeNames.parseOrOther(dialect, type)));
    }
    return columns;
  }

  public static void read(
      ResultSet result, List<Column> columns, OwnTypes own, Consumer<Batch> rows)
      throws SQLException {
    Batches batches = new Batches(columns, rows);
    while (result.next()) {
      for (int column = 0; column < columns.size(); column++) {
        try {
          read(result, column + 1, batches.vector(column), own);
        } catch (ArithmeticException e) {
          throw new AccrueException(
              ErrorCode.VALUE,
              "column '"
                  + columns.get(column).name()
                  + "' holds a value out of range: "
                  + result.getString(column + 1),
              e);
        }
      }
      batches.endRow();
    }
    batches.finish();
  }

  /** Appends the current row's value of a column, counted from 1. */
  public static void read(ResultSet result, int column, Vector into, OwnTypes own)
      throws SQLException {
    switch (into.type().kind()) {
      case BOOLEAN -> into.addLong(result.getBoolean(column) ? 1 : 0);
      case INT16, INT32, INT64 -> into.addLong(result.getLong(column));
      case FLOAT32 -> into.addDouble(result.getFloat(column));
      case FLOAT64 -> into.addDouble(result.getDouble(column));
      case DECIMAL -> into.add(result.getBigDecimal(column));
      case STRING, JSON, OTHER -> into.add(result.getString(column));
      case BYTES -> into.add(result.getBytes(column));

      case TIME -> into.add(result.getObject(column, LocalTime.class));
      case DATETIME -> into.add(result.getObject(column, LocalDateTime.class));
      case TIMESTAMP -> {
        OffsetDateTime moment = result.getObject(column, OffsetDateTime.class);
        into.add(moment == null ? null : moment.toInstant());
      }
      case NULL -> {
        into.addNull();
        return;
      }
      case DATE, INTERVAL, ARRAY, MAP, STRUCT -> {
        into.add(own.read(result, column, into.type()));
        return;
      }
    }
    if (result.wasNull()) {
      into.truncate(into.size() - 1);
      into.addNull();
    }
  }
}
