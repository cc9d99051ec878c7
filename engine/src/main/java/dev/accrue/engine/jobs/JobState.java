package dev.accrue.engine.jobs;

import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.TableInfo;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A job's ledger entry.
 *
 * @param notes the table in which changes are noted; its name stands for the model's definition
 * @param stale whether the notes no longer say all that is to do
 * @param history what the table may hold beyond the model's plain SELECT
 * @param built null until a run has finished
 * @param epoch that of the only stream that may run the job
 * @param updatedAt when the last run finished, for SQL to read
 * @param setAside how many events the job leaves out because they make it fail
 * @param missingRows by source, how many deleted raw rows the last rebuild went without
 * @param shadow the table that a rebuild fills, while there may be one
 */
record JobState(
    String notes,
    boolean stale,
    History history,
    boolean running,
    @Nullable Built built,
    @Nullable String error,
    long epoch,
    @Nullable Instant updatedAt,
    long setAside,
    Map<String, Long> missingRows,
    @Nullable TableName shadow) {
  JobState {
    missingRows = Map.copyOf(Objects.requireNonNullElse(missingRows, Map.of()));
  }

  /** Whether rebuilding an incremental table could lose rows. */
  enum History {
    /** Someone else built the table, or it was run as written. */
    UNKNOWN,
    NONE,
    /** It has rows that the plain SELECT lacks, so it runs as written. */
    FOUND
  }

  /**
   * What the last run left.
   *
   * @param identity the table's, by which a replacement is noticed
   * @param clock what the model's clock expressions gave
   * @param clockReadAt when they gave that; null if there are none, or an earlier release ran it
   */
  record Built(
      String notes,
      String identity,
      String clock,
      @Nullable Instant clockReadAt,
      JobStatus.Run run) {}

  static JobState initial(String notes) {
    return initial(notes, History.UNKNOWN);
  }

  static JobState initial(String notes, History history) {
    return new JobState(notes, true, history, false, null, null, 0, null, 0, Map.of(), null);
  }

  /** Another definition may well compute the events that this one has set aside. */
  JobState redefined(String newNotes) {
    return edited(
        next -> {
          next.setAside = newNotes.equals(notes) ? setAside : 0;
          next.notes = newNotes;
          next.stale = true;
          next.running = false;
          next.error = null;
        });
  }

  JobState inEpoch(long newEpoch) {
    return edited(
        next -> {
          next.epoch = newEpoch;
          next.running = running && newEpoch == epoch;
          next.updatedAt = built == null ? null : micros(built.run().finishedAt());
        });
  }

  JobState started() {
    return edited(next -> next.running = true);
  }

  JobState startedAnew(History found, TableName newShadow, Map<String, Long> missing) {
    return edited(
        next -> {
          next.stale = true;
          next.history = found;
          next.running = true;
          next.shadow = newShadow;
          next.missingRows = missing;
        });
  }

  JobState finished(Built now) {
    return edited(
        next -> {
          next.stale = false;
          next.running = false;
          next.built = now;
          next.error = null;
          next.updatedAt = micros(now.run().finishedAt());
          next.shadow = null;
        });
  }

  JobState withError(@Nullable String reason) {
    return edited(
        next -> {
          next.running = false;
          next.error = reason;
        });
  }

  JobState without(Map<String, Long> missing) {
    return edited(next -> next.missingRows = missing);
  }

  JobState withMoreSetAside(long events) {
    return edited(next -> next.setAside += events);
  }

  /** Whether the table that is there, if any, isn't the one that the last run left. */
  boolean isReplacedBy(Optional<TableInfo> table) {
    return built == null || !table.map(TableInfo::identity).equals(Optional.of(built.identity()));
  }

  boolean isBuiltAsDefined() {
    return built != null && built.notes().equals(notes);
  }

  /** BigQuery reads no time with more digits. */
  private static Instant micros(Instant time) {
    return time.truncatedTo(ChronoUnit.MICROS);
  }

  private JobState edited(Consumer<Edit> change) {
    Edit e = new Edit(this);
    change.accept(e);
    return new JobState(
        e.notes,
        e.stale,
        e.history,
        e.running,
        e.built,
        e.error,
        e.epoch,
        e.updatedAt,
        e.setAside,
        e.missingRows,
        e.shadow);
  }

  /** The next state, while it is put together. */
  private static final class Edit {
    String notes;
    boolean stale;
    History history;
    boolean running;
    @Nullable Built built;
    @Nullable String error;
    long epoch;
    @Nullable Instant updatedAt;
    long setAside;
    Map<String, Long> missingRows;
    @Nullable TableName shadow;

    Edit(JobState from) {
      notes = from.notes;
      stale = from.stale;
      history = from.history;
      running = from.running;
      built = from.built;
      error = from.error;
      epoch = from.epoch;
      updatedAt = from.updatedAt;
      setAside = from.setAside;
      missingRows = from.missingRows;
      shadow = from.shadow;
    }
  }
}
