package dev.accrue.engine.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** Compares rows in any order. Whole numbers and short decimals are exact; the rest nearly so. */
final class Bags {
  private static final int EXACT_SCALE = 4;

  private Bags() {}

  static void assertSame(String what, List<List<Object>> actual, List<List<Object>> expected) {
    List<List<Object>> missing = new ArrayList<>(expected);
    List<List<Object>> surplus = new ArrayList<>();
    for (List<Object> row : actual) {
      IntStream.range(0, missing.size())
          .filter(i -> same(row, missing.get(i)))
          .findFirst()
          .ifPresentOrElse(missing::remove, () -> surplus.add(row));
    }
    assertThat(surplus.size() + missing.size())
        .as("%s%nlacks %s%nand has too many: %s", what, missing, surplus)
        .isZero();
  }

  private static boolean same(List<Object> row, List<Object> other) {
    return row.size() == other.size()
        && IntStream.range(0, row.size()).allMatch(i -> sameValue(row.get(i), other.get(i)));
  }

  private static boolean sameValue(Object value, Object other) {
    if (value instanceof Number one && other instanceof Number two) {
      double size = Math.max(1e3, Math.abs(one.doubleValue()));
      return (isExact(one) && isExact(two))
          ? new BigDecimal(one.toString()).compareTo(new BigDecimal(two.toString())) == 0
          : Math.abs(one.doubleValue() - two.doubleValue()) <= 1e-9 * size;
    }
    return Objects.equals(inUtc(value), inUtc(other));
  }

  private static boolean isExact(Number number) {
    return !(number instanceof Double) && new BigDecimal(number.toString()).scale() <= EXACT_SCALE;
  }

  private static Object inUtc(Object value) {
    return value instanceof Instant moment
        ? LocalDateTime.ofInstant(moment, ZoneOffset.UTC)
        : value;
  }
}
