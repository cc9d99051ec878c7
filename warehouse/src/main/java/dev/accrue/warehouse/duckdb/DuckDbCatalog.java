package dev.accrue.warehouse.duckdb;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.jdbc.Catalog;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.publish.TableSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Looks tables up one by one, as DuckDB's catalog views read every table for each question. */
final class DuckDbCatalog implements Catalog {
  private static final Pattern IDENTITY = Pattern.compile("accrue:(\\w+)");

  @Override
  public Dialect dialect() {
    return Dialect.DUCKDB;
  }

  @Override
  public Optional<TableInfo.Kind> kind(Session session, TableName name) throws SQLException {
    try {
      session.update("describe from pragma_storage_info(" + DuckDb.string(quote(name)) + ")");
      return Optional.of(TableInfo.Kind.TABLE);
    } catch (SQLException e) {
      String message = String.valueOf(e.getMessage());
      if (message.contains("does not exist")) {
        return Optional.empty();
      }
      if (message.contains("is not a") || message.contains("is of type View")) {
        return Optional.of(TableInfo.Kind.VIEW);
      }
      throw e;
    }
  }

  @Override
  public Optional<TableInfo> describe(Session session, TableName name) throws SQLException {
    TableInfo.Kind kind = kind(session, name).orElse(null);
    if (kind == null) {
      return Optional.empty();
    }
    List<Column> columns = new ArrayList<>();
    String identity = "";
    for (List<String> row : columnsOf(session, name, kind)) {
      columns.add(new Column(row.get(0), TypeNames.parseOrOther(Dialect.DUCKDB, row.get(1))));
      Matcher marked = IDENTITY.matcher(row.get(2));
      identity = marked.find() ? marked.group(1) : identity;
    }
    long rows = kind == TableInfo.Kind.TABLE ? count(session, name) : 0;
    return Optional.of(
        new TableInfo(kind, columns, identity, rows, rows * columns.size() * Long.BYTES));
  }

  @Override
  public List<TableName> list(Session session, String schema) throws SQLException {
    // A schema that is called as the file is would be ambiguous alone.
    String own = session.values("select current_database()").get(0);
    String database = own.equalsIgnoreCase(schema) ? own : null;
    return session
        .values(
            "select table_name from information_schema.tables"
                + " where table_catalog = current_database() and lower(table_schema) = lower(?) order by 1",
            schema)
        .stream()
        .map(name -> new TableName(database, schema, name))
        .toList();
  }

  @Override
  public void createSchemaOf(Session session, TableName name) throws SQLException {
    String database = name.database() == null ? "" : Dialect.DUCKDB.quote(name.database()) + ".";
    session.update("create schema if not exists " + database + Dialect.DUCKDB.quote(name.schema()));
  }

  @Override
  public void create(Session session, TableSpec table) throws SQLException {
    session.update(TableSql.create(Dialect.DUCKDB, table));
    mark(session, table.name());
  }

  @Override
  public long createAs(Session session, TableName name, Definition.Table table)
      throws SQLException {
    session.update(TableSql.define(Dialect.DUCKDB, name, table));
    mark(session, name);
    return count(session, name);
  }

  /** DuckDB's views bind late, and it has no grants. */
  @Override
  public void succeed(Session session, TableName name, String statement) throws SQLException {
    drop(session, name);
    session.update(statement);
  }

  @Override
  public void drop(Session session, TableName name) throws SQLException {
    Optional<TableInfo.Kind> kind = kind(session, name);
    if (kind.isPresent()) {
      session.update("drop " + kind.get() + " " + quote(name));
    }
  }

  /**
   * DuckDB numbers its tables anew at each start, so the identity is kept in a column's default,
   * which still is NULL. A comment would be lost to the user's own.
   */
  private static void mark(Session session, TableName name) throws SQLException {
    String column = columnsOf(session, name, TableInfo.Kind.TABLE).get(0).get(0);
    session.update(
        "alter table %s alter column %s set default (case when 'accrue:%s' is null then null end)"
            .formatted(quote(name), Dialect.DUCKDB.quote(column), DerivedNames.unique()));
  }

  private static List<List<String>> columnsOf(Session session, TableName name, TableInfo.Kind kind)
      throws SQLException {
    try {
      return session.rows(
          "select column_name, column_type, \"default\" from (describe " + quote(name) + ")");
    } catch (SQLException e) {
      if (kind == TableInfo.Kind.VIEW) {
        // A view whose tables are gone still exists, and can be replaced.
        return List.of();
      }
      throw e;
    }
  }

  private static long count(Session session, TableName name) throws SQLException {
    return Long.parseLong(session.values("select count(*) from " + quote(name)).get(0));
  }

  private static String quote(TableName name) {
    return Dialect.DUCKDB.quote(name);
  }
}
