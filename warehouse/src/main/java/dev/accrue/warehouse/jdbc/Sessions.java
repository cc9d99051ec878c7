package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Excerpt;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.warehouse.jdbc.SessionPool.Use;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import dev.failsafe.RetryPolicyBuilder;
import dev.failsafe.function.CheckedSupplier;
import java.sql.SQLException;
import java.time.Duration;

/** Runs work on pooled connections, retries conflicts, and turns failures into Accrue's. */
final class Sessions implements AutoCloseable {
  private static final int MESSAGE_LINES = 8;

  private final Vendor vendor;
  private final SessionPool pool;
  private final StagingSessions staging;
  private final RetryPolicy<Object> conflicts;
  private final RetryPolicy<Object> readers;

  Sessions(Vendor vendor) {
    this.vendor = vendor;
    pool = new SessionPool(vendor);
    staging = new StagingSessions(pool, vendor.maxConnections());
    conflicts =
        retrying(Vendor.Failure.CONFLICT)
            .withBackoff(Duration.ofMillis(5), Duration.ofSeconds(2))
            .withMaxAttempts(16)
            .build();
    readers =
        retrying(Vendor.Failure.BUSY)
            .withBackoff(Duration.ofSeconds(1), Duration.ofSeconds(15))
            .withMaxAttempts(-1)
            .build();
  }

  private RetryPolicyBuilder<Object> retrying(Vendor.Failure kind) {
    return RetryPolicy.builder()
        .handleIf(e -> e instanceof SQLException sql && vendor.classify(sql) == kind)
        .withJitter(0.5);
  }

  StagingSessions.Lease leaseForStaging() {
    return staging.lease();
  }

  <T> T call(Use use, Session.Task<T> task) {
    return pool.lend(use, session -> call(session, task));
  }

  <T> T call(Session session, Session.Task<T> task) {
    try {
      return task.run(session);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /** Runs a brief task that changes nothing, and again if somebody's DDL got in its way. */
  <T> T read(Session.Task<T> task) {
    return pool.lend(Use.BRIEF, session -> retried(() -> task.run(session)));
  }

  /** Runs the task all or not at all, and again from its start after a conflict. */
  <T> T transaction(Use use, Session.Task<T> task) {
    return pool.lend(use, session -> transaction(session, task));
  }

  <T> T transaction(Session session, Session.Task<T> task) {
    return retried(() -> session.transaction(task));
  }

  private <T> T retried(CheckedSupplier<T> attempt) {
    try {
      return Failsafe.with(readers).compose(conflicts).get(attempt);
    } catch (FailsafeException e) {
      throw e.getCause() instanceof SQLException sql
          ? failure(sql)
          : new OutageException("interrupted while waiting for " + vendor.address(), e);
    }
  }

  private AccrueException failure(SQLException e) {
    if (vendor.classify(e) == Vendor.Failure.REFUSAL) {
      // A warehouse quotes the value or the whole row that it refuses.
      return new AccrueException(
          ErrorCode.WAREHOUSE, Excerpt.lines(vendor.message(e), MESSAGE_LINES, Excerpt.LINE), e);
    }
    pool.discardIdle();
    return new OutageException(vendor.address() + " is unavailable: " + e.getMessage(), e);
  }

  @Override
  public void close() {
    pool.close();
  }
}
