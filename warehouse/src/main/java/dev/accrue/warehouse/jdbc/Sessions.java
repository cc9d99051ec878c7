package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Excerpt;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;

/** Lends out connections, replaces broken ones, and turns their failures into Accrue's. */
final class Sessions implements AutoCloseable {
  private static final int MESSAGE_LINES = 8;
  private static final Duration TRUSTED_IDLE = Duration.ofSeconds(2);
  private static final int PING_SECONDS = 10;

  private record Idle(Session session, long sinceNanos) {}

  private final Vendor vendor;
  private final Deque<Idle> idle = new ConcurrentLinkedDeque<>();
  private final Set<Session> open = ConcurrentHashMap.newKeySet();
  private final RetryPolicy<Object> conflicts;
  private volatile boolean closed;

  Sessions(Vendor vendor) {
    this.vendor = vendor;
    conflicts =
        RetryPolicy.builder()
            .handleIf(
                e ->
                    e instanceof SQLException sql
                        && vendor.classify(sql) == Vendor.Failure.CONFLICT)
            .withBackoff(Duration.ofMillis(5), Duration.ofSeconds(2))
            .withJitter(0.5)
            .withMaxAttempts(16)
            .build();
  }

  /** A session for the caller alone, until it {@link #discard}s it. */
  Session open() {
    if (closed) {
      throw new AccrueException("the connection to " + vendor.address() + " is closed");
    }
    try {
      Session session = new Session(vendor.connect());
      open.add(session);
      return session;
    } catch (SQLException e) {
      String reason = "can't connect to " + vendor.address() + ": " + e.getMessage();
      throw vendor.classify(e) == Vendor.Failure.REFUSAL
          ? new AccrueException(reason, e)
          : new OutageException(reason, e);
    }
  }

  void discard(Session session) {
    open.remove(session);
    session.close();
  }

  void run(Session.Action action) {
    call(action.asTask());
  }

  void run(Session session, Session.Action action) {
    call(session, action.asTask());
  }

  <T> T call(Session.Task<T> task) {
    return borrowing(session -> call(session, task));
  }

  <T> T call(Session session, Session.Task<T> task) {
    try {
      return task.run(session);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /** Runs the task all or not at all, and again from its start after a conflict. */
  <T> T transaction(Session.Task<T> task) {
    return borrowing(session -> transaction(session, task));
  }

  <T> T transaction(Session session, Session.Task<T> task) {
    try {
      return Failsafe.with(conflicts).get(() -> session.transaction(task));
    } catch (FailsafeException e) {
      throw e.getCause() instanceof SQLException sql
          ? failure(sql)
          : new OutageException("interrupted while waiting for " + vendor.address(), e);
    }
  }

  private <T> T borrowing(Function<Session, T> use) {
    Session session = borrow();
    try {
      T result = use.apply(session);
      idle.push(new Idle(session, System.nanoTime()));
      return result;
    } catch (RuntimeException e) {
      // It may be broken, or inside a transaction that a hook began.
      discard(session);
      throw e;
    }
  }

  private Session borrow() {
    for (Idle next = idle.poll(); next != null; next = idle.poll()) {
      if (System.nanoTime() - next.sinceNanos() < TRUSTED_IDLE.toNanos()
          || answers(next.session())) {
        return next.session();
      }
      discard(next.session());
    }
    return open();
  }

  private static boolean answers(Session session) {
    try {
      return session.connection().isValid(PING_SECONDS);
    } catch (SQLException e) {
      return false;
    }
  }

  private AccrueException failure(SQLException e) {
    if (vendor.classify(e) == Vendor.Failure.REFUSAL) {
      // A warehouse quotes the value or the whole row that it refuses.
      return new AccrueException(Excerpt.lines(vendor.message(e), MESSAGE_LINES, Excerpt.LINE), e);
    }
    discardIdle();
    return new OutageException(vendor.address() + " is unavailable: " + e.getMessage(), e);
  }

  private void discardIdle() {
    for (Idle next = idle.poll(); next != null; next = idle.poll()) {
      discard(next.session());
    }
  }

  @Override
  public void close() {
    closed = true;
    idle.clear();
    open.forEach(this::discard);
    vendor.close();
  }
}
