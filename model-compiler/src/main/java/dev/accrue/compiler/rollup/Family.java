package dev.accrue.compiler.rollup;

import dev.accrue.compiler.type.Column;
import java.util.List;

/**
 * Rollups of one source that share a shuffle and a store, and are published together.
 *
 * <p>A family is plain data with no place in a file: it is stored as a generation's plan, and two
 * that are equal keep the same state.
 *
 * @param source the streamed source's name
 * @param inputs the source's columns that are read; a feed's column references are positions here
 * @param shuffleKeys how many leading keys, of the same types, all groupings have in common
 */
public record Family(
    String source,
    List<Column> inputs,
    int shuffleKeys,
    List<Grouping> groupings,
    List<Rollup> rollups) {
  public Family {
    inputs = List.copyOf(inputs);
    groupings = List.copyOf(groupings);
    rollups = List.copyOf(rollups);
  }

  public List<String> models() {
    return rollups.stream().map(Rollup::model).toList();
  }
}
