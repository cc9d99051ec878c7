package dev.accrue.warehouse.redshift;

import com.google.common.base.Utf8;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.Stored;
import dev.accrue.warehouse.jdbc.Loader;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.publish.StagedRows;
import dev.accrue.warehouse.publish.TableSql;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Gathers rows, since each statement is slow here, and sends them by COPY or multi-row INSERT. */
final class RedshiftLoader implements Loader {
  private static final int MAX_STRING_BYTES = 65_535;

  /** A quarter of the 16 MB that a statement may have, as a character can take three bytes. */
  private static final int STATEMENT_CHARS = 4_000_000;

  private static final long HELD_BYTES = 32 << 20;
  private static final int BYTES_PER_VALUE = 32;

  /** Fewer rows are in sooner by INSERT. */
  private static final int COPY_ROWS = 1000;

  private record Held(List<Column> columns, List<List<@Nullable Object>> rows) {}

  private final @Nullable S3Staging s3;
  private final Map<String, Held> held = new HashMap<>();
  private long heldBytes;

  RedshiftLoader(@Nullable S3Staging s3) {
    this.s3 = s3;
  }

  /** The stage is distributed as its table is, so that their join moves no rows. */
  @Override
  public String createStage(Session session, String stage, StagedRows rows) throws SQLException {
    session.update(
        "create temp table "
            + stage
            + " "
            + TableSql.columns(Dialect.REDSHIFT, rows.columns())
            + TableSql.distribution(rows.destination().table().layout()));
    return stage;
  }

  @Override
  public void load(Session session, String stage, List<Column> columns, Batch rows)
      throws SQLException {
    for (int index = 0; index < rows.size(); index++) {
      List<@Nullable Object> row = rows.row(index);
      for (int column = 0; column < columns.size(); column++) {
        Object value = row.get(column);
        if (value instanceof BigDecimal) {
          row.set(column, Stored.decimal(Dialect.REDSHIFT, columns.get(column).type(), value));
        }
        heldBytes += BYTES_PER_VALUE + (value == null ? 0 : size(columns.get(column), value));
      }
      held.computeIfAbsent(stage, any -> new Held(columns, new ArrayList<>())).rows().add(row);
      if (heldBytes > HELD_BYTES) {
        finish(session, stage);
      }
    }
  }

  /** Sends what is held for every stage. */
  @Override
  public void finish(Session session, String stage) throws SQLException {
    for (Map.Entry<String, Held> entry : held.entrySet()) {
      Held rows = entry.getValue();
      if (s3 != null && rows.rows().size() >= COPY_ROWS) {
        s3.copy(session, entry.getKey(), rows.columns(), rows.rows());
      } else {
        insert(session, entry.getKey(), rows);
      }
    }
    held.clear();
    heldBytes = 0;
  }

  private static void insert(Session session, String stage, Held rows) throws SQLException {
    StringBuilder values = new StringBuilder();
    for (Iterator<List<@Nullable Object>> each = rows.rows().iterator(); each.hasNext(); ) {
      List<@Nullable Object> row = each.next();
      StringJoiner literals = new StringJoiner(", ", values.isEmpty() ? "(" : ",\n(", ")");
      for (int column = 0; column < row.size(); column++) {
        literals.add(
            Literals.write(Dialect.REDSHIFT, rows.columns().get(column).type(), row.get(column)));
      }
      values.append(literals);
      if (values.length() > STATEMENT_CHARS || !each.hasNext()) {
        session.update("insert into " + stage + " values\n" + values);
        values.setLength(0);
      }
    }
  }

  /** A value's length. Text that a cast would cut short is refused. */
  private static int size(Column column, Object value) {
    if (value instanceof String text) {
      int bytes = Utf8.encodedLength(text);
      if (bytes > MAX_STRING_BYTES) {
        throw new AccrueException(
            ErrorCode.VALUE,
            "column '"
                + column.name()
                + "' has a value of "
                + bytes
                + " bytes, and Redshift holds at most "
                + MAX_STRING_BYTES);
      }
      return bytes;
    }
    if (value instanceof byte[] bytes) {
      return bytes.length;
    }
    return column.type().isNested() ? ValueText.format(column.type(), value).length() : 0;
  }
}
