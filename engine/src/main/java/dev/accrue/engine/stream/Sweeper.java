package dev.accrue.engine.stream;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.engine.backfill.Claim;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.topology.stream.GenerationTopics;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Removes the topics, shadows and ledger entries of generations that nothing needs any more. */
final class Sweeper {
  /** Time for other instances to stop a generation, which would else make its topics again. */
  private static final Duration GRACE = Duration.ofSeconds(15);

  private final Workspace workspace;
  private final Control control;
  private final Topics topics;
  private final Berth berth;
  private final Map<String, Instant> retiredSince = new HashMap<>();

  Sweeper(Workspace workspace, Control control, Topics topics, Berth berth) {
    this.workspace = workspace;
    this.control = control;
    this.topics = topics;
    this.berth = berth;
  }

  /** This instance must have stopped the generations that are retired here. */
  void sweep(Roster roster, List<Standing> all) {
    for (int position = 0; position < all.size(); position++) {
      Standing standing = all.get(position);
      Generation generation = standing.generation();
      if (standing.phase() == Phase.SEEDING && !Claim.isAlive(standing) && !workspace.exclusive()) {
        control.abandon(generation);
      }
      if (standing.phase() != Phase.RETIRED) {
        continue;
      }
      Instant since = retiredSince.computeIfAbsent(generation.id(), id -> Instant.now());
      boolean stopped =
          workspace.exclusive()
              || since.plus(GRACE).isBefore(Instant.now())
              || !Election.hasOthers(topics, roster, berth.instanceId());
      if (stopped && !standsBehindATable(standing, all.subList(position + 1, all.size()))) {
        remove(generation);
      }
    }
  }

  /** Until a successor serves, a table's offsets and set-aside events are still the old ones. */
  private boolean standsBehindATable(Standing retired, List<Standing> newer) {
    Generation old = retired.generation();
    Stream<Family> wanted =
        Stream.concat(
            workspace.compiled().families().stream(),
            newer.stream()
                .filter(other -> other.phase() != Phase.RETIRED)
                .map(other -> other.generation().family()));
    return !retired.published().tables().isEmpty()
        && wanted
            .filter(old::sharesATableWith)
            .anyMatch(
                family ->
                    newer.stream()
                        .noneMatch(
                            other ->
                                !other.published().tables().isEmpty()
                                    && other.generation().sharesATableWith(family)));
  }

  private void remove(Generation generation) {
    GenerationTopics.delete(
        topics.admin(),
        generation.settings(topics.properties(), berth.stores(), berth.instanceId()));
    generation
        .family()
        .rollups()
        .forEach(rollup -> workspace.warehouse().drop(generation.shadow(rollup).name()));
    workspace
        .warehouse()
        .execute(
            "delete from "
                + DeadLetters.sql(workspace)
                + " where "
                + DeadLetters.where(workspace, "generation", generation.id()));
    control.forget(generation);
    retiredSince.remove(generation.id());
  }
}
