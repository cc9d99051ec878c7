package dev.accrue.engine.land;

import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.UnknownSchemas;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Settles in the ledger which events are dead letters for their schema id, since the registry may
 * learn an id after the fold has asked and before the lander does. The first answer stands: an id
 * is unknown up to where the topic ended when the registry last said so, and known from there on.
 */
final class SchemaVerdicts implements UnknownSchemas {
  /** A registry hands out ids in rising order, so the highest are the last that it could learn. */
  private static final int MOST_UNKNOWN = 200;

  private static final Comparator<String> RISING =
      Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder());

  /**
   * Events with the id are dead letters before these offsets, and after them unless it is known.
   */
  record Verdict(Offsets unknownBefore, boolean known) {}

  record Stored(String topicId, Map<String, Verdict> byId) {}

  private static final Verdict UNASKED = new Verdict(Offsets.NONE, false);

  private final TypedEntry<Stored> entry;
  private final Supplier<Topics.Topic> topic;
  private final Function<Topics.Topic, Offsets> end;
  private Map<String, Verdict> settled = Map.of();

  SchemaVerdicts(
      TypedEntry<Stored> entry, Supplier<Topics.Topic> topic, Function<Topics.Topic, Offsets> end) {
    this.entry = entry;
    this.topic = topic;
    this.end = end;
  }

  @Override
  public boolean isDeadLetter(
      String id, BooleanSupplier registryKnowsIt, int partition, long offset) {
    Verdict verdict = settled.getOrDefault(id, UNASKED);
    if (!verdict.known() && offset >= verdict.unknownBefore().get(partition)) {
      verdict = settle(id, registryKnowsIt);
    }
    return !verdict.known() || offset < verdict.unknownBefore().get(partition);
  }

  private Verdict settle(String id, BooleanSupplier registryKnowsIt) {
    Topics.Topic now = topic.get();
    // Taken before the registry is asked: a producer registers its schema before it uses the id.
    Offsets before = end.apply(now);
    boolean known = registryKnowsIt.getAsBoolean();
    Stored none = new Stored(now.id(), Map.of());
    if (entry.read().isEmpty()) {
      entry.create(none);
    }
    settled =
        entry
            .update(
                stored ->
                    with(stored.topicId().equals(now.id()) ? stored : none, id, known, before))
            .value()
            .byId();
    return settled.getOrDefault(id, UNASKED);
  }

  private static Stored with(Stored stored, String id, boolean known, Offsets before) {
    Verdict was = stored.byId().getOrDefault(id, UNASKED);
    if (was.known()) {
      return stored;
    }
    Map<String, Verdict> byId = new TreeMap<>(stored.byId());
    byId.put(id, new Verdict(known ? was.unknownBefore() : was.unknownBefore().max(before), known));
    byId.keySet().stream()
        .filter(other -> !byId.getOrDefault(other, UNASKED).known())
        .sorted(RISING)
        .skip(MOST_UNKNOWN)
        .toList()
        .forEach(byId::remove);
    return new Stored(stored.topicId(), byId);
  }
}
