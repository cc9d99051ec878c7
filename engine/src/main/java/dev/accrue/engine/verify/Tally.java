package dev.accrue.engine.verify;

import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Column;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads unmatched rows in key order, and counts the keys that differ by more than they may. */
final class Tally {
  private static final int MOST_EXAMPLES = 100;

  private final String model;
  private final Comparison comparison;
  private final int firstValue;
  private final List<List<@Nullable Object>> rowsOfKey = new ArrayList<>();
  private final List<Verdict.Difference> examples = new ArrayList<>();
  private long differing;
  private long inFlight;
  private long tied;

  Tally(String model, Comparison comparison) {
    this.model = model;
    this.comparison = comparison;
    firstValue = 1 + comparison.keys().size();
  }

  /** Takes a row of {@link Comparison#byKey}. */
  void add(List<@Nullable Object> row) {
    if (!rowsOfKey.isEmpty()
        && !IntStream.range(1, firstValue)
            .allMatch(key -> agree(rowsOfKey.get(0).get(key), row.get(key), 0))) {
      judgeKey();
    }
    rowsOfKey.add(row);
  }

  Verdict finish() {
    if (!rowsOfKey.isEmpty()) {
      judgeKey();
    }
    return new Verdict(model, null, differing, inFlight, tied, examples);
  }

  private void judgeKey() {
    boolean isTied = rowsOfKey.removeIf(row -> row.get(0) == null);
    if (rowsOfKey.stream().anyMatch(row -> surplus(row) == 0)) {
      inFlight++;
    } else if (isTied) {
      tied += isWithinTolerance() ? 0 : 1;
    } else if (!isWithinTolerance() && ++differing <= MOST_EXAMPLES) {
      examples.add(
          new Verdict.Difference(
              text(rowsOfKey.get(0), comparison.keys(), 1), shown(1), shown(-1)));
    }
    rowsOfKey.clear();
  }

  /** Both sides are sorted by value, so rows that differ only by rounding pair up. */
  private boolean isWithinTolerance() {
    List<List<@Nullable Object>> table = side(1);
    List<List<@Nullable Object>> expected = side(-1);
    List<Column> values = comparison.values();
    return table.size() == expected.size()
        && IntStream.range(0, table.size())
            .allMatch(
                row ->
                    IntStream.range(0, values.size())
                        .allMatch(
                            value ->
                                agree(
                                    table.get(row).get(firstValue + value),
                                    expected.get(row).get(firstValue + value),
                                    comparison.tolerance(values.get(value)))));
  }

  private static boolean agree(@Nullable Object a, @Nullable Object b, double tolerance) {
    if (Objects.deepEquals(a, b)) {
      return true;
    }
    if (tolerance == 0 && !(a instanceof Double)) {
      return a instanceof BigDecimal x && b instanceof BigDecimal y && x.compareTo(y) == 0;
    }
    // Terms that cancel leave only rounding errors, so near zero the tolerance is absolute.
    return a instanceof Number x
        && b instanceof Number y
        && Math.abs(x.doubleValue() - y.doubleValue())
            <= tolerance
                * Math.max(1, Math.min(Math.abs(x.doubleValue()), Math.abs(y.doubleValue())));
  }

  private static long surplus(List<@Nullable Object> row) {
    return ((Number) Objects.requireNonNull(row.get(0))).longValue();
  }

  /** The key's rows that only the table (1) or only the SELECT (-1) has, repeats included. */
  private List<List<@Nullable Object>> side(int sign) {
    return rowsOfKey.stream()
        .flatMap(row -> Stream.generate(() -> row).limit(Math.max(0, sign * surplus(row))))
        .toList();
  }

  private List<Map<String, @Nullable String>> shown(int sign) {
    return side(sign).stream()
        .limit(MOST_EXAMPLES)
        .map(row -> text(row, comparison.values(), firstValue))
        .toList();
  }

  private static Map<String, @Nullable String> text(
      List<@Nullable Object> row, List<Column> columns, int first) {
    Map<String, @Nullable String> text = new LinkedHashMap<>();
    for (int column = 0; column < columns.size(); column++) {
      Object value = row.get(first + column);
      text.put(
          columns.get(column).name(),
          value == null
              ? null
              : value instanceof String || value instanceof Number
                  ? value.toString()
                  : ValueText.format(columns.get(column).type(), value));
    }
    return text;
  }
}
