package dev.accrue.engine.jobs;

import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A job's ledger entry during one run. Each write of the run moves it, which fences all others. */
final class JobEntry {
  private final long startedAt = System.nanoTime();
  private final TypedEntry<JobState> stored;
  private final List<String> watched;
  private Revision<JobState> entry;
  private long bytesBilled;

  JobEntry(TypedEntry<JobState> stored, Watch.Found changes) {
    this.stored = stored;
    entry = stored.require();
    watched = new ArrayList<>(changes.statements());
    bytesBilled = changes.bytesBilled();
  }

  JobState state() {
    return entry.value();
  }

  long bytesBilled() {
    return bytesBilled;
  }

  void bill(long bytes) {
    bytesBilled += bytes;
  }

  /** The first commit also notes what the watch has found. */
  void commit(JobState state, List<String> statements) {
    List<String> all = Stream.concat(watched.stream(), statements.stream()).toList();
    try (Writer writer = stored.writer(List.of())) {
      Writer.Committed committed = stored.commit(writer, entry, state, all);
      entry = new Revision<>(committed.entry(), state);
      bytesBilled += committed.work().bytesBilled();
      watched.clear();
    }
  }

  void swap(Ledger.Swap swap) {
    entry = stored.swap(List.of(swap), entry, entry.value());
  }

  /** Commits the run's last statements, and what it has done. */
  void finish(
      WarehouseJob.Kind ran,
      long rows,
      String identity,
      ClockReading clock,
      List<String> statements) {
    Supplier<JobState> finished =
        () -> {
          long millis = Duration.ofNanos(System.nanoTime() - startedAt).toMillis();
          JobStatus.Run run =
              new JobStatus.Run(ran.toString(), Instant.now(), rows, millis, bytesBilled);
          return state()
              .finished(
                  new JobState.Built(state().notes(), identity, clock.values(), clock.at(), run));
        };
    commit(finished.get(), statements);
    if (bytesBilled > 0) {
      // What the last transaction bills is known only afterwards.
      entry = stored.move(entry, finished.get());
    }
  }

  /** Fails if another process has moved the entry. */
  void requireHeld() {
    if (!stored.require().entry().equals(entry.entry())) {
      throw new OvertakenException(entry.entry().name());
    }
  }
}
