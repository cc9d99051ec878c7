package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.TableInfo;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** One kind of database's DDL. A method that changes anything runs in its caller's transaction. */
public interface Catalog {
  Optional<TableInfo.Kind> kind(Session session, TableName name) throws SQLException;

  Optional<TableInfo> describe(Session session, TableName name) throws SQLException;

  List<TableName> list(Session session, String schema) throws SQLException;

  /** Creates the schema that is to hold this table, unless it exists. */
  void createSchemaOf(Session session, TableName name) throws SQLException;

  /** The statements that refresh a materialized view; none if it is a table here. */
  default List<String> refreshSql(TableName name, Definition.MaterializedView view) {
    return List.of();
  }

  /** Creates a table that doesn't exist. */
  void create(Session session, TableSpec table) throws SQLException;

  /** Creates a table that doesn't exist, and returns how many rows it has. */
  long createAs(Session session, TableName name, Definition.Table table) throws SQLException;

  /**
   * Drops whatever has the name, runs the statement that fills it again, and keeps what hung on it.
   */
  void succeed(Session session, TableName name, String statement) throws SQLException;

  /** Runs statements that change a table's columns, and keeps the views on it. */
  default void alter(Session session, TableName name, List<String> statements) throws SQLException {
    session.updateAll(statements);
  }

  void drop(Session session, TableName name) throws SQLException;
}
