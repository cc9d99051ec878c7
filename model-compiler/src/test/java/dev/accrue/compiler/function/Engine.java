package dev.accrue.compiler.function;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.sql.SQLException;
import java.util.Map;

/**
 * A database that holds the samples in a table {@code samples}, whose column {@code id} is the row.
 */
interface Engine extends AutoCloseable {
  /** A value and the type that the engine gave it. */
  record Answer(SqlType type, Map<Integer, Object> values) {}

  Dialect dialect();

  /**
   * Runs a query that gives {@code id} and {@code x}.
   *
   * @param expected tells only how to get the values out
   */
  Answer ask(String query, SqlType expected) throws SQLException;

  @Override
  void close() throws SQLException;
}
