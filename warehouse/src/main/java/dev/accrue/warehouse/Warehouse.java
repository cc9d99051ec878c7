package dev.accrue.warehouse;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A connection to a warehouse, safe for many threads. A call fails with an {@code OutageException}
 * if trying again may help, and otherwise with an {@code AccrueException}.
 */
public interface Warehouse extends AutoCloseable {
  Dialect dialect();

  /**
   * The TimeZone setting of every session: the one that dbt's would have when this was opened, and
   * never the JVM's.
   */
  String timeZone();

  /** Hands over a result of any size in batches; at least one, so that the columns are known. */
  void query(String select, Consumer<Batch> rows);

  /** A result that fits in memory. */
  default Batch query(String select) {
    return Batches.collect(rows -> query(select, rows));
  }

  /**
   * Hands over a result that may be too large to sort as a whole. Rows that are equal in the {@code
   * together} columns come in one run, within which they are sorted by the {@code order} columns.
   *
   * @param scratchSchema where a table may be kept meanwhile
   */
  void scan(
      String select,
      List<String> together,
      List<String> order,
      String scratchSchema,
      Consumer<Batch> rows);

  /** Adds a query's rows, of however many partitions, to a table that nobody reads yet. */
  Work insert(TableSpec table, String select);

  /** Runs a user's query, which must not write or read files. */
  void queryReadOnly(String select, Consumer<Batch> rows);

  /** Sends SQL as written, outside any transaction. */
  Work execute(String sql);

  /** Runs DML statements all or not at all. */
  Work transact(List<String> statements);

  Optional<TableInfo> describe(TableName name);

  /** The tables and views of a schema; none if it doesn't exist. */
  List<TableName> list(String schema);

  /** Creates the table, and its schema, unless they exist. */
  void create(TableSpec table);

  /**
   * Makes {@code name} the given thing, whatever it was. Readers see the old or the new, a failure
   * leaves the old, and views and grants on it survive.
   */
  Work replace(TableName name, Definition definition);

  /** Runs statements that change a table's columns. The views on it survive. */
  default void alter(TableName table, List<String> statements) {
    statements.forEach(this::execute);
  }

  /** Brings a materialized view up to date, and applies the options that can change in place. */
  Work refresh(TableName name, Definition.MaterializedView definition);

  /** The bytes that a statement would bill, without running it; 0 where bytes aren't billed. */
  default long estimateBytes(String sql) {
    return 0;
  }

  /** All that the calling thread's calls have billed so far, failed ones and queries included. */
  default long bytesBilledOnThisThread() {
    return 0;
  }

  /** All that has been billed since this was opened. */
  default long bytesBilled() {
    return 0;
  }

  /** The GRANT statements that this user lacks to work in these schemas, as far as can be told. */
  default List<String> missingGrants(List<String> schemas) {
    return List.of();
  }

  /** The size of each of a table's partitions, the newest first; none where bytes aren't billed. */
  default List<Long> partitionBytes(TableName name) {
    return List.of();
  }

  /** Makes the grants on a table or view exactly these, its owner's aside. DuckDB has none. */
  void setGrants(TableName name, Set<Grant> grants);

  /** Drops a table or view of any kind, if it exists. */
  void drop(TableName name);

  /**
   * Names this database itself, by way of the ledger in this schema, which it creates if need be. A
   * copy or a restored dump has another identity; a restart, another host name, a physical replica
   * and a DuckDB file that is moved within its file system have the same.
   */
  String identity(String controlSchema);

  /**
   * A server as this profile reaches it.
   *
   * @param address a hash of its host name and port
   * @param run differs for each server, and after each of its restarts
   */
  record Server(String address, String run) {}

  /** The server, where a copy of its disk would have the same {@link #identity}. */
  default Optional<Server> server() {
    return Optional.empty();
  }

  /** The ledger in this schema, which is created on the first write. */
  Ledger ledger(String schema);

  @Override
  void close();
}
