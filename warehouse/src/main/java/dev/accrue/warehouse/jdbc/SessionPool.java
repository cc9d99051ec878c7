package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/**
 * A bounded number of connections. One is set aside for {@link StagingSessions}, and one for brief
 * calls and for those that a query's consumer makes. Whoever holds that one waits for no other, so
 * the pool can't deadlock, and the ledger answers while every other connection is busy.
 */
final class SessionPool implements AutoCloseable {
  /** How long a call may keep its connection. */
  enum Use {
    BRIEF,
    LONG
  }

  private static final Duration TRUSTED_IDLE = Duration.ofSeconds(2);
  private static final int PING_SECONDS = 10;

  private record Idle(Session session, long sinceNanos) {}

  private final Vendor vendor;
  private final Semaphore anyUse;
  private final Semaphore longUse;
  private final ThreadLocal<Integer> heldByThread = ThreadLocal.withInitial(() -> 0);
  private final Deque<Idle> idle = new ConcurrentLinkedDeque<>();
  private final Set<Session> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  SessionPool(Vendor vendor) {
    this.vendor = vendor;
    anyUse = new Semaphore(vendor.maxConnections() - 1, true);
    longUse = new Semaphore(vendor.maxConnections() - 2, true);
  }

  /**
   * Waits for a connection and lends it. It is lent again unless the borrower fails or closes it.
   */
  <T> T lend(Use use, Function<Session, T> borrower) {
    int held = heldByThread.get();
    // A thread that has two may hold the last one, so it gets a third beyond the bound.
    try (Permit turn = new Permit(longUse, use == Use.LONG && held == 0);
        Permit slot = new Permit(anyUse, held < 2)) {
      Session session = take();
      heldByThread.set(held + 1);
      boolean reusable = false;
      try {
        T result = borrower.apply(session);
        reusable = !session.isClosed();
        return result;
      } finally {
        heldByThread.set(held);
        if (reusable) {
          idle.push(new Idle(session, System.nanoTime()));
        } else {
          // It may be broken, or inside a transaction that a hook began.
          discard(session);
        }
      }
    }
  }

  /** Takes one connection out of the lending, if it can be spared now, until {@link #unreserve}. */
  boolean tryReserve() {
    if (!longUse.tryAcquire()) {
      return false;
    }
    if (anyUse.tryAcquire()) {
      return true;
    }
    longUse.release();
    return false;
  }

  void unreserve() {
    anyUse.release();
    longUse.release();
  }

  /** A connection for a caller who has a right to one, until it {@link #discard}s it. */
  Session take() {
    for (Idle next = idle.poll(); next != null; next = idle.poll()) {
      if (System.nanoTime() - next.sinceNanos() < TRUSTED_IDLE.toNanos()
          || answers(next.session())) {
        return next.session();
      }
      discard(next.session());
    }
    return connect();
  }

  void discard(Session session) {
    open.remove(session);
    session.close();
  }

  void discardIdle() {
    for (Idle next = idle.poll(); next != null; next = idle.poll()) {
      discard(next.session());
    }
  }

  OutageException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new OutageException("interrupted while waiting for " + vendor.address(), cause);
  }

  private Session connect() {
    if (closed) {
      throw new AccrueException(
          ErrorCode.INTERRUPTED, "the connection to " + vendor.address() + " is closed");
    }
    try {
      Session session = new Session(vendor.connect());
      open.add(session);
      return session;
    } catch (SQLException e) {
      String reason = "can't connect to " + vendor.address() + ": " + e.getMessage();
      throw vendor.classify(e) == Vendor.Failure.REFUSAL
          ? new AccrueException(ErrorCode.WAREHOUSE, reason, e)
          : new OutageException(reason, e);
    }
  }

  private static boolean answers(Session session) {
    try {
      return session.connection().isValid(PING_SECONDS);
    } catch (SQLException e) {
      return false;
    }
  }

  @Override
  public void close() {
    closed = true;
    idle.clear();
    open.forEach(this::discard);
    vendor.close();
  }

  private final class Permit implements AutoCloseable {
    private final Semaphore permits;
    private final int count;

    Permit(Semaphore permits, boolean needed) {
      this.permits = permits;
      count = needed ? 1 : 0;
      // An interrupted thread still cleans up after itself, as long as it needn't wait.
      if (needed && (permits.hasQueuedThreads() || !permits.tryAcquire())) {
        try {
          permits.acquire();
        } catch (InterruptedException e) {
          throw interrupted(e);
        }
      }
    }

    @Override
    public void close() {
      permits.release(count);
    }
  }
}
