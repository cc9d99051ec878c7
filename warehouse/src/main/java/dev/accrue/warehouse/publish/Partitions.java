package dev.accrue.warehouse.publish;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.Vector;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Some partitions of a table, written as literals because a warehouse prunes by nothing else. */
public final class Partitions {
  private static final long MICROS_PER_HOUR = 3600 * Micros.PER_SECOND;

  /** Both ends count, in the unit in which a vector holds the column. */
  private record Span(long first, long last) {}

  private final Column column;
  private final Layout.Partitioning partitioning;
  private final TreeMap<Long, Span> spans = new TreeMap<>();
  private final long[] seen = new long[4096];
  private boolean hasNull;

  private Partitions(Column column, Layout.Partitioning partitioning) {
    this.column = column;
    this.partitioning = partitioning;
    Arrays.fill(seen, Long.MIN_VALUE);
  }

  /** None yet of the table's partitions; empty if it isn't partitioned by one of its columns. */
  public static Optional<Partitions> of(TableSpec table) {
    Layout.Partitioning partitioning = table.layout().partitioning();
    if (partitioning == null) {
      return Optional.empty();
    }
    return table.columns().stream()
        .filter(column -> column.name().equalsIgnoreCase(partitioning.column()))
        .filter(c -> c.type().hasDate() || (c.type().isInteger() && partitioning.range() != null))
        .findFirst()
        .map(column -> new Partitions(column, partitioning));
  }

  /** A condition that every row meets, and that satisfies {@code require_partition_filter}. */
  public static String everyRow(Dialect dialect, TableSpec table, String qualifier) {
    return of(table)
        .filter(any -> dialect == Dialect.BIGQUERY && table.layout().requirePartitionFilter())
        .map(partitions -> partitions.unbounded(dialect, qualifier))
        .orElse("true");
  }

  public Column column() {
    return column;
  }

  /** The table's partitioning, by the column's real type whatever {@code data_type} says. */
  Layout.Partitioning partitioning() {
    return new Layout.Partitioning(
        column.name(), column.type(), partitioning.granularity(), partitioning.range());
  }

  /** BigQuery's expression for a row's partition. */
  public String expression() {
    return TableSql.partitionExpression(partitioning());
  }

  public int size() {
    return spans.size() + (hasNull ? 1 : 0);
  }

  /** Adds the partition of each value. */
  public void add(Vector values) {
    boolean isMoment = column.type().hasDate() && column.type().kind() != SqlType.Kind.DATE;
    boolean hourly = partitioning.granularity() == Layout.Granularity.HOUR;
    long unit = !isMoment ? 1 : hourly ? MICROS_PER_HOUR : Micros.PER_DAY;
    for (int row = 0; row < values.size(); row++) {
      if (values.isNull(row)) {
        hasNull = true;
        continue;
      }
      // Millions of rows share a few hours or days, so remember which were seen.
      long value = values.getLong(row);
      long coarse = Math.floorDiv(value, unit);
      int slot = (int) (coarse & (seen.length - 1));
      if (seen[slot] != coarse || coarse == Long.MIN_VALUE) {
        seen[slot] = coarse;
        add(spanOf(value));
      }
    }
  }

  /** These partitions in groups of at most {@code limit}. */
  public List<Partitions> split(int limit) {
    List<Partitions> groups = new ArrayList<>();
    Partitions group = new Partitions(column, partitioning);
    group.hasNull = hasNull;
    groups.add(group);
    for (Span span : spans.values()) {
      if (group.size() == limit) {
        group = new Partitions(column, partitioning);
        groups.add(group);
      }
      group.add(span);
    }
    return groups;
  }

  /** A condition on the partition column alone, met by exactly these partitions' rows. */
  public String condition(Dialect dialect, String qualifier) {
    return condition(dialect, qualifier, Integer.MAX_VALUE);
  }

  /** The same condition on any SQL value of the partition column's type. */
  public String conditionOn(Dialect dialect, String value) {
    return conditionOn(dialect, value, Integer.MAX_VALUE);
  }

  /** A condition that may take in partitions between these, so as to need few ranges. */
  String condition(Dialect dialect, String qualifier, int maxRanges) {
    return conditionOn(dialect, qualifier + dialect.quote(column.name()), maxRanges);
  }

  private String conditionOn(Dialect dialect, String name, int maxRanges) {
    List<String> singles = new ArrayList<>();
    List<String> terms = new ArrayList<>();
    for (Span span : ranges(maxRanges)) {
      String first = literal(dialect, span.first());
      if (span.first() == span.last()) {
        singles.add(first);
      } else {
        terms.add(name + " between " + first + " and " + literal(dialect, span.last()));
      }
    }
    if (!singles.isEmpty()) {
      terms.add(0, name + " in (" + String.join(", ", singles) + ")");
    }
    if (hasNull) {
      terms.add(name + " is null");
    }
    return terms.isEmpty() ? "false" : "(" + String.join(" or ", terms) + ")";
  }

  int rangeCount() {
    return ranges(Integer.MAX_VALUE).size();
  }

  /** Joins neighbours, and then the closest others until at most {@code limit} ranges remain. */
  private List<Span> ranges(int limit) {
    List<Span> sorted = List.copyOf(spans.values());
    BitSet starts = new BitSet();
    Comparator<Integer> byGap =
        Comparator.comparingDouble(i -> (double) sorted.get(i).first() - sorted.get(i - 1).last());
    IntStream.range(1, sorted.size())
        .filter(i -> sorted.get(i - 1).last() + 1 != sorted.get(i).first())
        .boxed()
        .sorted(byGap.reversed())
        .limit(limit - 1L)
        .forEach(starts::set);
    List<Span> ranges = new ArrayList<>();
    for (int start = 0, end = 1; end <= sorted.size(); end++) {
      if (end == sorted.size() || starts.get(end)) {
        ranges.add(new Span(sorted.get(start).first(), sorted.get(end - 1).last()));
        start = end;
      }
    }
    return ranges;
  }

  private void add(Span span) {
    spans.put(span.first(), span);
  }

  private Span spanOf(long value) {
    Layout.Range range = partitioning.range();
    if (range != null && column.type().isInteger()) {
      if (value < range.start()) {
        return new Span(Long.MIN_VALUE, range.start() - 1);
      }
      if (value >= range.end()) {
        return new Span(range.end(), Long.MAX_VALUE);
      }
      long first = value - (value - range.start()) % range.interval();
      return new Span(first, Math.min(first + range.interval(), range.end()) - 1);
    }
    if (column.type().kind() == SqlType.Kind.DATE) {
      return daysAround(LocalDate.ofEpochDay(value));
    }
    if (partitioning.granularity() == Layout.Granularity.HOUR) {
      long first = value - Math.floorMod(value, MICROS_PER_HOUR);
      return new Span(first, first + MICROS_PER_HOUR - 1);
    }
    Span days = daysAround(Micros.toDateTime(value).toLocalDate());
    return new Span(days.first() * Micros.PER_DAY, (days.last() + 1) * Micros.PER_DAY - 1);
  }

  private Span daysAround(LocalDate day) {
    return switch (partitioning.granularity()) {
      case HOUR, DAY -> new Span(day.toEpochDay(), day.toEpochDay());
      case MONTH -> daysFrom(day.withDayOfMonth(1), day.lengthOfMonth());
      case YEAR -> daysFrom(day.withDayOfYear(1), day.lengthOfYear());
    };
  }

  private static Span daysFrom(LocalDate first, int days) {
    return new Span(first.toEpochDay(), first.toEpochDay() + days - 1);
  }

  private String unbounded(Dialect dialect, String qualifier) {
    String name = qualifier + dialect.quote(column.name());
    long firstDay = LocalDate.of(1, 1, 1).toEpochDay();
    long lowest =
        switch (column.type().kind()) {
          case DATE -> firstDay;
          case DATETIME, TIMESTAMP -> firstDay * Micros.PER_DAY;
          default -> Long.MIN_VALUE;
        };
    return "(" + name + " >= " + literal(dialect, lowest) + " or " + name + " is null)";
  }

  private String literal(Dialect dialect, long value) {
    SqlType type = column.type().isInteger() ? SqlType.INT64 : column.type();
    Vector one = new Vector(type, 1);
    one.addLong(value);
    return Literals.write(dialect, type, one.get(0));
  }
}
