package dev.accrue.engine.explain;

import dev.accrue.warehouse.cost.Billing;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An estimate of what keeping a model current bills, when only the newest partitions change.
 *
 * @param secondsBetweenJobs how fresh the daily budget keeps the table
 * @param bytesPerRun what one {@code run} of the model bills; null if it can't be estimated
 * @param dollarsPerDayUnderRun the same freshness bought with {@code run}
 */
public record Cost(
    long bytesPerJob,
    double dollarsPerJob,
    long secondsBetweenJobs,
    long bytesPerDay,
    double dollarsPerDay,
    @Nullable Long bytesPerRun,
    @Nullable Double dollarsPerDayUnderRun) {

  static Cost of(long bytesPerJob, Duration interval, @Nullable Long bytesPerRun) {
    long seconds = Math.max(1, interval.toSeconds());
    double jobsPerDay = (double) Duration.ofDays(1).toSeconds() / seconds;
    return new Cost(
        bytesPerJob,
        Billing.dollars(bytesPerJob),
        seconds,
        Math.round(bytesPerJob * jobsPerDay),
        Billing.dollars(bytesPerJob) * jobsPerDay,
        bytesPerRun,
        bytesPerRun == null ? null : Billing.dollars(bytesPerRun) * jobsPerDay);
  }
}
