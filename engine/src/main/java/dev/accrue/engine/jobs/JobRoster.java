package dev.accrue.engine.jobs;

import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.warehouse.Ledger;
import java.util.List;
import java.util.Optional;

/**
 * The ledger's list of the jobs that a stream runs. It lets any process tell how they stand,
 * whatever its own files say.
 *
 * @param epoch that of the stream's writer, which has fenced all earlier ones
 * @param members parents first
 */
public record JobRoster(long epoch, List<Member> members) {
  static final String NAME = "jobs";

  /**
   * A table or view below the stream that is no rollup.
   *
   * @param upstream the tables and views that it reads
   * @param entry the name of its ledger entry, whose JSON has {@code error} and {@code updatedAt}.
   *     A view has one only while it can't be made
   * @param hidden whether it is a step of some models, and no model itself
   */
  public record Member(
      String model, TableName table, List<TableName> upstream, String entry, boolean hidden) {
    /** Why its last run failed, if it did. */
    public Optional<String> error(Ledger ledger) {
      return stored(ledger).value().map(JobState::error);
    }

    public Optional<JobStatus.Run> lastRun(Ledger ledger) {
      return stored(ledger).value().map(JobState::built).map(JobState.Built::run);
    }

    TypedEntry<JobState> stored(Ledger ledger) {
      return new TypedEntry<>(ledger, entry, JobState.class);
    }
  }

  /** The members; none before a stream's first start. */
  public static List<Member> read(Ledger ledger) {
    return stored(ledger).value().map(JobRoster::members).orElse(List.of());
  }

  static TypedEntry<JobRoster> stored(Ledger ledger) {
    return new TypedEntry<>(ledger, NAME, JobRoster.class);
  }
}
