package dev.accrue.warehouse.postgres;

import com.google.common.io.FileBackedOutputStream;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.jdbc.Session;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/**
 * Makes a table's rows visible to every snapshot. A reader whose snapshot is older than a table's
 * rows finds it empty once it has been renamed into place, unless COPY FREEZE wrote them.
 */
final class FrozenCopy {
  /** 8 MB of the table at a time, so that a table of any size can pass through this process. */
  private static final int PAGES = 1024;

  /** Values that are stored out of line can make a piece larger. It then goes through a file. */
  private static final int BYTES_IN_MEMORY = 32 << 20;

  private FrozenCopy() {}

  /** Replaces a table that nobody reads yet by such a copy, with the same indexes. */
  static void replace(Session session, TableName name) throws SQLException {
    String table = Dialect.POSTGRES.quote(name);
    String copy = Dialect.POSTGRES.quote(name.sibling("_accrue_frozen_" + DerivedNames.unique()));
    session.update("lock table " + table + " in exclusive mode");
    session.update("create table " + copy + " (like " + table + ")");
    String size =
        "select pg_relation_size(to_regclass(?)) / cast(current_setting('block_size') as int)";
    long pages = Long.parseLong(session.values(size, table).get(0));
    for (long page = 0; page < pages; page += PAGES) {
      String piece =
          "select * from %s where ctid >= '(%s,0)' and ctid < '(%s,0)'"
              .formatted(table, page, page + PAGES);
      transfer(session, piece, copy);
    }
    List<String> indexes =
        session.values(
            "select pg_get_indexdef(indexrelid) from pg_index where indrelid = to_regclass(?)",
            table);
    session.update("drop table " + table);
    session.update("alter table " + copy + " rename to " + Dialect.POSTGRES.quote(name.name()));
    session.updateAll(indexes);
    session.update("analyze " + table);
  }

  private static void transfer(Session session, String select, String into) throws SQLException {
    CopyManager copies = session.connection().unwrap(PGConnection.class).getCopyAPI();
    try (FileBackedOutputStream rows = new FileBackedOutputStream(BYTES_IN_MEMORY)) {
      try {
        copies.copyOut("copy (" + select + ") to stdout (format binary)", rows);
        try (InputStream in = rows.asByteSource().openStream()) {
          copies.copyIn("copy " + into + " from stdin (format binary, freeze)", in);
        }
      } finally {
        rows.reset();
      }
    } catch (IOException e) {
      throw new OutageException("can't copy rows through a temporary file: " + e, e);
    }
  }
}
