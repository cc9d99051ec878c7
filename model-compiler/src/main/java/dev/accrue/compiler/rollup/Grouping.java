package dev.accrue.compiler.rollup;

import dev.accrue.compiler.type.SqlType;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One GROUP BY that the stream keeps. A group exists once any feed has let an event into it. */
public record Grouping(List<SqlType> keys, List<Accumulator> accumulators, List<Feed> feeds) {
  public Grouping {
    keys = List.copyOf(keys);
    accumulators = List.copyOf(accumulators);
    feeds = List.copyOf(feeds);
  }

  /** The types of a group's row: its keys, and then each accumulator's results. */
  public List<SqlType> columns() {
    return Stream.concat(
            keys.stream(), accumulators.stream().flatMap(each -> each.results().stream()))
        .toList();
  }

  /** The accumulator that gives a column of a group's row, unless that is a key. */
  public Optional<Accumulator> accumulatorOf(int column) {
    return accumulators.stream()
        .flatMap(each -> each.results().stream().map(result -> each))
        .skip(Math.max(0, column - keys.size()))
        .findFirst()
        .filter(found -> column >= keys.size());
  }

  /** Whether each group's row is just one of the rows that came in. */
  public boolean isPick() {
    return accumulators.size() == 1 && accumulators.get(0).kind() == Accumulator.Kind.PICK;
  }
}
