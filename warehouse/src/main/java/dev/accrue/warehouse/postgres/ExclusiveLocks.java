package dev.accrue.warehouse.postgres;

import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.jdbc.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the locks that DDL needs. In PostgreSQL every reader queues behind a request for one, so
 * each request is withdrawn after a moment, and made again when those who were in its way are done.
 */
final class ExclusiveLocks {
  private static final Logger LOG = LoggerFactory.getLogger(ExclusiveLocks.class);
  private static final String LOCK_NOT_AVAILABLE = "55P03";

  /** An arbitrary key: "accrue" in ASCII. */
  private static final long TURN_LOCK = 0x616363727565L;

  private static final int SHORTEST_WAIT_MILLIS = 50;

  /** Below the second after which PostgreSQL looks for a deadlock, and may end a reader. */
  private static final int LONGEST_WAIT_MILLIS = 800;

  private static final int POLLS_BEFORE_WARNING = 100;

  /**
   * Statements that lock a table and each view above it, outermost first. They change nothing, and
   * unlike LOCK TABLE they leave a view's other tables alone.
   */
  private static final String LOCK_WITH_VIEWS =
      """
      with recursive above(oid, height) as (
        select cast(to_regclass(?) as oid), 0
        union
        select r.ev_class, height + 1 from above
        join pg_depend d on d.refobjid = above.oid and d.classid = cast('pg_rewrite' as regclass)
        join pg_rewrite r on r.oid = d.objid and r.ev_class <> above.oid and r.rulename = '_RETURN')
      select c.oid, format('alter table %s owner to %I', cast(c.oid as regclass), pg_get_userbyid(c.relowner))
      from above join pg_class c on c.oid = above.oid
      where pg_has_role(c.relowner, 'usage') order by height desc""";

  private static final String HOLDERS =
      """
      select virtualtransaction, pid from pg_locks
      where relation = ? and granted and pid is distinct from pg_backend_pid()
        and database = (select oid from pg_database where datname = current_database())""";

  private record Lock(long relation, String statement) {}

  private ExclusiveLocks() {}

  /**
   * Locks the tables and the views above them until the transaction ends, however long it takes.
   */
  static void take(Session session, List<TableName> tables) throws SQLException {
    session.update("savepoint unlocked");
    long contested = 0;
    for (int wait = SHORTEST_WAIT_MILLIS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MILLIS)) {
      session.update("select pg_advisory_xact_lock(" + TURN_LOCK + ")");
      List<Lock> locks = locks(session, tables, contested);
      evictAutovacuum(session, locks);
      int next = 0;
      try {
        for (; next < locks.size(); next++) {
          // A reader may take them in another order, so only the first is waited for.
          session.update("set local lock_timeout = " + (next == 0 ? wait : 1));
          session.update(locks.get(next).statement());
        }
        session.update("set local lock_timeout to default");
        session.update("release unlocked");
        return;
      } catch (SQLException e) {
        if (!LOCK_NOT_AVAILABLE.equals(e.getSQLState())) {
          throw e;
        }
        session.update("rollback to unlocked");
        contested = locks.get(next).relation();
        awaitHolders(session, contested, tables);
      }
    }
  }

  private static List<Lock> locks(Session session, List<TableName> tables, long first)
      throws SQLException {
    List<Lock> locks = new ArrayList<>();
    for (TableName table : tables) {
      for (List<String> row : session.rows(LOCK_WITH_VIEWS, Dialect.POSTGRES.quote(table))) {
        Lock lock = new Lock(Long.parseLong(row.get(0)), row.get(1));
        if (!locks.contains(lock)) {
          locks.add(lock.relation() == first ? 0 : locks.size(), lock);
        }
      }
    }
    return locks;
  }

  /** Autovacuum yields only to a request that waits a second, as this one may: readers pass it. */
  private static void evictAutovacuum(Session session, List<Lock> locks) throws SQLException {
    for (Lock lock : locks) {
      String table = "select cast(oid as regclass) from pg_class where oid = ? and relkind = 'r'";
      for (String name : session.values(table, lock.relation())) {
        session.update("lock table " + name + " in share update exclusive mode");
      }
    }
  }

  /** Waits, in no queue, for the transactions that hold the relation now. */
  private static void awaitHolders(Session session, long relation, List<TableName> tables)
      throws SQLException {
    List<List<String>> holders = new ArrayList<>(session.rows(HOLDERS, relation));
    for (int polls = 0; !holders.isEmpty(); polls++) {
      if (Thread.currentThread().isInterrupted()) {
        throw new OutageException("interrupted while waiting for the readers of " + tables, null);
      }
      if (polls == POLLS_BEFORE_WARNING) {
        LOG.warn(
            "{} can change only when the transactions of the PostgreSQL processes {} end",
            tables,
            holders.stream().map(holder -> holder.get(1)).distinct().toList());
      }
      session.update("select pg_sleep(0.05)");
      holders.retainAll(session.rows(HOLDERS, relation));
    }
  }
}
