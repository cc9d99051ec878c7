package dev.accrue.engine.generation;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;

/** For each partition of a topic, the offset of the next record. One that isn't named is at 0. */
public record Offsets(@JsonValue Map<Integer, Long> byPartition) {
  public static final Offsets NONE = new Offsets(Map.of());

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Offsets {
    byPartition = Collections.unmodifiableMap(new TreeMap<>(byPartition));
  }

  public static Offsets lowest(List<Offsets> all) {
    return all.stream().reduce(Offsets::min).orElseThrow();
  }

  public long get(int partition) {
    return byPartition.getOrDefault(partition, 0L);
  }

  public Offsets advance(int partition, long offset) {
    return max(new Offsets(Map.of(partition, offset)));
  }

  public boolean reached(Offsets goal) {
    return distanceTo(goal) == 0;
  }

  /** Offsets have gaps, so this is at least the number of records still to come. */
  public long distanceTo(Offsets goal) {
    return goal.byPartition.keySet().stream()
        .mapToLong(p -> Math.max(0, goal.get(p) - get(p)))
        .sum();
  }

  public Offsets max(Offsets other) {
    return combine(other, Math::max);
  }

  public Offsets min(Offsets other) {
    return combine(other, Math::min);
  }

  private Offsets combine(Offsets other, LongBinaryOperator pick) {
    Map<Integer, Long> combined = new HashMap<>(byPartition);
    combined.putAll(other.byPartition);
    combined.replaceAll(
        (partition, unused) -> pick.applyAsLong(get(partition), other.get(partition)));
    return new Offsets(combined);
  }

  @Override
  public String toString() {
    return byPartition.toString();
  }
}
