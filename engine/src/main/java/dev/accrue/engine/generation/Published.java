package dev.accrue.engine.generation;

import com.google.common.collect.Maps;
import dev.accrue.compiler.type.UpdateJob;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How far a generation has come. It changes in the same transaction as its tables do. A transition
 * from the wrong phase is refused with an {@link OvertakenException}.
 *
 * @param epoch that of the last leader to fence it; no earlier leader may publish
 * @param changes where the publisher reads on in the changes topic
 * @param reducers for each reducer, the source offsets up to which its keys are in the tables
 * @param beyond how far events have reached a table before all their effects have
 * @param topics the ids of the generation's own topics, by name, to tell if one was made again
 * @param tables the identities of its tables, by model, to tell if someone replaced one
 * @param released by position, the families whose tables it no longer writes
 * @param held by position, the rollups whose tables stay behind the others
 * @param loss what a broken generation has lost
 * @param refusals by position, why a family can't be built, or built again
 * @param missingRows how many rows the raw table had lost when the generation was made from it
 * @param at when its offsets last moved
 * @param setAside by position, how many events each family has set aside
 * @param last the latest commit whose cost has been recorded, but for those that only move offsets
 */
public record Published(
    Phase phase,
    long epoch,
    Offsets changes,
    List<Offsets> reducers,
    Offsets beyond,
    CatchUp catchUp,
    Map<String, String> topics,
    Map<String, String> tables,
    Map<Integer, Release> released,
    Map<Integer, Hold> held,
    @Nullable String loss,
    Map<Integer, Trouble> refusals,
    long missingRows,
    Instant at,
    Map<Integer, Long> setAside,
    long bytesBilled,
    @Nullable Commit last) {

  /**
   * What stands between a new generation and its swap.
   *
   * @param goal the offsets that it is to read next
   * @param rounds how often the goal has been moved, since the old tables had moved on
   */
  public record CatchUp(Offsets goal, int rounds, boolean historyIsChecked) {}

  /**
   * Where a family stood when its generation gave it up.
   *
   * @param cleanedUp whether its shadows and set-aside events have been deleted
   */
  public record Release(
      Phase phase, List<Offsets> reducers, Offsets highest, Instant at, boolean cleanedUp) {}

  /**
   * Where a rollup's table stands while its newer rows wait in another.
   *
   * @param reason null once every row can be computed again, and the table is about to follow
   */
  public record Hold(
      @Nullable String reason, List<Offsets> reducers, Offsets highest, Instant at) {}

  /**
   * What one transaction did. {@code jobs} names, by model, the job that updated each changed
   * table, and {@code changes} how many rows were staged for it.
   */
  public record Commit(
      Map<String, UpdateJob> jobs,
      Map<String, Long> changes,
      long rows,
      long bytesBilled,
      long millis) {
    public Commit {
      changes = Objects.requireNonNullElse(changes, Map.of());
    }
  }

  public Published {
    // BigQuery refuses a time with more digits, and the freshness view reads this one.
    at = at.truncatedTo(ChronoUnit.MICROS);
  }

  /** A generation that is to be backfilled up to the cut. */
  public static Published backfilling(int reducers, Offsets cut, Instant now) {
    return new Published(
        Phase.BACKFILLING,
        0,
        Offsets.NONE,
        Collections.nCopies(reducers, cut),
        Offsets.NONE,
        new CatchUp(Offsets.NONE, 0, false),
        Map.of(),
        Map.of(),
        Map.of(),
        Map.of(),
        null,
        Map.of(),
        0,
        now,
        Map.of(),
        0,
        null);
  }

  /** Every event before these offsets is in the tables that aren't held. */
  public Offsets lowest() {
    return Offsets.lowest(reducers);
  }

  /** No event from these offsets on is in the tables. */
  public Offsets highest() {
    return reducers.stream().reduce(beyond, Offsets::max);
  }

  /** Shuts out the publishers of all earlier leaders. */
  public Published fenced(long leader) {
    if (epoch > leader) {
      throw OvertakenException.byNewerLeader();
    }
    return with(next -> next.epoch = leader);
  }

  public Published backfilled(Map<String, String> topicIds, long rowsMissing) {
    return become(Phase.CATCHING_UP)
        .with(
            next -> {
              next.topics = topicIds;
              next.missingRows = rowsMissing;
            });
  }

  /** With one more round of catching up to do. */
  public Published aimedAt(Offsets goal) {
    CatchUp further =
        new CatchUp(catchUp.goal.max(goal), catchUp.rounds + 1, catchUp.historyIsChecked);
    return require(Phase.CATCHING_UP).with(next -> next.catchUp = further);
  }

  public Published withHistoryChecked() {
    return require(Phase.CATCHING_UP)
        .with(next -> next.catchUp = new CatchUp(catchUp.goal, catchUp.rounds, true));
  }

  public Published swapping() {
    return become(Phase.SWAPPING);
  }

  public Published swapped() {
    return become(Phase.FINISHING);
  }

  public Published serving(Map<String, String> identities) {
    return become(Phase.SERVING).with(next -> next.tables = identities);
  }

  /** Broken if it serves; one that is still catching up is simply given up. */
  public Published afterLosing(String what, int families) {
    return phase == Phase.CATCHING_UP
        ? abandoned(families)
        : become(Phase.BROKEN).with(next -> next.loss = new Trouble(what, null).reason());
  }

  /** Retired before it has touched the tables. */
  public Published abandoned(int families) {
    Published next = require(phase == Phase.CATCHING_UP ? phase : Phase.BACKFILLING);
    for (int family = 0; family < families; family++) {
      next = next.releasing(family, families);
    }
    return next;
  }

  /** Gives up one of its families for good, and retires with the last. */
  public Published releasing(int family, int families) {
    if (released.containsKey(family)) {
      return this;
    }
    Published fewer =
        with(
            next ->
                next.released =
                    put(released, family, new Release(phase, reducers, highest(), at, false)));
    return fewer.released.size() == families ? fewer.become(Phase.RETIRED) : fewer;
  }

  public Published cleanedUp(int family) {
    Release was = Objects.requireNonNull(released.get(family));
    return with(
        next ->
            next.released =
                put(
                    released,
                    family,
                    new Release(was.phase, was.reducers, was.highest, was.at, true)));
  }

  public Published withRefusal(int family, Trouble why) {
    return with(next -> next.refusals = put(refusals, family, why));
  }

  /** Holds a rollup's table where it stands now, or gives a hold another reason. */
  public Published holding(int rollup, @Nullable String reason) {
    Hold was = held.getOrDefault(rollup, new Hold(null, reducers, highest(), at));
    return with(
        next -> next.held = put(held, rollup, new Hold(reason, was.reducers, was.highest, was.at)));
  }

  public Published withoutHold(int rollup) {
    return with(next -> next.held = Map.copyOf(Maps.filterKeys(held, other -> other != rollup)));
  }

  public Published movedTo(
      Offsets newChanges, List<Offsets> newReducers, Offsets furthest, Instant now) {
    return require(phase == Phase.CATCHING_UP ? phase : Phase.SERVING)
        .with(
            next -> {
              next.changes = newChanges;
              next.reducers = List.copyOf(newReducers);
              next.beyond = beyond.max(furthest);
              next.at = now;
            });
  }

  public Published withSetAside(int family, long more) {
    return with(
        next -> next.setAside = put(setAside, family, setAside.getOrDefault(family, 0L) + more));
  }

  public Published after(Commit commit) {
    return with(
        next -> {
          next.bytesBilled += commit.bytesBilled;
          next.last = commit.jobs.isEmpty() && last != null ? last : commit;
        });
  }

  /** Itself, if it is in this phase. */
  public Published require(Phase expected) {
    if (phase != expected) {
      throw OvertakenException.inPhase(phase, expected);
    }
    return this;
  }

  private Published become(Phase later) {
    if (!phase.canBecome(later)) {
      throw OvertakenException.inPhase(phase, later);
    }
    return with(next -> next.phase = later);
  }

  private static <V> Map<Integer, V> put(Map<Integer, V> map, int key, V value) {
    Map<Integer, V> changed = new TreeMap<>(map);
    changed.put(key, value);
    return Collections.unmodifiableMap(changed);
  }

  private Published with(Consumer<Builder> change) {
    Builder next = new Builder();
    change.accept(next);
    return new Published(
        next.phase,
        next.epoch,
        next.changes,
        next.reducers,
        next.beyond,
        next.catchUp,
        next.topics,
        next.tables,
        next.released,
        next.held,
        next.loss,
        next.refusals,
        next.missingRows,
        next.at,
        next.setAside,
        next.bytesBilled,
        next.last);
  }

  private final class Builder {
    Phase phase = phase();
    long epoch = epoch();
    Offsets changes = changes();
    List<Offsets> reducers = reducers();
    Offsets beyond = beyond();
    CatchUp catchUp = catchUp();
    Map<String, String> topics = topics();
    Map<String, String> tables = tables();
    Map<Integer, Release> released = released();
    Map<Integer, Hold> held = held();
    @Nullable String loss = loss();
    Map<Integer, Trouble> refusals = refusals();
    long missingRows = missingRows();
    Instant at = at();
    Map<Integer, Long> setAside = setAside();
    long bytesBilled = bytesBilled();
    @Nullable Commit last = last();
  }
}
