package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.Warehouse;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Consumer;

/** How to talk to one kind of database. */
public interface Vendor extends AutoCloseable {
  enum Failure {
    /** Another transaction was in the way, and this one changed nothing. */
    CONFLICT,
    /** A reader holds a table that is to be replaced, and this transaction gave way. */
    BUSY,
    OUTAGE,
    /** Trying again won't help. */
    REFUSAL
  }

  Dialect dialect();

  /** The database as messages name it, with no secret. */
  String address();

  /** As {@link Warehouse#timeZone}. It is known once a connection has been made. */
  String timeZone();

  /** A new connection, in that zone. */
  Connection connect() throws SQLException;

  /** How many connections may be open at once; at least 3. */
  int maxConnections();

  Failure classify(SQLException failure);

  /** What the database said. */
  default String message(SQLException failure) {
    return String.valueOf(failure.getMessage()).strip();
  }

  /** As {@link Warehouse#query(String, Consumer)}. */
  void query(Session session, String select, Consumer<Batch> rows) throws SQLException;

  /** As {@link Warehouse#queryReadOnly}. The session is not used again. */
  void queryReadOnly(Session session, String select, Consumer<Batch> rows) throws SQLException;

  /** What tells this database from its copies, if no table of it does. */
  String identity(Session session) throws SQLException;

  /** See {@link Warehouse#server}. */
  default Optional<Warehouse.Server> server(Session session) throws SQLException {
    return Optional.empty();
  }

  /** Keeps other processes from adding to the ledger until this transaction ends. */
  default void lockLedger(Session session, String ledger) throws SQLException {
    guardLedger(session, ledger);
  }

  /** Comes first in each transaction that moves a ledger entry. */
  default void guardLedger(Session session, String ledger) throws SQLException {}

  @Override
  default void close() {}
}
