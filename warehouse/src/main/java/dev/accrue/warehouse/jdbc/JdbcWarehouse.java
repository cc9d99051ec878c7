package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.publish.TableSql;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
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
      sessions.call(Session::connection);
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
  public void query(String select, Consumer<Batch> rows) {
    sessions.run(session -> vendor.query(session, select, rows));
  }

  @Override
  public void queryReadOnly(String select, Consumer<Batch> rows) {
    Session own = sessions.open();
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
      sessions.run(own, session -> vendor.queryReadOnly(session, select, rows));
    } finally {
      watcher.shutdownNow();
      sessions.discard(own);
    }
  }

  @Override
  public Work execute(String sql) {
    return new Work(sessions.call(session -> session.update(sql)), 0);
  }

  @Override
  public Work transact(List<String> statements) {
    return new Work(sessions.transaction(session -> session.updateAll(statements)), 0);
  }

  @Override
  public Optional<TableInfo> describe(TableName name) {
    return sessions.call(session -> catalog.describe(session, name));
  }

  @Override
  public List<TableName> list(String schema) {
    return sessions.call(session -> catalog.list(session, schema));
  }

  @Override
  public void create(TableSpec table) {
    createSchemaOf(table.name());
    change(
        session -> {
          if (catalog.kind(session, table.name()).isEmpty()) {
            catalog.create(session, table);
          }
        });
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
    // Built apart, so that readers wait only for the rename.
    TableName built = DerivedNames.beside(name, "__accrue_new");
    long rows =
        sessions.transaction(
            session -> {
              catalog.drop(session, built);
              return catalog.createAs(session, built, table);
            });
    try {
      change(session -> rename(session, built, name));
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
        : new Work(sessions.call(session -> session.updateAll(statements)), 0);
  }

  @Override
  public void drop(TableName name) {
    change(session -> catalog.drop(session, name));
  }

  @Override
  public String identity(String controlSchema) {
    TableName ledger = new JdbcLedger(this, controlSchema).createTable();
    return sessions.call(
        session ->
            vendor.identity(session)
                + ":"
                + catalog.describe(session, ledger).orElseThrow().identity());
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
    return sessions.call(session -> catalog.kind(session, name)).isPresent();
  }

  /** Puts a table in the place of whatever has the other name. */
  void rename(Session session, TableName from, TableName to) throws SQLException {
    if (!from.schema().equals(to.schema())) {
      throw new IllegalArgumentException(from + " must be in the schema of " + to);
    }
    catalog.succeed(
        session,
        to,
        "alter table " + dialect().quote(from) + " rename to " + dialect().quote(to.name()));
  }

  private void createSchemaOf(TableName name) {
    change(session -> catalog.createSchemaOf(session, name));
  }

  private void change(Session.Action change) {
    sessions.transaction(change.asTask());
  }
}
