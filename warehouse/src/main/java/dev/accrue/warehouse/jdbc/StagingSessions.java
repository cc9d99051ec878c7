package dev.accrue.warehouse.jdbc;

import static java.util.Comparator.comparingInt;

import dev.accrue.compiler.diagnostic.OutageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The connections that hold writers' temporary tables. Each writer has its own until half the pool
 * is taken; beyond that they share, and take turns call by call.
 */
final class StagingSessions {
  private final SessionPool pool;
  private final int limit;
  private final List<Shared> all = new ArrayList<>();

  StagingSessions(SessionPool pool, int maxConnections) {
    this.pool = pool;
    limit = maxConnections / 2;
    // The pool sets one aside, so a writer never waits for a place.
    all.add(new Shared());
  }

  /** A place for one writer's temporary tables, until it is closed. */
  synchronized Lease lease() {
    Shared chosen = all.stream().min(comparingInt(shared -> shared.writers)).orElseThrow();
    if (chosen.writers > 0 && all.size() < limit && pool.tryReserve()) {
      chosen = new Shared();
      all.add(chosen);
    }
    chosen.writers++;
    return new Lease(chosen);
  }

  private synchronized void release(Shared shared) {
    if (--shared.writers > 0) {
      return;
    }
    shared.disconnect();
    if (all.size() > 1) {
      all.remove(shared);
      pool.unreserve();
    }
  }

  private final class Shared {
    final ReentrantLock turn = new ReentrantLock(true);

    /** The tables of closed writers. The next call drops them, so that closing never waits. */
    final Queue<String> abandoned = new ConcurrentLinkedQueue<>();

    volatile @Nullable Session session;
    int writers;

    Session connected() {
      Session current = session;
      if (current == null) {
        current = pool.take();
        session = current;
      }
      return current;
    }

    void disconnect() {
      Session old = session;
      session = null;
      abandoned.clear();
      if (old != null) {
        pool.discard(old);
      }
    }
  }

  /** One writer's share of a connection. */
  final class Lease {
    private final Shared shared;
    private @Nullable Session own;
    private boolean closed;

    private Lease(Shared shared) {
      this.shared = shared;
    }

    /** Waits for this writer's turn. An outage ends the connection for all who share it. */
    <T> T use(Function<Session, T> work) {
      try {
        shared.turn.lockInterruptibly();
      } catch (InterruptedException e) {
        throw pool.interrupted(e);
      }
      try {
        if (closed || (own != null && own != shared.session)) {
          throw new OutageException("the connection that held the staged rows was lost", null);
        }
        own = shared.connected();
        return run(own, work);
      } finally {
        shared.turn.unlock();
      }
    }

    private <T> T run(Session session, Function<Session, T> work) {
      try {
        return work.apply(session);
      } catch (OutageException e) {
        shared.disconnect();
        throw e;
      }
    }

    /** The next table that a closed writer has left on this connection, if there is one. */
    @Nullable String nextAbandoned() {
      return shared.abandoned.poll();
    }

    void close(List<String> tables) {
      if (!closed) {
        closed = true;
        shared.abandoned.addAll(tables);
        release(shared);
      }
    }
  }
}
