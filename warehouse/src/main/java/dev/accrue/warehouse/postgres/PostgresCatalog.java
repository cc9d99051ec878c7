package dev.accrue.warehouse.postgres;

import com.google.common.base.Utf8;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.pg.PgCatalog;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** PostgreSQL's catalog. */
final class PostgresCatalog extends PgCatalog {
  /** An arbitrary key: "accrue" in ASCII. */
  private static final long TURN_LOCK = 0x616363727565L;

  PostgresCatalog() {
    super(Dialect.POSTGRES);
  }

  @Override
  protected String stored(String identifier) {
    if (Utf8.encodedLength(identifier) > DerivedNames.MAX_BYTES) {
      throw new AccrueException(
              "the name '" + identifier + "' is longer than PostgreSQL's 63 bytes")
          .withHelp("give the model a shorter alias");
    }
    return identifier;
  }

  @Override
  protected TableInfo.Kind kindOf(Session session, TableName name, String relkind) {
    return switch (relkind) {
      case "v" -> TableInfo.Kind.VIEW;
      case "m" -> TableInfo.Kind.MATERIALIZED_VIEW;
      default -> TableInfo.Kind.TABLE;
    };
  }

  @Override
  public long createAs(Session session, TableName name, Definition.Table table)
      throws SQLException {
    long rows = super.createAs(session, name, table);
    // The next model reads it before autovacuum comes round.
    session.update("analyze " + Dialect.POSTGRES.quote(name));
    return rows;
  }

  @Override
  public List<String> refreshSql(TableName name, Definition.MaterializedView view) {
    return List.of("refresh materialized view " + Dialect.POSTGRES.quote(name));
  }

  @Override
  protected List<String> grants(Session session, Relation relation) throws SQLException {
    return session.values(
        """
        select format('grant %s%s on %s to %s%s', privilege_type, part, cast(? as text),
            case grantee when 0 then 'public' else grantee::regrole::text end,
            case when is_grantable then ' with grant option' end)
        from (select relacl as acl, '' as part from pg_class where oid = ?
              union all
              select attacl, format(' (%I)', attname) from pg_attribute
              where attrelid = ? and not attisdropped) as granted,
          aclexplode(acl)
        """,
        Dialect.POSTGRES.quote(relation.name()), relation.oid(), relation.oid());
  }

  @Override
  protected List<String> viewStatements(Session session, Relation view, String query)
      throws SQLException {
    List<String> about =
        session
            .rows(
                "select ' with (' || array_to_string(reloptions, ', ') || ')', relowner::regrole from pg_class where oid = ?",
                view.oid())
            .get(0);
    String name = keyword(view.kind()) + " " + Dialect.POSTGRES.quote(view.name());
    List<String> statements = new ArrayList<>();
    statements.add("create " + name + about.get(0) + " as\n" + query);
    statements.addAll(
        session.values(
            "select pg_get_indexdef(indexrelid) from pg_index where indrelid = ?", view.oid()));
    statements.addAll(
        session.values(
            "select pg_get_triggerdef(oid) from pg_trigger where tgrelid = ?", view.oid()));
    statements.add("alter " + name + " owner to " + about.get(1));
    return statements;
  }

  @Override
  protected Optional<SQLException> attempt(Session session, View view) throws SQLException {
    session.update("savepoint attempt");
    try {
      session.updateAll(view.statements());
    } catch (SQLException e) {
      session.update("rollback to attempt");
      return Optional.of(e);
    }
    session.update("release attempt");
    return Optional.empty();
  }

  @Override
  protected void takeTurn(Session session) throws SQLException {
    session.update("select pg_advisory_xact_lock(" + TURN_LOCK + ")");
  }
}
