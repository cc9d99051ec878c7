package dev.accrue.engine.lifecycle;

import com.google.common.base.Ticker;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.SourceState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * A warehouse and a Kafka cluster in memory, with one source of one partition. A table is just the
 * number of events that were added to it, so whatever counts twice or not at all shows.
 */
final class World {
  static final int SESSION_TIMEOUT = 60;

  /** The rows of a table or a shadow. */
  static final class Rows {
    final String fingerprint;
    long events;

    /** What a hold has kept back. */
    long waiting;

    Rows(String fingerprint, long events) {
      this.fingerprint = fingerprint;
      this.events = events;
    }
  }

  final Random random;
  final Ticker clock =
      new Ticker() {
        @Override
        public long read() {
          return TimeUnit.SECONDS.toNanos(now);
        }
      };
  long now;
  int ids;

  Roster roster =
      Roster.NONE.ownedBy(new Roster.Owner("database", "target", Set.of(), ""), "deployment");
  SourceState source;
  Landed landed = Landed.startingAt("topic", at(0));
  final Map<String, Generation> plans = new HashMap<>();
  final Map<String, Published> published = new HashMap<>();
  long jobsEpoch;
  String jobs = "";

  /** By task and epoch, who has written. */
  final Map<String, String> writers = new HashMap<>();

  boolean hasHelped;

  long topicEnd;
  long rawRows;
  final Map<TableName, Rows> tables = new HashMap<>();
  final Map<TableName, Rows> shadows = new HashMap<>();
  private final Map<TableName, Long> seenByReaders = new HashMap<>();

  /** For each generation that has topics, how far its folds have come. */
  final Map<String, Long> folded = new HashMap<>();

  final Set<String> damaged = new HashSet<>();

  /** When each member of the deployment's group was last heard of, in the order of joining. */
  final Map<String, Long> members = new LinkedHashMap<>();

  World(long seed, StreamedSource definition) {
    random = new Random(seed);
    source = SourceState.of(definition);
  }

  static Offsets at(long offset) {
    return new Offsets(Map.of(0, offset));
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  void tick() {
    now++;
    members.values().removeIf(heard -> now - heard > SESSION_TIMEOUT);
  }

  boolean isElected(String process) {
    return !members.isEmpty() && members.keySet().iterator().next().equals(process);
  }

  /** As the ledger's compare-and-set loop does. */
  Published update(Generation generation, UnaryOperator<Published> change) {
    Published next = change.apply(entry(generation));
    published.put(generation.id(), next);
    return next;
  }

  Published entry(Generation generation) {
    Published found = published.get(generation.id());
    if (found == null) {
      throw OvertakenException.byNewerLeader();
    }
    return found;
  }

  Map<String, LedgerState.Source> sources() {
    return Map.of(roster.sources().get(0), new LedgerState.Source(source, landed));
  }

  Optional<GenerationState> state(String id) {
    return Optional.ofNullable(published.get(id))
        .map(entry -> new GenerationState(plans.get(id), entry));
  }

  LedgerState ledger() {
    return new LedgerState(
        roster,
        sources(),
        roster.generations().stream().flatMap(id -> state(id).stream()).toList());
  }

  /** A job's write, which makes the table no rollup's. */
  void overwrite(TableName table) {
    tables.remove(table);
    seenByReaders.remove(table);
  }

  /**
   * Each table holds the events up to the offsets recorded with it, in one generation's meaning,
   * and never fewer than a reader has seen. It goes by the entries alone, not by the lifecycle's
   * reading of them.
   */
  void checkThePromise() {
    check(rawRows == landed.position().get(0), "the raw table differs from its offsets");
    Set<TableName> written = new HashSet<>();
    for (String id : roster.generations()) {
      Published entry = published.get(id);
      Generation generation = plans.get(id);
      if (entry.phase() == Phase.BACKFILLING || entry.phase() == Phase.RETIRED) {
        continue;
      }
      check(folded.containsKey(id), "a generation has lost its topics");
      boolean hasSwapped = entry.phase() != Phase.CATCHING_UP && entry.phase() != Phase.SWAPPING;
      int position = 0;
      for (int family = 0; family < generation.families().size(); family++) {
        PlannedFamily planned = generation.families().get(family);
        for (Rollup rollup : planned.family().rollups()) {
          Published.Hold hold = entry.held().get(position++);
          if (hasSwapped && !entry.released().containsKey(family)) {
            TableName name = rollup.table().name();
            Rows rows = tables.get(name);
            check(written.add(name), "two generations write one table");
            check(
                rows != null && rows.fingerprint.equals(planned.fingerprint()),
                "a table has another's rows");
            check(
                rows.events == (hold == null ? entry.reducers() : hold.reducers()).get(0).get(0),
                "a table differs from its offsets");
            check(rows.events >= seenByReaders.getOrDefault(name, 0L), "a total has fallen");
            seenByReaders.put(name, rows.events);
          }
        }
      }
    }
  }

  @Override
  public String toString() {
    return roster.generations().stream()
        .map(
            id ->
                "%s of %s by %s: %s"
                    .formatted(
                        id,
                        plans.get(id).families().stream().map(PlannedFamily::models).toList(),
                        plans.get(id).builder(),
                        published.get(id)))
        .collect(
            Collectors.joining(
                "\n", "topic at " + topicEnd + ", members " + members.keySet() + "\n", ""));
  }

  static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
