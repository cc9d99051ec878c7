package dev.accrue.cli.monitor;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import dev.accrue.cli.console.Words;
import dev.accrue.cli.monitor.Report.Condition;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.jobs.JobStatus;
import dev.accrue.engine.stream.StreamStatus;
import dev.accrue.engine.workspace.Workspace;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Works out each table's condition and freshness from successive samples. A table is as stale as
 * what it was last computed from, so both are passed down the project's graph.
 */
final class TableWatch {
  private static final int KEPT_SAMPLES = 600;

  private final Map<String, Arrivals> arrivals = new HashMap<>();
  private final Map<String, Long> backlogs = new HashMap<>();
  private final Map<String, Double> shares = new HashMap<>();

  /** For each job, and at each sample, the moment up to which its inputs had every event. */
  private final Map<String, NavigableMap<Instant, Instant>> inputs = new HashMap<>();

  List<Report.Rollup> rollups(StreamStatus status, Instant now) {
    return status.tables().stream()
        .map(
            table ->
                new Report.Rollup(
                    table.model(),
                    table.generation(),
                    table.phase(),
                    table.phase().hasWrittenTables(),
                    table.events(),
                    table.lag(),
                    freshness(
                        table.generation() + (table.held() ? " " + table.model() : ""),
                        table.events(),
                        table.lag(),
                        now),
                    table.publishedAt(),
                    table.bytesBilled(),
                    table.setAside()))
        .toList();
  }

  List<Report.Table> tables(
      Workspace workspace,
      StreamStatus status,
      List<Report.Rollup> rollups,
      List<JobStatus> jobs,
      Instant now) {
    Map<String, StreamStatus.Source> sources =
        Maps.uniqueIndex(status.sources(), StreamStatus.Source::name);
    ListMultimap<String, Report.Rollup> generations =
        Multimaps.index(rollups, Report.Rollup::model);
    Map<String, JobStatus> jobOf = Maps.uniqueIndex(jobs, JobStatus::model);
    // The ledger doesn't know a rollup until its first build starts.
    Set<String> planned =
        workspace.compiled().families().stream()
            .flatMap(family -> family.rollups().stream())
            .map(Rollup::model)
            .collect(Collectors.toSet());
    Project project = workspace.project();
    Map<Node, Report.Table> tables = new LinkedHashMap<>();
    for (Node node : project.nodes()) {
      String name = node.name();
      List<Report.Table> above =
          project.parents(node).stream().map(tables::get).filter(Objects::nonNull).toList();
      StreamStatus.Source source = node.kind() == Node.Kind.SOURCE ? sources.get(name) : null;
      if (source != null) {
        Duration freshness = freshness(name, source.offsets(), source.lag(), now);
        tables.put(
            node,
            new Report.Table(
                name,
                source.hold() == null ? Condition.LIVE : Condition.HELD,
                source.hold(),
                freshness,
                null));
      } else if (node.kind() == Node.Kind.MODEL
          && (planned.contains(name)
              || generations.containsKey(name)
              || status.stopped().containsKey(name))) {
        tables.put(node, rollup(name, generations.get(name), status));
      } else if (node.kind() == Node.Kind.MODEL && !above.isEmpty()) {
        tables.put(node, below(name, above, jobOf.get(name), status, now));
      }
    }
    return List.copyOf(tables.values());
  }

  private Report.Table rollup(String name, List<Report.Rollup> generations, StreamStatus status) {
    Optional<Report.Rollup> serving =
        generations.stream().filter(Report.Rollup::serving).reduce((older, newer) -> newer);
    Report.Rebuild rebuild =
        generations.stream()
            .filter(each -> !each.serving())
            .reduce((older, newer) -> newer)
            .map(this::underWay)
            .or(
                () ->
                    status.builds().stream()
                        .filter(build -> build.models().contains(name))
                        .findFirst()
                        .map(
                            build ->
                                new Report.Rebuild(
                                    build.failure() == null ? "done" : "failed",
                                    null,
                                    build.at(),
                                    build.failure())))
            .orElse(null);
    String reason = status.stopped().get(name);
    boolean isHeld =
        status.tables().stream().anyMatch(table -> table.model().equals(name) && table.held());
    Condition condition =
        reason != null
            ? (isHeld ? Condition.HELD : Condition.STOPPED)
            : status.stale().contains(name)
                ? Condition.STALE
                : serving.isEmpty() ? Condition.BUILDING : Condition.LIVE;
    return new Report.Table(
        name,
        condition,
        condition == Condition.STALE ? "its source is held" : reason,
        serving.map(Report.Rollup::freshness).orElse(null),
        rebuild);
  }

  /** The share of the longest lag that is gone, so that new events never move it backwards. */
  private Report.Rebuild underWay(Report.Rollup next) {
    Long lag = next.lag();
    if (next.phase() != Phase.CATCHING_UP || lag == null) {
      String step =
          next.phase() == Phase.BACKFILLING
              ? "building from the raw events"
              : Words.of(next.phase());
      return new Report.Rebuild(step, null, null, null);
    }
    long backlog = backlogs.merge(next.generation(), Math.max(1, lag), Math::max);
    return new Report.Rebuild(
        Words.of(next.phase()),
        shares.merge(next.generation(), 1 - (double) lag / backlog, Math::max),
        null,
        null);
  }

  private Report.Table below(
      String name,
      List<Report.Table> above,
      @Nullable JobStatus job,
      StreamStatus status,
      Instant now) {
    Duration freshness =
        above.stream().anyMatch(table -> table.freshness() == null)
            ? null
            : above.stream()
                .map(Report.Table::freshness)
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    if (job != null) {
      freshness = jobFreshness(job, freshness, now);
    }
    if (job != null && job.phase() == JobStatus.Phase.FAILING) {
      return new Report.Table(name, Condition.FAILING, job.message(), freshness, null);
    }
    Optional<Report.Table> cause =
        above.stream()
            .filter(
                table ->
                    table.condition() != Condition.LIVE && table.condition() != Condition.BUILDING)
            .findFirst();
    if (cause.isPresent() || status.stale().contains(name)) {
      return new Report.Table(
          name,
          Condition.STALE,
          cause
              .map(table -> table.name() + " is " + Words.of(table.condition()))
              .orElse("a step of it is held or stopped"),
          freshness,
          null);
    }
    boolean isMissing = job != null && job.phase() != JobStatus.Phase.CURRENT && job.last() == null;
    return new Report.Table(
        name,
        isMissing ? Condition.BUILDING : Condition.LIVE,
        job == null ? null : job.message(),
        freshness,
        null);
  }

  /** A job with work to do has what its inputs had when its last run began. */
  private @Nullable Duration jobFreshness(JobStatus job, @Nullable Duration ofInputs, Instant now) {
    NavigableMap<Instant, Instant> history =
        inputs.computeIfAbsent(job.model(), model -> new TreeMap<>());
    if (ofInputs != null && history.size() < KEPT_SAMPLES) {
      history.put(now, now.minus(ofInputs));
    }
    JobStatus.Run last = job.last();
    if (job.phase() == JobStatus.Phase.CURRENT) {
      history.headMap(now).clear();
      return ofInputs;
    }
    if (last == null) {
      return null;
    }
    Instant began = last.finishedAt().minusMillis(last.millis());
    Optional.ofNullable(history.floorKey(began))
        .ifPresent(before -> history.headMap(before).clear());
    // The first sample is the last at which it was current, or the last before its run.
    Map.Entry<Instant, Instant> first = history.firstEntry();
    return Duration.between(
        first == null || first.getKey().equals(now) ? began : first.getValue(), now);
  }

  private @Nullable Duration freshness(
      String reader, long position, @Nullable Long lag, Instant now) {
    return lag == null
        ? null
        : arrivals
            .computeIfAbsent(reader, id -> new Arrivals())
            .freshness(now, position, position + lag);
  }
}
