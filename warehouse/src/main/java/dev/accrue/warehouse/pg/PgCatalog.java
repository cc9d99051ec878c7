package dev.accrue.warehouse.pg;

import com.google.common.collect.Sets;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.jdbc.Catalog;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.publish.TableSql;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A catalog whose views hold on to the very table they were made on, so they are made again. */
public abstract class PgCatalog implements Catalog {
  private static final Logger LOG = LoggerFactory.getLogger(PgCatalog.class);
  private static final String OURS = "Built by Accrue";
  private static final String RELATIONS =
      "pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace";

  /** A table or view, by its object id. */
  protected record Relation(long oid, TableName name, TableInfo.Kind kind) {}

  /** A view that has to be made again, and whether it is a model's. */
  protected record View(Relation relation, List<String> statements, boolean ours) {}

  private final Dialect dialect;

  protected PgCatalog(Dialect dialect) {
    this.dialect = dialect;
  }

  /** A name as the catalog spells it. */
  protected abstract String stored(String identifier);

  protected abstract TableInfo.Kind kindOf(Session session, TableName name, String relkind)
      throws SQLException;

  /** The statements that give a new relation of the same name the grants that this one has. */
  protected abstract List<String> grants(Session session, Relation relation) throws SQLException;

  /** The grants on the whole relation to others than its owner. */
  protected abstract Set<Grant> heldGrants(Session session, Relation relation) throws SQLException;

  /** The statements that make this view again, but for its grants. */
  protected abstract List<String> viewStatements(Session session, Relation view, String query)
      throws SQLException;

  /** Makes the view again, or says why it can't be and leaves the transaction usable. */
  protected abstract Optional<SQLException> attempt(Session session, View view) throws SQLException;

  /**
   * Locks those of the tables that exist against all use, without keeping readers waiting behind a
   * long query. Replacements also take turns by it, since two may share a view.
   */
  protected abstract void lockForChange(Session session, List<TableName> tables)
      throws SQLException;

  /** Changes when the table is dropped and made again. */
  protected String identity(Session session, Relation relation) throws SQLException {
    return Long.toString(relation.oid());
  }

  @Override
  public Dialect dialect() {
    return dialect;
  }

  /** Replaces a table's rows by DML, which blocks no reader and which old snapshots don't see. */
  protected void refill(Session session, Replacement replacement) throws SQLException {
    String table = dialect.quote(replacement.table());
    session.update("delete from " + table);
    session.update(
        "insert into " + table + " select * from " + dialect.quote(replacement.shadow()));
  }

  @Override
  public Optional<TableInfo.Kind> kind(Session session, TableName name) throws SQLException {
    return find(session, name).map(Relation::kind);
  }

  @Override
  public Optional<TableInfo> describe(Session session, TableName name) throws SQLException {
    Relation relation = find(session, name).orElse(null);
    if (relation == null) {
      return Optional.empty();
    }
    List<Column> columns =
        session
            .rows(
                "select attname, format_type(atttypid, atttypmod) from pg_catalog.pg_attribute"
                    + " where attrelid = "
                    + relation.oid()
                    + " and attnum > 0 and not attisdropped order by attnum")
            .stream()
            .map(row -> new Column(row.get(0), TypeNames.parseOrOther(dialect, row.get(1))))
            .toList();
    long rows = Math.max(0, estimateRows(session, relation));
    return Optional.of(
        new TableInfo(
            relation.kind(),
            columns,
            identity(session, relation),
            rows,
            rows * columns.size() * Long.BYTES));
  }

  private long estimateRows(Session session, Relation relation) throws SQLException {
    String rows =
        "select cast(reltuples as bigint) from pg_catalog.pg_class where oid = " + relation.oid();
    return session.values(rows).stream().mapToLong(Long::parseLong).sum();
  }

  @Override
  public List<TableName> list(Session session, String schema) throws SQLException {
    return relations(session, "n.nspname = ?", stored(schema)).stream()
        .map(relation -> TableName.of(schema, relation.name().name()))
        .toList();
  }

  @Override
  public void createSchemaOf(Session session, TableName name) throws SQLException {
    // IF NOT EXISTS would still ask for the right to create schemas.
    if (session
        .values("select 1 from pg_catalog.pg_namespace where nspname = ?", stored(name.schema()))
        .isEmpty()) {
      session.update("create schema " + dialect.quote(name.schema()));
    }
  }

  @Override
  public void create(Session session, TableSpec table) throws SQLException {
    session.update(TableSql.create(dialect, table));
  }

  @Override
  public long createAs(Session session, TableName name, Definition.Table table)
      throws SQLException {
    return session.update(TableSql.define(dialect, name, table));
  }

  @Override
  public void succeed(Session session, TableName name, String statement) throws SQLException {
    lockForChange(session, List.of(name));
    Optional<Relation> old = find(session, name);
    List<String> grants = old.isPresent() ? grants(session, old.get()) : List.of();
    Collection<View> views = List.of();
    if (old.isPresent()) {
      views = dropViews(session, old.get());
      drop(session, old.get());
    }
    session.update(statement);
    if (kind(session, name).orElseThrow() == TableInfo.Kind.VIEW) {
      session.update(comment(name, OURS));
    }
    session.updateAll(grants);
    for (View view : views) {
      restore(session, view, name);
    }
  }

  @Override
  public void alter(Session session, TableName name, List<String> statements) throws SQLException {
    lockForChange(session, List.of(name));
    Optional<Relation> table = find(session, name);
    Collection<View> views = table.isPresent() ? dropViews(session, table.get()) : List.of();
    session.updateAll(statements);
    for (View view : views) {
      restore(session, view, name);
    }
  }

  /** Drops the views above a relation, and returns them in the order in which to make them. */
  private Collection<View> dropViews(Session session, Relation below) throws SQLException {
    Deque<View> views = new ArrayDeque<>();
    collectViews(session, below, new HashSet<>(), views);
    // Outermost first, which is the order in which a reader locks them.
    for (Iterator<View> outward = views.descendingIterator(); outward.hasNext(); ) {
      drop(session, outward.next().relation());
    }
    return views;
  }

  @Override
  public void drop(Session session, TableName name) throws SQLException {
    Optional<Relation> relation = find(session, name);
    if (relation.isPresent()) {
      drop(session, relation.get());
    }
  }

  @Override
  public void setGrants(Session session, TableName name, Set<Grant> grants) throws SQLException {
    Set<Grant> held = heldGrants(session, find(session, name).orElseThrow());
    String table = dialect.quote(name);
    for (Grant grant : Sets.difference(held, grants)) {
      session.update("revoke " + grant.privilege() + " on " + table + " from " + grantee(grant));
    }
    for (Grant grant : Sets.difference(grants, held)) {
      session.update(grantSql(name, grant));
    }
  }

  @Override
  public List<String> missingGrants(Session session, List<String> schemas) throws SQLException {
    List<String> own = session.rows("select current_database(), current_user").get(0);
    Set<List<String>> needed =
        new LinkedHashSet<>(List.of(List.of("database", own.get(0), "temp")));
    for (String schema : schemas) {
      needed.addAll(
          session
                  .values("select 1 from pg_catalog.pg_namespace where nspname = ?", stored(schema))
                  .isEmpty()
              ? List.of(List.of("database", own.get(0), "create"))
              : List.of(
                  List.of("schema", stored(schema), "usage"),
                  List.of("schema", stored(schema), "create")));
    }
    List<String> missing = new ArrayList<>();
    for (List<String> right : needed) {
      String holds = "select 1 where has_" + right.get(0) + "_privilege(?, ?)";
      if (session.values(holds, right.get(1), right.get(2)).isEmpty()) {
        missing.add(
            "grant %s on %s %s to %s"
                .formatted(
                    right.get(2),
                    right.get(0),
                    dialect.quote(right.get(1)),
                    dialect.quote(own.get(1))));
      }
    }
    return missing;
  }

  protected String grantSql(TableName table, Grant grant) {
    return "grant " + grant.privilege() + " on " + dialect.quote(table) + " to " + grantee(grant);
  }

  private String grantee(Grant grant) {
    return grant.grantee().equals("public")
        ? "public"
        : (grant.granteeType() + " " + dialect.quote(grant.grantee())).strip();
  }

  protected String keyword(TableInfo.Kind kind) {
    return kind.name().replace('_', ' ').toLowerCase(Locale.ROOT);
  }

  private void drop(Session session, Relation relation) throws SQLException {
    session.update(
        "drop "
            + keyword(relation.kind())
            + " if exists "
            + dialect.quote(relation.name())
            + " cascade");
  }

  /** A model's view that no longer fits is left for its own run to make; anyone else's is kept. */
  private void restore(Session session, View view, TableName table) throws SQLException {
    SQLException failure = attempt(session, view).orElse(null);
    if (failure == null) {
      return;
    }
    if (!String.valueOf(failure.getSQLState()).startsWith("42")) {
      throw failure;
    }
    TableName name = view.relation().name();
    if (!view.ours()) {
      throw new AccrueException(
              ErrorCode.WAREHOUSE,
              "the view "
                  + name
                  + " wouldn't work on the new "
                  + table
                  + ": "
                  + failure.getMessage(),
              failure)
          .withHelp("change or drop the view; " + table + " is as it was");
    }
    LOG.warn("dropped the view {}, which doesn't fit the new {}", name, table);
  }

  /** Adds the views above a relation, each before those that read it. */
  private void collectViews(Session session, Relation below, Set<Long> seen, Deque<View> views)
      throws SQLException {
    String above =
        "c.oid <> %1$s and c.oid in (select r.ev_class from pg_catalog.pg_rewrite r"
            + " join pg_catalog.pg_depend d on d.objid = r.oid where d.refobjid = %1$s and r.rulename = '_RETURN'"
            // Redshift's materialized views may depend on a table directly, with no rule between.
            + " union select d.objid from pg_catalog.pg_depend d where d.refobjid = %1$s"
            + " and d.classid = d.refclassid) and c.relkind in ('v', 'm')";
    for (Relation view : relations(session, above.formatted(below.oid()))) {
      if (seen.add(view.oid())) {
        collectViews(session, view, seen, views);
        List<String> about =
            session
                .rows(
                    "select pg_get_viewdef(%1$s), obj_description(%1$s, 'pg_class')"
                        .formatted(view.oid()))
                .get(0);
        List<String> statements = new ArrayList<>(viewStatements(session, view, about.get(0)));
        statements.addAll(grants(session, view));
        if (!about.get(1).isEmpty() && view.kind() == TableInfo.Kind.VIEW) {
          statements.add(comment(view.name(), about.get(1)));
        }
        views.addFirst(new View(view, statements, about.get(1).equals(OURS)));
      }
    }
  }

  private String comment(TableName view, String text) {
    return "comment on view " + dialect.quote(view) + " is " + Literals.string(dialect, text);
  }

  protected Optional<Relation> find(Session session, TableName name) throws SQLException {
    return relations(
            session, "n.nspname = ? and c.relname = ?", stored(name.schema()), stored(name.name()))
        .stream()
        .findFirst();
  }

  private List<Relation> relations(Session session, String condition, Object... parameters)
      throws SQLException {
    List<Relation> relations = new ArrayList<>();
    String sql =
        "select c.oid, n.nspname, c.relname, c.relkind from "
            + RELATIONS
            + " where c.relkind in ('r', 'p', 'f', 'v', 'm') and "
            + condition
            + " order by c.relname";
    for (List<String> row : session.rows(sql, parameters)) {
      TableName name = TableName.of(row.get(1), row.get(2));
      relations.add(
          new Relation(Long.parseLong(row.get(0)), name, kindOf(session, name, row.get(3))));
    }
    return relations;
  }
}
