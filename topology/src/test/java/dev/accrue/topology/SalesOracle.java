package dev.accrue.topology;

import static java.util.Comparator.comparing;
import static java.util.Comparator.nullsFirst;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** The tables of {@link Sales#family}, computed the plain way from all events at once. */
public final class SalesOracle {
  private static final Comparator<String> BY_CODE_POINT =
      comparing(text -> text.codePoints().toArray(), Arrays::compare);

  /** An expected number, and how far off the actual one may be, relatively. */
  private record About(double value, double tolerance) {}

  private SalesOracle() {}

  public static void assertMatches(Tables tables, List<Sale> events) {
    List<Sale> counted = events.stream().filter(sale -> !sale.fails()).toList();
    assertTable(tables.rows(0), table(counted.stream(), s -> key(s.shop()), SalesOracle::byShop));
    Map<List<Object>, List<Object>> byDay =
        table(flagged(counted), s -> key(s.shop(), s.day()), SalesOracle::byDay);
    byDay.values().removeIf(values -> (Long) values.get(0) <= 0);
    assertTable(tables.rows(1), byDay);
    assertTable(
        tables.rows(2), table(counted.stream(), s -> key(s.shop(), odd(s)), SalesOracle::byOdd));
  }

  private static List<Object> byShop(List<Sale> sales) {
    List<BigDecimal> scores = present(sales, Sale::score).map(BigDecimal::new).toList();
    BigDecimal total = sum(scores.stream());
    Comparator<Sale> byName = comparing(Sale::name, nullsFirst(BY_CODE_POINT));
    return Arrays.asList(
        (long) sales.size(),
        present(sales, Sale::name).count(),
        sum(present(sales, Sale::amount).map(BigDecimal::valueOf)),
        sum(present(sales, Sale::price)),
        total == null ? null : new About(total.doubleValue(), 1e-12),
        total == null ? null : new About(squaredDeviations(scores, total), 1e-9),
        present(sales, Sale::name).min(BY_CODE_POINT).orElse(null),
        present(sales, SalesOracle::odd).max(Double::compare).orElse(null),
        sales.stream()
            .filter(sale -> sale.day() != null)
            .min(comparing(Sale::day).thenComparing(byName))
            .map(Sale::name)
            .orElse(null),
        sales.stream()
            .filter(sale -> sale.odd() != null)
            .max(comparing(SalesOracle::odd).thenComparing(byName))
            .map(Sale::name)
            .orElse(null),
        new About((double) present(sales, Sale::day).distinct().count(), 0.05),
        present(sales, Sale::name).distinct().count(),
        sum(
            flagged(sales)
                .filter(sale -> sale.price() != null)
                .map(sale -> key(sale.day(), sale.price()))
                .distinct()
                .map(pair -> (BigDecimal) pair.get(1))));
  }

  private static List<Object> byDay(List<Sale> sales) {
    return List.of(present(sales, Sale::divisor).mapToLong(divisor -> 12 / divisor).sum());
  }

  private static List<Object> byOdd(List<Sale> sales) {
    return List.of(
        Stream.concat(flagged(sales).map(Sale::amount), sales.stream().map(Sale::divisor))
            .distinct()
            .count());
  }

  private static double squaredDeviations(List<BigDecimal> values, BigDecimal total) {
    BigDecimal mean = total.divide(BigDecimal.valueOf(values.size()), new MathContext(60));
    return sum(values.stream().map(value -> value.subtract(mean).pow(2))).doubleValue();
  }

  private static Double odd(Sale sale) {
    return sale.odd() != null && sale.odd() == 0 ? Double.valueOf(0) : sale.odd();
  }

  private static Stream<Sale> flagged(List<Sale> sales) {
    return sales.stream().filter(sale -> Boolean.TRUE.equals(sale.flag()));
  }

  private static <T> Stream<T> present(List<Sale> sales, Function<Sale, T> field) {
    return sales.stream().map(field).filter(Objects::nonNull);
  }

  private static BigDecimal sum(Stream<BigDecimal> values) {
    return values.reduce(BigDecimal::add).orElse(null);
  }

  private static List<Object> key(Object... values) {
    return Arrays.asList(values);
  }

  private static Map<List<Object>, List<Object>> table(
      Stream<Sale> sales,
      Function<Sale, List<Object>> key,
      Function<List<Sale>, List<Object>> row) {
    Map<List<Object>, List<Object>> table = new HashMap<>();
    sales.collect(groupingBy(key)).forEach((group, its) -> table.put(group, row.apply(its)));
    return table;
  }

  private static void assertTable(
      Map<List<Object>, List<Object>> actual, Map<List<Object>, List<Object>> expected) {
    assertThat(actual.keySet()).isEqualTo(expected.keySet());
    expected.forEach(
        (key, values) -> {
          for (int column = 0; column < values.size(); column++) {
            Object found = actual.get(key).get(column);
            if (values.get(column) instanceof About about) {
              assertThat(((Number) found).doubleValue())
                  .as("value %d of %s", column, key)
                  .isCloseTo(about.value, within(Math.abs(about.value) * about.tolerance));
            } else {
              assertThat(found instanceof Double number ? (Object) (number + 0.0) : found)
                  .as("value %d of %s", column, key)
                  .isEqualTo(values.get(column));
            }
          }
        });
  }
}
