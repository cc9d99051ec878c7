package dev.accrue.engine.generation;

import dev.accrue.compiler.type.UpdateJob;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far a generation's tables have come. It changes in the same transaction as they do.
 *
 * @param changes where the publisher reads on in the changes topic
 * @param reducers for each reducer, the source offsets up to which its keys are in the tables
 * @param topics the ids of the generation's own topics, by name, to tell if one was made again
 * @param tables the identities of its tables, by model, to tell if someone replaced one
 * @param at when it last changed; while it is seeded, its maker's last sign of life
 * @param last the latest commit whose cost has been recorded
 */
public record Published(
    Phase phase,
    Offsets changes,
    List<Offsets> reducers,
    Map<String, String> topics,
    Map<String, String> tables,
    Instant at,
    long setAside,
    long bytesBilled,
    @Nullable Commit last) {
  /**
   * What one transaction did. {@code jobs} names, by model, the job that updated each changed
   * table.
   */
  public record Commit(Map<String, UpdateJob> jobs, long rows, long bytesBilled, long millis) {}

  public static Published seeding(int reducers, Offsets cut) {
    return new Published(
        Phase.SEEDING,
        Offsets.NONE,
        Collections.nCopies(reducers, cut),
        Map.of(),
        Map.of(),
        Instant.now(),
        0,
        0,
        null);
  }

  /** Every event before these offsets is in the tables. */
  public Offsets lowest() {
    return reducers.stream().reduce(Offsets::min).orElseThrow();
  }

  /** No event from these offsets on is in the tables. */
  public Offsets highest() {
    return reducers.stream().reduce(Offsets::max).orElseThrow();
  }

  public Published in(Phase next) {
    return new Published(next, changes, reducers, topics, tables, at, setAside, bytesBilled, last);
  }

  public Published seeded(Map<String, String> topicIds) {
    return new Published(
        Phase.CATCHING_UP,
        changes,
        reducers,
        topicIds,
        tables,
        Instant.now(),
        setAside,
        bytesBilled,
        last);
  }

  public Published withTables(Map<String, String> identities) {
    return new Published(
        phase, changes, reducers, topics, identities, at, setAside, bytesBilled, last);
  }

  public Published movedTo(Offsets newChanges, List<Offsets> newReducers, long moreSetAside) {
    return new Published(
        phase,
        newChanges,
        List.copyOf(newReducers),
        topics,
        tables,
        Instant.now(),
        setAside + moreSetAside,
        bytesBilled,
        last);
  }

  public Published after(Commit commit) {
    return new Published(
        phase,
        changes,
        reducers,
        topics,
        tables,
        at,
        setAside,
        bytesBilled + commit.bytesBilled,
        commit);
  }
}
