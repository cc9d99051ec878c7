package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.warehouse.publish.StagedRows;
import java.sql.SQLException;
import java.util.List;

/** One kind of database's way to take rows in bulk, into a session's temporary table. */
public interface Loader {
  /** Creates the temporary table, and returns a relation of its rows. */
  String createStage(Session session, String stage, StagedRows rows) throws SQLException;

  /** Takes the rows, but may hold a bounded number back until {@link #finish}. */
  void load(Session session, String stage, List<Column> columns, Batch rows) throws SQLException;

  /** Readies the stage for a commit. */
  default void finish(Session session, String stage) throws SQLException {}
}
