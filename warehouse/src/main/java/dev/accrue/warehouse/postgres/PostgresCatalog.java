package dev.accrue.warehouse.postgres;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Utf8;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.pg.PgCatalog;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.postgresql.util.PSQLState;

/** PostgreSQL's catalog. */
final class PostgresCatalog extends PgCatalog {
  /**
   * What a table may have that a new one wouldn't, and that a post-hook may therefore add again.
   * The indexes that Accrue makes itself are known by their names.
   */
  private static final String ADDITIONS =
      """
      select 1 from pg_index i join pg_class c on c.oid = i.indexrelid
      where i.indrelid = %1$s and c.relname !~ '^(accrue_|index_[0-9a-f]{12}$)'
      union all select 1 from pg_constraint where %1$s in (conrelid, confrelid)
      union all select 1 from pg_trigger where tgrelid = %1$s
      union all select 1 from pg_policy where polrelid = %1$s
      union all select 1 from pg_class
      where oid = %1$s and (relkind <> 'r' or relhassubclass or relhasrules or relrowsecurity)""";

  PostgresCatalog() {
    super(Dialect.POSTGRES);
  }

  @Override
  protected String stored(String identifier) {
    if (Utf8.encodedLength(identifier) > DerivedNames.MAX_BYTES) {
      throw new AccrueException(
              ErrorCode.WAREHOUSE,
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
  protected Set<Grant> heldGrants(Session session, Relation relation) throws SQLException {
    String granted =
        """
        select lower(g.privilege_type),
          case when g.grantee = 0 then 'public' else cast(pg_get_userbyid(g.grantee) as text) end
        from pg_class c, aclexplode(c.relacl) g where c.oid = ? and g.grantee <> c.relowner""";
    return session.rows(granted, relation.oid()).stream()
        .map(row -> new Grant(row.get(0), "", row.get(1)))
        .collect(toSet());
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
  protected void lockForChange(Session session, List<TableName> tables) throws SQLException {
    ExclusiveLocks.take(session, tables);
  }

  /** A refill keeps the object id, so it leaves a mark: a comment on the table's row type. */
  @Override
  protected String identity(Session session, Relation relation) throws SQLException {
    String mark = "select obj_description(reltype, 'pg_type') from pg_class where oid = ?";
    return relation.oid() + String.join("", session.values(mark, relation.oid()));
  }

  /**
   * Refills the tables if all of them can be. Otherwise all are replaced by frozen copies, so that
   * an older snapshot finds them all old or all new.
   */
  @Override
  public boolean swap(Session session, List<Replacement> replacements, Fence fence)
      throws SQLException {
    List<Replacement> existing = new ArrayList<>();
    for (Replacement replacement : replacements) {
      if (kind(session, replacement.table()).isPresent()) {
        existing.add(replacement);
      }
    }
    session.update("savepoint unswapped");
    boolean refills = canRefill(session, existing);
    if (refills) {
      if (!fence.passes()) {
        return false;
      }
      refills = tryRefill(session, existing);
    }
    if (!refills) {
      session.update("rollback to unswapped");
      for (Replacement replacement : existing) {
        FrozenCopy.replace(session, replacement.shadow());
      }
      if (!fence.passes()) {
        session.update("rollback to unswapped");
        return false;
      }
      lockForChange(session, existing.stream().map(Replacement::table).toList());
    }
    for (Replacement replacement : replacements) {
      if (refills && existing.contains(replacement)) {
        drop(session, replacement.shadow());
      } else {
        rename(session, replacement.shadow(), replacement.table());
      }
    }
    return true;
  }

  private boolean canRefill(Session session, List<Replacement> replacements) throws SQLException {
    for (Replacement replacement : replacements) {
      long table = find(session, replacement.table()).orElseThrow().oid();
      if (!session.values(ADDITIONS.formatted(table)).isEmpty()
          || !columns(session, replacement.table())
              .equals(columns(session, replacement.shadow()))) {
        return false;
      }
    }
    return true;
  }

  private static List<List<String>> columns(Session session, TableName table) throws SQLException {
    return session.rows(
        "select attname, atttypid, atttypmod, attcollation, attnotnull, attidentity, attgenerated"
            + " from pg_attribute where attrelid = to_regclass(?) and attnum > 0"
            + " and not attisdropped order by attnum",
        Dialect.POSTGRES.quote(table));
  }

  /** False if a unique index, which the model may no longer ask for, refuses the rows. */
  private boolean tryRefill(Session session, List<Replacement> replacements) throws SQLException {
    try {
      for (Replacement replacement : replacements) {
        String table = Dialect.POSTGRES.quote(replacement.table());
        // Keeps out other writers, whose rows the DELETE wouldn't see, and no reader.
        session.update("lock table " + table + " in share row exclusive mode");
        refill(session, replacement);
        session.update("comment on type " + table + " is ':" + DerivedNames.unique() + "'");
        session.update("analyze " + table);
      }
      return true;
    } catch (SQLException e) {
      if (PSQLState.UNIQUE_VIOLATION.getState().equals(e.getSQLState())) {
        return false;
      }
      throw e;
    }
  }
}
