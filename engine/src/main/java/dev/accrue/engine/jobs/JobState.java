package dev.accrue.engine.jobs;

import dev.accrue.warehouse.TableInfo;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A job's ledger entry.
 *
 * @param notes the table in which changes are noted; its name stands for the model's definition
 * @param stale whether the notes no longer say all that is to do
 * @param history what the table may hold beyond the model's plain SELECT
 * @param built null until a run has finished
 */
record JobState(
    String notes,
    boolean stale,
    History history,
    boolean running,
    @Nullable Built built,
    @Nullable String error) {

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
   */
  record Built(String notes, String identity, String clock, JobStatus.Run run) {}

  static JobState initial(String notes) {
    return initial(notes, History.UNKNOWN);
  }

  static JobState initial(String notes, History history) {
    return new JobState(notes, true, history, false, null, null);
  }

  JobState redefined(String newNotes) {
    return new JobState(newNotes, true, history, false, built, null);
  }

  JobState started() {
    return new JobState(notes, stale, history, true, built, error);
  }

  JobState startedAnew(History found) {
    return new JobState(notes, true, found, true, built, error);
  }

  JobState finished(Built now) {
    return new JobState(notes, false, history, false, now, null);
  }

  JobState withError(@Nullable String reason) {
    return new JobState(notes, stale, history, false, built, reason);
  }

  /** Whether the table that is there, if any, isn't the one that the last run left. */
  boolean isReplacedBy(Optional<TableInfo> table) {
    return built == null || !table.map(TableInfo::identity).equals(Optional.of(built.identity()));
  }

  boolean isBuiltAsDefined() {
    return built != null && built.notes().equals(notes);
  }
}
