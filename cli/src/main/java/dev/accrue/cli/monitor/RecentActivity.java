package dev.accrue.cli.monitor;

import com.google.common.base.Splitter;
import dev.accrue.cli.console.Words;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.stream.StreamStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The latest jobs and dead letters of each model and source. Safe for many threads. */
final class RecentActivity {
  private static final int SHOWN = 8;
  private static final Comparator<Report.Job> NEWEST_FIRST =
      Comparator.comparing(Report.Job::time).reversed();

  private final Map<String, List<Report.Job>> jobs = new ConcurrentHashMap<>();
  private final Map<String, StreamStatus.Publish> lastPublish = new ConcurrentHashMap<>();
  private volatile List<Report.DeadLetter> deadLetters = List.of();
  private List<Object> deadLettersReadAt = List.of();

  /** Of one model or source, or with none named, of all. */
  Report.Activity of(@Nullable String name) {
    Stream<Report.Job> run =
        name == null
            ? jobs.values().stream().flatMap(List::stream)
            : jobs.getOrDefault(name, List.of()).stream();
    return new Report.Activity(
        run.sorted(NEWEST_FIRST).limit(SHOWN).toList(),
        deadLetters.stream()
            .filter(
                letter ->
                    name == null || letter.source().equals(name) || letter.models().contains(name))
            .limit(SHOWN)
            .toList());
  }

  void update(Control control, StreamStatus status, List<JobStatus> warehouseJobs) {
    for (StreamStatus.Table table : status.tables()) {
      StreamStatus.Publish last = table.last();
      if (last != null
          && table.publishedAt() != null
          && table.phase().hasWrittenTables()
          && !table.held()
          // A commit that only moves offsets gives the same publish a later time.
          && !last.equals(lastPublish.put(table.model(), last))) {
        add(
            new Report.Job(
                table.publishedAt(),
                table.model(),
                Words.of(last.job()),
                last.rows(),
                last.bytesBilled(),
                last.took()));
      }
    }
    for (JobStatus job : warehouseJobs) {
      JobStatus.Run last = job.last();
      if (last != null) {
        add(
            new Report.Job(
                last.finishedAt(),
                job.model(),
                last.job(),
                last.rows(),
                last.bytesBilled(),
                Duration.ofMillis(last.millis())));
      }
    }
    // The query may be billed, so it waits for a count to change, or for a job to run in a new
    // minute.
    List<Object> counts =
        List.of(
            status.sources().stream().mapToLong(StreamStatus.Source::invalid).sum(),
            status.tables().stream().mapToLong(StreamStatus.Table::setAside).sum(),
            warehouseJobs.stream()
                .map(JobStatus::last)
                .filter(Objects::nonNull)
                .mapToLong(run -> run.finishedAt().getEpochSecond() / 60)
                .max()
                .orElse(0));
    if (!counts.equals(deadLettersReadAt) && !status.sources().isEmpty()) {
      deadLetters = counts.equals(List.of(0L, 0L, 0L)) ? List.of() : read(control);
      deadLettersReadAt = counts;
    }
  }

  /** A publish's cost is recorded a moment after it, so a later sight of it replaces the first. */
  private void add(Report.Job job) {
    Stream<Report.Job> others =
        jobs.getOrDefault(job.model(), List.of()).stream()
            .filter(other -> !other.time().equals(job.time()));
    jobs.put(
        job.model(),
        Stream.concat(Stream.of(job), others).sorted(NEWEST_FIRST).limit(SHOWN).toList());
  }

  private static List<Report.DeadLetter> read(Control control) {
    String newest =
        """
        select recorded_at, source, models, kafka_partition, kafka_offset, reason from (
          select recorded_at, source, models, kafka_partition, kafka_offset, reason,
            row_number() over (partition by source, models order by recorded_at desc, kafka_offset desc) as place
          from %s) as letters
        where place <= %d order by recorded_at desc, kafka_offset desc"""
            .formatted(DeadLetters.sql(control), SHOWN);
    return control.warehouse().query(newest).rows().stream()
        .map(
            row ->
                new Report.DeadLetter(
                    (Instant) Objects.requireNonNull(row.get(0)),
                    String.valueOf(row.get(1)),
                    row.get(2) == null
                        ? List.of()
                        : Splitter.on(", ").splitToList(String.valueOf(row.get(2))),
                    (Long) Objects.requireNonNull(row.get(3)),
                    (Long) Objects.requireNonNull(row.get(4)),
                    String.valueOf(row.get(5))))
        .toList();
  }
}
