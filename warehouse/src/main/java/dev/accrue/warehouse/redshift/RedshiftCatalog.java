package dev.accrue.warehouse.redshift;

import com.google.common.base.Ascii;
import com.google.common.base.Utf8;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.jdbc.Results;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.pg.PgCatalog;
import dev.accrue.warehouse.pg.PgVendor;
import dev.accrue.warehouse.publish.TableSql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Redshift's catalog, in which external tables and late-binding views have no columns. */
final class RedshiftCatalog extends PgCatalog {
  private static final int MAX_NAME_BYTES = 127;
  private static final int LOCK_WAIT_MILLIS = 1000;
  private static final String QUERY_CANCELLED = "57014";

  private final Map<Long, SQLException> unfitViews = new ConcurrentHashMap<>();

  RedshiftCatalog() {
    super(Dialect.REDSHIFT);
  }

  @Override
  protected String stored(String identifier) {
    if (Utf8.encodedLength(identifier) > MAX_NAME_BYTES) {
      throw new AccrueException(
          ErrorCode.WAREHOUSE, "the name '" + identifier + "' is longer than Redshift's 127 bytes");
    }
    return Ascii.toLowerCase(identifier);
  }

  @Override
  protected TableInfo.Kind kindOf(Session session, TableName name, String relkind)
      throws SQLException {
    if (relkind.equals("r")) {
      return TableInfo.Kind.TABLE;
    }
    String materialized =
        "select 1 from svv_mv_info where database_name = current_database() and schema_name = ? and name = ?";
    return session.values(materialized, name.schema(), name.name()).isEmpty()
        ? TableInfo.Kind.VIEW
        : TableInfo.Kind.MATERIALIZED_VIEW;
  }

  @Override
  public Optional<TableInfo> describe(Session session, TableName name) throws SQLException {
    String database = session.values("select current_database()").get(0);
    boolean isLocal = name.database() == null || stored(name.database()).equals(database);
    Optional<TableInfo> local = isLocal ? super.describe(session, name) : Optional.empty();
    if (local.isPresent() && !local.get().columns().isEmpty()) {
      return local;
    }
    String anywhere =
        "select 1 from svv_all_tables where database_name = ? and schema_name = ? and table_name = ?";
    if (local.isEmpty()
        && session
            .values(
                anywhere,
                stored(Objects.requireNonNullElse(name.database(), database)),
                stored(name.schema()),
                stored(name.name()))
            .isEmpty()) {
      return Optional.empty();
    }
    TableInfo.Kind kind = local.map(TableInfo::kind).orElse(TableInfo.Kind.TABLE);
    try (Statement statement = session.statement()) {
      ResultSet none =
          statement.executeQuery("select * from " + Dialect.REDSHIFT.quote(name) + " limit 0");
      List<Column> columns = Results.columns(Dialect.REDSHIFT, none.getMetaData());
      return Optional.of(
          new TableInfo(kind, columns, local.map(TableInfo::identity).orElse(""), 0, 0));
    } catch (SQLException e) {
      if (local.isPresent() && String.valueOf(e.getSQLState()).startsWith("42")) {
        // A late-binding view whose tables are gone still exists, and can be replaced.
        return local;
      }
      throw e;
    }
  }

  @Override
  public List<TableName> list(Session session, String schema) throws SQLException {
    // Each materialized view keeps its rows in such a table.
    return super.list(session, schema).stream()
        .filter(table -> !table.name().startsWith("mv_tbl__"))
        .toList();
  }

  /** Refills the tables if all of them can be, so that they change together in every snapshot. */
  @Override
  public boolean swap(Session session, List<Replacement> replacements, Fence fence)
      throws SQLException {
    if (!fence.passes()) {
      return false;
    }
    List<Replacement> existing = new ArrayList<>();
    boolean refills = true;
    for (Replacement replacement : replacements) {
      Optional<Relation> table = find(session, replacement.table());
      if (table.isPresent()) {
        existing.add(replacement);
        refills &=
            shape(session, table).equals(shape(session, find(session, replacement.shadow())));
      }
    }
    if (!refills) {
      lockForChange(session, existing.stream().map(Replacement::table).toList());
    }
    for (Replacement replacement : replacements) {
      if (refills && existing.contains(replacement)) {
        refill(session, replacement);
        drop(session, replacement.shadow());
      } else {
        rename(session, replacement.shadow(), replacement.table());
      }
    }
    return true;
  }

  /** The columns, keys and constraints. Redshift itself changes the styles from 9 up, all AUTO. */
  private static List<List<String>> shape(Session session, Optional<Relation> table)
      throws SQLException {
    return session.rows(
        """
        select c.relkind, a.attname, a.atttypid, a.atttypmod, a.attnotnull, c.relhaspkey,
          case when c.reldiststyle < 9 then c.reldiststyle end,
          c.reldiststyle < 9 and a.attisdistkey, a.attsortkeyord
        from pg_catalog.pg_class c join pg_catalog.pg_attribute a on a.attrelid = c.oid
        where c.oid = %s and a.attnum > 0 and not a.attisdropped order by a.attnum"""
            .formatted(table.map(Relation::oid).orElse(0L)));
  }

  /**
   * Readers queue behind a request for a lock, so one that isn't granted soon is withdrawn, and the
   * transaction is tried again later.
   */
  @Override
  protected void lockForChange(Session session, List<TableName> tables) throws SQLException {
    for (TableName table : tables) {
      if (kind(session, table).equals(Optional.of(TableInfo.Kind.TABLE))) {
        session.update("set statement_timeout to " + LOCK_WAIT_MILLIS);
        try {
          session.update("lock " + Dialect.REDSHIFT.quote(table));
        } catch (SQLException e) {
          throw QUERY_CANCELLED.equals(e.getSQLState())
              ? new SQLException(table + " is being read", PgVendor.TABLE_IN_USE, e)
              : e;
        }
        session.update("reset statement_timeout");
      }
    }
  }

  @Override
  public List<String> refreshSql(TableName name, Definition.MaterializedView view) {
    String named = "materialized view " + Dialect.REDSHIFT.quote(name);
    return List.of("alter " + named + " " + TableSql.autoRefresh(view), "refresh " + named);
  }

  @Override
  protected List<String> grants(Session session, Relation relation) throws SQLException {
    List<String> statements = new ArrayList<>();
    RedshiftGrants.of(session, relation.oid(), relation.name())
        .forEach(
            (grant, canPassOn) ->
                statements.add(
                    grantSql(relation.name(), grant) + (canPassOn ? " with grant option" : "")));
    return statements;
  }

  @Override
  protected Set<Grant> heldGrants(Session session, Relation relation) throws SQLException {
    return RedshiftGrants.of(session, relation.oid(), relation.name()).keySet();
  }

  /** For a materialized view Redshift gives the whole statement, and for another just its query. */
  @Override
  protected List<String> viewStatements(Session session, Relation view, String query) {
    return List.of(
        query.matches("(?is)\\s*create\\b.*")
            ? query
            : "create "
                + keyword(view.kind())
                + " "
                + Dialect.REDSHIFT.quote(view.name())
                + " as\n"
                + query);
  }

  /**
   * With no savepoints, a failure is remembered and the transaction runs again without the view.
   */
  @Override
  protected Optional<SQLException> attempt(Session session, View view) throws SQLException {
    SQLException known = unfitViews.get(view.relation().oid());
    if (known != null) {
      return Optional.of(known);
    }
    try {
      session.updateAll(view.statements());
      return Optional.empty();
    } catch (SQLException e) {
      if (!view.ours() || !String.valueOf(e.getSQLState()).startsWith("42")) {
        return Optional.of(e);
      }
      unfitViews.put(view.relation().oid(), e);
      throw new SQLException(e.getMessage(), PgVendor.SERIALIZATION_FAILURE, e);
    }
  }
}
