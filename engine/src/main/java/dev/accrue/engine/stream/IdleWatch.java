package dev.accrue.engine.stream;

import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.worker.Idleness;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Watches Kafka for a reason to read the ledger: a new event, an instance that comes or goes, or
 * the topics of a generation that another process builds.
 */
final class IdleWatch {
  private final Topics topics;
  private final Membership membership;
  private final Idleness idleness;

  IdleWatch(Topics topics, Membership membership, Idleness idleness) {
    this.topics = topics;
    this.membership = membership;
    this.idleness = idleness;
  }

  /** Whether this look still stands, so that the next can be left out. */
  boolean stands(Supervisor.Look look) {
    LedgerState ledger = look.ledger();
    Map<String, Offsets> ends = new HashMap<>();
    Map<String, Optional<Topics.Topic>> found = new HashMap<>();
    ledger
        .sources()
        .forEach(
            (key, source) -> {
              Optional<Topics.Topic> topic = topics.describe(source.state().definition().topic());
              found.put(key, topic);
              topic.ifPresent(existing -> ends.put(key, topics.end(existing)));
            });
    CatchUp catchUp = new CatchUp(ends, (any, family) -> Optional.empty());
    boolean isDone = look.isSettled() && catchUp.isOver(ledger) && catchUp.hasNoProblem();
    String deployment = ledger.roster().deployment();
    idleness.observe(
        List.of(found, ends, membership.processes(), topics.namesStartingWith(deployment)),
        !isDone);
    return idleness.isIdle();
  }
}
