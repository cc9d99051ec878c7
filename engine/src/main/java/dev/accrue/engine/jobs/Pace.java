package dev.accrue.engine.jobs;

import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.yaml.Mapping;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/** When one job may next look for work. */
final class Pace {
  private static final Duration LONGEST_RETRY = Duration.ofMinutes(5);

  /** How often a model that reads the time of day is run for that alone. */
  private static final Duration CLOCK_TICK = Duration.ofMinutes(1);

  private final Duration interval;
  private final Duration rest;
  private final boolean automatic;
  private Instant nextCheck = Instant.MIN;
  private Instant nextLook = Instant.MIN;
  private Instant nextTick = Instant.MIN;
  private int failures;

  Pace(WarehouseJob job, Duration interval) {
    this.interval = interval;
    boolean isView = job.kind() == WarehouseJob.Kind.REFRESH;
    Mapping config = job.model().config().values();
    rest =
        longest(
            interval,
            Duration.ofMinutes(isView ? config.number("refresh_interval_minutes", 0) : 0));
    automatic = !isView || config.flag("enable_refresh", true);
  }

  boolean mayCheck(Instant now) {
    return !now.isBefore(nextCheck);
  }

  /** Whether to compare the watched inputs although nothing else has changed. */
  boolean mayLook(Instant now) {
    return !now.isBefore(nextLook);
  }

  boolean mayTick(Instant now) {
    return !now.isBefore(nextTick);
  }

  /** Comparing tables takes at most a twentieth of the time. */
  void looked(Instant start, Instant end) {
    nextLook =
        end.plus(longest(interval.multipliedBy(5), Duration.between(start, end).multipliedBy(20)));
  }

  void waiting(Instant now) {
    nextCheck = now.plus(interval);
  }

  void idle(Instant now) {
    failures = 0;
    nextCheck = automatic ? now.plus(interval) : Instant.MAX;
  }

  /** A job rests for twice as long as it ran, so that a slow one leaves time for the others. */
  void ran(Instant start, Instant end) {
    failures = 0;
    nextCheck =
        automatic
            ? end.plus(longest(rest, Duration.between(start, end).multipliedBy(2)))
            : Instant.MAX;
    nextTick = end.plus(CLOCK_TICK);
    // A dimension may have changed while the job read it, and may yet change back.
    nextLook = Instant.MIN;
  }

  void failed(Instant start, Instant end) {
    Duration retry = interval.multipliedBy(1L << Math.min(++failures, 20));
    nextCheck =
        end.plus(
            longest(
                Collections.min(List.of(retry, longest(interval, LONGEST_RETRY))),
                Duration.between(start, end).multipliedBy(2)));
  }

  private static Duration longest(Duration one, Duration other) {
    return Collections.max(List.of(one, other));
  }
}
