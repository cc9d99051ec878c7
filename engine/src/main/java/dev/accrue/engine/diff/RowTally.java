package dev.accrue.engine.diff;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import dev.accrue.compiler.diagnostic.Excerpt;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Counts the rows that only one of two tables has. They come sorted by key, and none is kept. */
final class RowTally {
  private static final double FLOAT_TOLERANCE = 1e-9;

  private enum Sort {
    ADDED,
    REMOVED,
    CHANGED
  }

  private final List<String> names;
  private final int keys;
  private final int mostSamples;
  private final Multiset<Sort> sampled = EnumMultiset.create(Sort.class);
  private final Map<Sort, Long> counts = new EnumMap<>(Sort.class);
  private final Map<String, Long> byColumn = new LinkedHashMap<>();
  private final List<ModelDiff.Sample> samples = new ArrayList<>();
  private List<@Nullable Object> waiting = List.of();

  /** How much more often the new table has the waiting row. */
  private long surplus;

  /** The first {@code keys} columns are the key. */
  RowTally(List<String> names, int keys, int mostSamples) {
    this.names = names;
    this.keys = keys;
    this.mostSamples = mostSamples;
  }

  /** Takes a row's surplus, and then its values. */
  void add(List<@Nullable Object> counted) {
    long more = (Long) Objects.requireNonNull(counted.get(0));
    List<@Nullable Object> row = counted.subList(1, counted.size());
    if (Long.signum(more) * Long.signum(surplus) < 0) {
      List<Integer> differing =
          IntStream.range(0, names.size())
              .boxed()
              .filter(i -> !isSame(waiting.get(i), row.get(i)))
              .toList();
      if (differing.isEmpty() || (keys > 0 && differing.get(0) >= keys)) {
        long pairs = Math.min(Math.abs(more), Math.abs(surplus));
        if (!differing.isEmpty()) {
          count(Sort.CHANGED, pairs, more > 0 ? waiting : row, more > 0 ? row : waiting);
          differing.forEach(i -> byColumn.merge(names.get(i), pairs, Long::sum));
        }
        waiting = Math.abs(more) > pairs ? row : waiting;
        surplus += more;
        return;
      }
    }
    countWaiting();
    waiting = row;
    surplus = more;
  }

  ModelDiff.Differences finish(ModelDiff.Columns columns, long rowsBefore, long rowsAfter) {
    countWaiting();
    return new ModelDiff.Differences(
        columns,
        names.subList(0, keys),
        rowsBefore,
        rowsAfter,
        counts.getOrDefault(Sort.ADDED, 0L),
        counts.getOrDefault(Sort.REMOVED, 0L),
        counts.getOrDefault(Sort.CHANGED, 0L),
        byColumn,
        samples);
  }

  private void countWaiting() {
    if (surplus > 0) {
      count(Sort.ADDED, surplus, null, waiting);
    } else if (surplus < 0) {
      count(Sort.REMOVED, -surplus, waiting, null);
    }
  }

  private void count(
      Sort sort,
      long rows,
      @Nullable List<@Nullable Object> before,
      @Nullable List<@Nullable Object> after) {
    counts.merge(sort, rows, Long::sum);
    if (sampled.count(sort) < mostSamples) {
      sampled.add(sort);
      samples.add(
          new ModelDiff.Sample(
              before == null ? null : text(before), after == null ? null : text(after)));
    }
  }

  /** A sum of floats depends on the order in which the warehouse met them. */
  private static boolean isSame(@Nullable Object a, @Nullable Object b) {
    if (a instanceof Double x
        && b instanceof Double y
        && Double.isFinite(x)
        && Double.isFinite(y)) {
      return Math.abs(x - y) <= FLOAT_TOLERANCE * Math.max(Math.abs(x), Math.abs(y));
    }
    return (a instanceof BigDecimal x && b instanceof BigDecimal y)
        ? x.compareTo(y) == 0
        : Objects.deepEquals(a, b);
  }

  private Map<String, @Nullable String> text(List<@Nullable Object> row) {
    Map<String, @Nullable String> text = new LinkedHashMap<>();
    for (Object value : row) {
      text.put(
          names.get(text.size()),
          value == null
              ? null
              : Excerpt.line(
                  value instanceof byte[] bytes
                      ? HexFormat.of().formatHex(bytes)
                      : value instanceof BigDecimal number
                          ? number.toPlainString()
                          : value.toString()));
    }
    return text;
  }
}
