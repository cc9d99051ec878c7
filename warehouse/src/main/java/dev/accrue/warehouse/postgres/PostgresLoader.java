package dev.accrue.warehouse.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.Vector;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Stored;
import dev.accrue.warehouse.jdbc.Loader;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.publish.KeySql;
import dev.accrue.warehouse.publish.StagedRows;
import dev.accrue.warehouse.publish.TableSql;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** Stages rows with COPY, and sees to it that a keyed table has an index on its key. */
final class PostgresLoader implements Loader {
  private static final int CHUNK_CHARS = 1 << 16;
  private static final int INDEX_COLUMNS = 16;

  @Override
  public String createStage(Session session, String stage, StagedRows rows) throws SQLException {
    session.update(
        "create temp table " + stage + " " + TableSql.columns(Dialect.POSTGRES, rows.columns()));
    index(session, rows.destination().table().name(), rows.keys());
    return stage;
  }

  @Override
  public void load(Session session, String stage, List<Column> columns, Batch rows)
      throws SQLException {
    CopyIn copy =
        session
            .connection()
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyIn("copy " + stage + " from stdin");
    try {
      write(copy, columns, rows);
      copy.endCopy();
    } finally {
      // Other writers share the connection, which an open COPY would keep from them.
      if (copy.isActive()) {
        copy.cancelCopy();
      }
    }
  }

  private static void write(CopyIn copy, List<Column> columns, Batch rows) throws SQLException {
    StringBuilder text = new StringBuilder();
    for (int row = 0; row < rows.size(); row++) {
      for (int column = 0; column < columns.size(); column++) {
        append(text, columns.get(column).type(), rows.vector(column), row);
        text.append(column == columns.size() - 1 ? '\n' : '\t');
      }
      if (text.length() > CHUNK_CHARS || row == rows.size() - 1) {
        byte[] bytes = text.toString().getBytes(UTF_8);
        copy.writeToCopy(bytes, 0, bytes.length);
        text.setLength(0);
      }
    }
  }

  /** Autovacuum can't see a temporary table, and the planner must know few keys from many. */
  @Override
  public void finish(Session session, String stage) throws SQLException {
    session.update(
        "set default_statistics_target = 10; analyze "
            + stage
            + "; reset default_statistics_target");
  }

  /** The index is found by its name's start, since it moves with its table in a swap. */
  private static void index(Session session, TableName table, List<Column> keys)
      throws SQLException {
    String terms =
        keys.stream()
            .flatMap(key -> KeySql.indexTerm(key, Dialect.POSTGRES.quote(key.name())).stream())
            .limit(INDEX_COLUMNS)
            .collect(joining(", "));
    String prefix = "accrue_key_" + DerivedNames.hash(terms) + "_";
    String existing =
        "select 1 from pg_indexes where schemaname = ? and tablename = ? and starts_with(indexname, ?)";
    if (!terms.isEmpty()
        && session.values(existing, table.schema(), table.name(), prefix).isEmpty()) {
      String name = Dialect.POSTGRES.quote(table);
      session.update(
          "create index " + prefix + DerivedNames.unique() + " on " + name + " (" + terms + ")");
      session.update("analyze " + name);
    }
  }

  private static void append(StringBuilder out, SqlType type, Vector values, int row) {
    if (values.isNull(row)) {
      out.append("\\N");
    } else if (type.isInteger()) {
      out.append(values.getLong(row));
    } else {
      String text = text(type, requireNonNull(values.get(row)));
      for (int i = 0; i < text.length(); i++) {
        char c = text.charAt(i);
        switch (c) {
          case '\\' -> out.append("\\\\");
          case '\t' -> out.append("\\t");
          case '\n' -> out.append("\\n");
          case '\r' -> out.append("\\r");
          default -> out.append(c);
        }
      }
    }
  }

  private static String text(SqlType type, Object value) {
    if (type.kind() == SqlType.Kind.ARRAY && !type.element().isNested()) {
      return ((List<?>) value)
          .stream()
              .map(item -> item == null ? "NULL" : quoted(text(type.element(), item)))
              .collect(joining(",", "{", "}"));
    }
    return switch (type.kind()) {
      case BYTES -> "\\x" + HexFormat.of().formatHex((byte[]) value);
      case INTERVAL -> Stored.interval(value);
      default -> ValueText.format(type, value);
    };
  }

  private static String quoted(String element) {
    return '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
