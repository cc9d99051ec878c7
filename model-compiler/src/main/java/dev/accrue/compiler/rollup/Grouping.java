package dev.accrue.compiler.rollup;

import dev.accrue.compiler.type.SqlType;
import java.util.List;

/** One GROUP BY that the stream keeps. A group exists once any feed has let an event into it. */
public record Grouping(List<SqlType> keys, List<Accumulator> accumulators, List<Feed> feeds) {
  public Grouping {
    keys = List.copyOf(keys);
    accumulators = List.copyOf(accumulators);
    feeds = List.copyOf(feeds);
  }
}
