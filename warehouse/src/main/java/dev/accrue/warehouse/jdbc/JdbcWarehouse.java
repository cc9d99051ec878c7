package dev.accrue.warehouse.jdbc;

import static dev.accrue.warehouse.jdbc.SessionPool.Use.BRIEF;
import static dev.accrue.warehouse.jdbc.SessionPool.Use.LONG;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.publish.TableSql;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A warehouse whose DDL is transactional, and which has temporary tables to stage rows in. */
public final class JdbcWarehouse implements Warehouse {
  private final Vendor vendor;
  private final Catalog catalog;
  private final Supplier<Loader> loaders;
  private final Sessions sessions;

  /** Connects at once, so that wrong settings show at the start. */
  public JdbcWarehouse(Vendor vendor, Catalog catalog, Supplier<Loader> loaders) {
    this.vendor = vendor;
    this.catalog = catalog;
    this.loaders = loaders;
    sessions = new Sessions(vendor);
    try {
      sessions.call(BRIEF, Session::connection);
    } catch (RuntimeException e) {
      sessions.close();
      throw e;
    }
  }

  @Override
  public Dialect dialect() {
    return vendor.dialect();
  }

  @Override
  public String timeZone() {
    return vendor.timeZone();
  }

  @Override
  public void query(String select, Consumer<Batch> rows) {
    run(session -> vendor.query(session, select, rows));
  }

  @Override
  public void scan(
      String select,
      List<String> together,
      List<String> order,
      String scratchSchema,
      Consumer<Batch> rows) {
    query(TableSql.sorted(dialect(), "(\n" + select + "\n) as parts", together, order), rows);
  }

  @Override
  public Work insert(TableSpec table, String select) {
    return execute(TableSql.insert(dialect(), table.name(), select));
  }

  @Override
  public List<String> missingGrants(List<String> schemas) {
    return sessions.read(session -> catalog.missingGrants(session, schemas));
  }

  @Override
  public void setGrants(TableName name, Set<Grant> grants) {
    change(session -> catalog.setGrants(session, name, grants));
  }

  @Override
  public void queryReadOnly(String select, Consumer<Batch> rows) {
    run(session -> queryReadOnly(session, select, rows));
  }

  private void queryReadOnly(Session own, String select, Consumer<Batch> rows) throws SQLException {
    // No driver notices an interrupt, and a query whose user has left must not run on.
    Thread caller = Thread.currentThread();
    var watcher = Executors.newSingleThreadScheduledExecutor();
    Runnable cancelIfInterrupted =
        () -> {
          if (caller.isInterrupted()) {
            own.cancel();
          }
        };
    var unused =
        watcher.scheduleWithFixedDelay(cancelIfInterrupted, 100, 100, TimeUnit.MILLISECONDS);
    try {
      vendor.queryReadOnly(own, select, rows);
    } finally {
      watcher.shutdownNow();
      own.close();
    }
  }

  @Override
  public Work execute(String sql) {
    return new Work(sessions.call(LONG, session -> session.update(sql)), 0);
  }

  @Override
  public Work transact(List<String> statements) {
    return new Work(sessions.transaction(LONG, session -> session.updateAll(statements)), 0);
  }

  @Override
  public Optional<TableInfo> describe(TableName name) {
    return sessions.read(session -> catalog.describe(session, name));
  }

  @Override
  public List<TableName> list(String schema) {
    return sessions.read(session -> catalog.list(session, schema));
  }

  @Override
  public void create(TableSpec table) {
    createSchemaOf(table.name());
    Session.Action create =
        session -> {
          if (catalog.kind(session, table.name()).isEmpty()) {
            catalog.create(session, table);
          }
        };
    sessions.transaction(BRIEF, create.asTask());
  }

  @Override
  public Work replace(TableName name, Definition definition) {
    createSchemaOf(name);
    if (definition instanceof Definition.MaterializedView view
        && catalog.refreshSql(name, view).isEmpty()) {
      return replace(name, new Definition.Table(view.select(), view.layout()));
    }
    if (!(definition instanceof Definition.Table table)) {
      change(
          session -> catalog.succeed(session, name, TableSql.define(dialect(), name, definition)));
      return Work.NONE;
    }
    // Built apart, so that nobody waits for the SELECT.
    TableName built = DerivedNames.beside(name, "__accrue_new");
    long rows =
        sessions.transaction(
            LONG,
            session -> {
              catalog.drop(session, built);
              return catalog.createAs(session, built, table);
            });
    try {
      List<Catalog.Replacement> one = List.of(new Catalog.Replacement(built, name));
      change(
          session -> {
            if (table.isMaintained()) {
              catalog.swap(session, one, () -> true);
            } else {
              catalog.rename(session, built, name);
            }
          });
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      drop(built);
      throw e;
    }
    return new Work(rows, 0);
  }

  @Override
  public void alter(TableName table, List<String> statements) {
    change(session -> catalog.alter(session, table, statements));
  }

  @Override
  public Work refresh(TableName name, Definition.MaterializedView definition) {
    List<String> statements = catalog.refreshSql(name, definition);
    return statements.isEmpty()
        ? replace(name, definition)
        : new Work(sessions.call(LONG, session -> session.updateAll(statements)), 0);
  }

  @Override
  public void drop(TableName name) {
    change(session -> catalog.drop(session, name));
  }

  @Override
  public String identity(String controlSchema) {
    TableName ledger = new JdbcLedger(this, controlSchema).createTable();
    return sessions.call(
        BRIEF,
        session ->
            vendor.identity(session)
                + ":"
                + catalog.describe(session, ledger).orElseThrow().identity());
  }

  @Override
  public Optional<Server> server() {
    return sessions.call(BRIEF, vendor::server);
  }

  @Override
  public Ledger ledger(String schema) {
    return new JdbcLedger(this, schema);
  }

  @Override
  public void close() {
    sessions.close();
  }

  Sessions sessions() {
    return sessions;
  }

  Vendor vendor() {
    return vendor;
  }

  Loader newLoader() {
    return loaders.get();
  }

  boolean exists(TableName name) {
    return sessions.read(session -> catalog.kind(session, name)).isPresent();
  }

  Catalog catalog() {
    return catalog;
  }

  private void run(Session.Action action) {
    sessions.call(LONG, action.asTask());
  }

  private void createSchemaOf(TableName name) {
    Session.Action create = session -> catalog.createSchemaOf(session, name);
    sessions.transaction(BRIEF, create.asTask());
  }

  private void change(Session.Action change) {
    sessions.transaction(LONG, change.asTask());
  }
}
