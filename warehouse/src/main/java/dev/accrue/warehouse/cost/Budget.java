package dev.accrue.warehouse.cost;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * Spaces recurring jobs so that together they bill no more than a daily allowance. A job is taken
 * to cost what it last did; one that has billed nothing never waits. Safe for many threads.
 */
public final class Budget {
  private static final Duration DAY = Duration.ofDays(1);

  private record Run(Instant at, long bytes) {}

  private final long dailyBytes;
  private final InstantSource clock;
  private final Map<String, Run> lastRuns = new HashMap<>();
  private final Deque<Run> lastDay = new ArrayDeque<>();
  private long lastDayBytes;

  public Budget(long dailyBytes, InstantSource clock) {
    if (dailyBytes <= 0) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS, "daily_budget must be more than 0 bytes");
    }
    this.dailyBytes = dailyBytes;
    this.clock = clock;
  }

  /**
   * How long a job of this cost waits between runs, beside all the jobs (itself included). Each
   * gets a share that grows with the square root of its cost, which gives the least staleness in
   * sum: a cheap job neither starves a dear one nor waits as long.
   */
  public static Duration interval(long dailyBytes, long jobBytes, Collection<Long> allJobBytes) {
    double roots = allJobBytes.stream().mapToDouble(Math::sqrt).sum();
    // A day can hold one run more of each than its average. Leaving room for that keeps the cheap
    // jobs from waiting for the run of a dear one to become a day old.
    long round = allJobBytes.size() > 1 ? allJobBytes.stream().mapToLong(Long::longValue).sum() : 0;
    double paced = Math.max((double) (dailyBytes - round), dailyBytes / 2.0);
    return Duration.ofMillis(
        Math.round(DAY.toMillis() * Math.sqrt((double) jobBytes) * roots / paced));
  }

  public synchronized boolean allows(String job) {
    return !nextRun(job).isAfter(clock.instant());
  }

  /** The earliest that the job may run, if no other runs first. */
  synchronized Instant nextRun(String job) {
    Instant now = clock.instant();
    Run last = lastRuns.get(job);
    if (last == null || last.bytes() == 0) {
      return now;
    }
    forgetOldRuns(now);
    List<Long> costs =
        lastRuns.values().stream()
            .filter(run -> run.bytes() > 0)
            .filter(run -> run.equals(last) || run.at().isAfter(now.minus(DAY)))
            .map(Run::bytes)
            .toList();
    Instant next = last.at().plus(interval(dailyBytes, last.bytes(), costs));
    // Spacing keeps the average; this keeps each 24 hours, also when a job has grown dearer.
    long excess = lastDayBytes + last.bytes() - dailyBytes;
    for (Iterator<Run> runs = lastDay.iterator(); excess > 0 && runs.hasNext(); ) {
      Run run = runs.next();
      excess -= run.bytes();
      next = Collections.max(List.of(next, run.at().plus(DAY)));
    }
    return next;
  }

  public void record(String job, long bytesBilled) {
    record(job, bytesBilled, clock.instant());
  }

  /** Notes a run from before a restart, so that restarting buys no extra runs. */
  public synchronized void record(String job, long bytesBilled, Instant at) {
    Run run = new Run(at, bytesBilled);
    lastRuns.put(job, run);
    if (bytesBilled > 0) {
      lastDay.add(run);
      lastDayBytes += bytesBilled;
    }
  }

  private void forgetOldRuns(Instant now) {
    while (!lastDay.isEmpty() && !lastDay.getFirst().at().isAfter(now.minus(DAY))) {
      lastDayBytes -= lastDay.removeFirst().bytes();
    }
  }
}
