package dev.accrue.cli.web;

import dev.accrue.cli.monitor.Report;
import dev.accrue.engine.datatest.TestStatus;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.stream.StreamStatus;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A report in Prometheus's text format. Each scrape starts afresh, so no series goes stale. */
final class Metrics {
  private final MeterRegistry registry;

  private Metrics(MeterRegistry registry) {
    this.registry = registry;
  }

  static String scrape(Report report) {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    try {
      new JvmMemoryMetrics().bindTo(registry);
      new JvmThreadMetrics().bindTo(registry);
      new FileDescriptorMetrics().bindTo(registry);
      new ProcessorMetrics().bindTo(registry);
      new UptimeMetrics().bindTo(registry);
      new Metrics(registry).add(report);
      return registry.scrape();
    } finally {
      registry.close();
    }
  }

  private void add(Report report) {
    gauge(
        "ready",
        "1 while the stream runs and waits for no service",
        Tags.empty(),
        report.state() == Report.State.RUNNING ? 1 : 0);
    if (report.isLive()) {
      add(report.figures());
    }
  }

  /** An old figure would look like a present one, so none is given while they can't be read. */
  private void add(Report.Figures figures) {
    for (Report.Table table : figures.tables()) {
      Tags tags = Tags.of("model", table.name());
      Duration freshness = table.freshness();
      boolean isStopped =
          table.condition() != Report.Condition.LIVE
              && table.condition() != Report.Condition.BUILDING;
      gauge(
          "table.stale",
          "1 if the table, or one above it, is held, stopped or failing",
          tags,
          isStopped ? 1 : 0);
      gauge(
          "table.freshness.seconds",
          "Age of the oldest event that the table lacks",
          tags,
          freshness == null ? null : freshness.toMillis() / 1000.0);
    }
    figures.sources().forEach(this::addSource);
    figures.rollups().stream().filter(Report.Rollup::serving).forEach(this::addRollup);
    figures.rollups().stream()
        .collect(
            Collectors.toMap(Report.Rollup::model, rollup -> rollup.serving() ? 0 : 1, Math::max))
        .forEach(
            (model, rebuilding) ->
                gauge(
                    "rollup.rebuilding",
                    "1 during a full refresh",
                    Tags.of("model", model),
                    rebuilding));
    figures.warehouseJobs().forEach(this::addJob);
    figures.tests().forEach(this::addTest);
  }

  private void addTest(TestStatus test) {
    Tags tags = Tags.of("model", test.model(), "test", test.test());
    gauge(
        "test.failing",
        "1 if the data test last failed, or couldn't run",
        tags,
        test.fails() ? 1 : 0);
    gauge("test.failures", "The rows that it last found", tags, test.failures());
    gauge("test.finished.timestamp.seconds", "When it last ran", tags, seconds(test.testedAt()));
  }

  private void addSource(StreamStatus.Source source) {
    Tags tags = Tags.of("source", source.name());
    counter("source.events", "Valid events read", tags, source.events());
    counter("source.invalid.events", "Events that became dead letters", tags, source.invalid());
    gauge("source.lag.events", "Offsets not yet read", tags, source.lag());
  }

  private void addRollup(Report.Rollup rollup) {
    Tags tags = Tags.of("model", rollup.model());
    Duration freshness = rollup.freshness();
    gauge("rollup.lag.events", "Offsets not yet in the table", tags, rollup.lag());
    gauge(
        "rollup.freshness.seconds",
        "Age of the oldest event that the table lacks",
        tags,
        freshness == null ? null : freshness.toMillis() / 1000.0);
    gauge(
        "rollup.published.timestamp.seconds",
        "When the table was last published",
        tags,
        seconds(rollup.publishedAt()));
    counter(
        "rollup.billed.bytes",
        "Bytes billed for the publishes of the model's family",
        tags,
        rollup.bytesBilled());
    counter(
        "rollup.set.aside.events",
        "Events that made an expression of the family fail",
        tags,
        rollup.setAside());
  }

  private void addJob(JobStatus job) {
    Tags tags = Tags.of("model", job.model());
    JobStatus.Run last = job.last();
    gauge(
        "job.failing",
        "1 if the warehouse job's last try failed",
        tags,
        job.phase() == JobStatus.Phase.FAILING ? 1 : 0);
    gauge("job.pending.changes", "Changes that the job has yet to apply", tags, job.pending());
    gauge(
        "job.finished.timestamp.seconds",
        "When the job last finished",
        tags,
        last == null ? null : seconds(last.finishedAt()));
  }

  private static @Nullable Long seconds(@Nullable Instant time) {
    return time == null ? null : time.getEpochSecond();
  }

  private void gauge(String name, String meaning, Tags tags, @Nullable Number value) {
    if (value != null) {
      Gauge.builder("accrue." + name, () -> value)
          .description(meaning)
          .tags(tags)
          .register(registry);
    }
  }

  private void counter(String name, String meaning, Tags tags, long total) {
    Counter.builder("accrue." + name)
        .description(meaning)
        .tags(tags)
        .register(registry)
        .increment((double) total);
  }
}
