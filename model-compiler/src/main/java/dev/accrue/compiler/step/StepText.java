package dev.accrue.compiler.step;

import com.google.common.base.Ascii;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.write.SqlWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** A family's steps in words. */
public record StepText(Family family) {
  /** What RocksDB and the store's own keys add to each entry. */
  private static final int ENTRY_BYTES = 22;

  /** A guess, since the plan doesn't know its data: a UUID as text. */
  private static final int TEXT_BYTES = 37;

  private static final int MOST_CHARACTERS = 60;

  /** What a grouping does. */
  public String does(int number) {
    Grouping grouping = family.groupings().get(number);
    Step step = family.stepOf(number);
    String rows =
        (step.unnests().isEmpty() ? "" : "the array elements of ")
            + (step.readsEvents() ? "the events" : "those rows");
    String keys = keys(number);
    if (!grouping.isPick()) {
      return (keys.isEmpty() ? "totals " : "groups ")
          + rows
          + (keys.isEmpty() ? "" : " by " + keys);
    }
    Accumulator.Direction direction = grouping.accumulators().get(0).order().get(0);
    String by = columns(number).get(grouping.keys().size());
    return "keeps the "
        + (direction.descending() ? "last" : "first")
        + " of "
        + rows
        + (keys.isEmpty() ? "" : " for each " + keys)
        + ", by "
        + (by.equals(StreamedSource.PARTITION_COLUMN) ? "their place" : by);
  }

  /** What its state grows with, and by about how many bytes of disk. */
  public String state(int number) {
    Grouping grouping = family.groupings().get(number);
    String keys = keys(number);
    List<String> parts =
        new ArrayList<>(
            List.of(
                "about "
                    + bytesPerKey(number)
                    + " bytes"
                    + (keys.isEmpty() ? "" : " for each " + keys)));
    if (grouping.feeds().stream().anyMatch(feed -> feed.once() != null)) {
      parts.add("an entry for each distinct value in a group");
    }
    if (!family.stepOf(number).readsEvents()
        && grouping.accumulators().stream().anyMatch(StepText::isOrdered)) {
      parts.add("each value that may become a group's first or last");
    }
    return String.join(", and ", parts);
  }

  public long bytesPerKey(int number) {
    Grouping grouping = family.groupings().get(number);
    return ENTRY_BYTES
        + grouping.keys().stream().mapToLong(StepText::bytes).sum()
        + grouping.accumulators().stream().mapToLong(StepText::bytes).sum();
  }

  private static boolean isOrdered(Accumulator accumulator) {
    return switch (accumulator.kind()) {
      case MIN, MAX, MIN_BY, MAX_BY, PICK -> true;
      case COUNT, SUM, SQUARED_DEVIATIONS, APPROX_DISTINCT -> false;
    };
  }

  private static long bytes(Accumulator accumulator) {
    return switch (accumulator.kind()) {
      case COUNT -> 2;
      case SUM -> bytes(accumulator.result()) + 2;
      case SQUARED_DEVIATIONS -> 26;
      case APPROX_DISTINCT -> 4_200;
      case MIN, MAX, MIN_BY, MAX_BY, PICK ->
          accumulator.arguments().stream().mapToLong(StepText::bytes).sum();
    };
  }

  private static long bytes(SqlType type) {
    return switch (type.kind()) {
      case BOOLEAN, INT16, NULL -> 1;
      case INT32, DATE -> 3;
      case INT64, DECIMAL, TIME -> 5;
      case FLOAT32, FLOAT64, DATETIME, TIMESTAMP, INTERVAL -> 9;
      default -> TEXT_BYTES;
    };
  }

  private String keys(int number) {
    List<Expr> exprs = family.groupings().get(number).feeds().get(0).keys();
    List<String> names = columns(number);
    List<String> keys =
        IntStream.range(0, exprs.size())
            .filter(key -> !exprs.get(key).equals(Expr.Literal.TRUE))
            .mapToObj(names::get)
            .toList();
    return keys.size() < 2 ? String.join("", keys) : "(" + String.join(", ", keys) + ")";
  }

  /** What the columns that a step's feeds read are called. */
  public List<String> inputs(Step step) {
    List<String> names =
        new ArrayList<>(
            step.readsEvents()
                ? family.inputs().stream().map(Column::name).toList()
                : columns(step.input()));
    for (Step.Unnest unnest : step.unnests()) {
      String array = sql(unnest.array(), names);
      names.addAll(List.of("element(" + array + ")", "position(" + array + ")"));
    }
    return names;
  }

  /**
   * A name for each of a grouping's columns: a model's if one shows it, or else how it is computed.
   */
  private List<String> columns(int number) {
    Grouping grouping = family.groupings().get(number);
    List<String> inputs = inputs(family.stepOf(number));
    List<String> names =
        new ArrayList<>(
            grouping.feeds().get(0).keys().stream().map(key -> sql(key, inputs)).toList());
    for (int index = 0; index < grouping.accumulators().size(); index++) {
      int own = index;
      Accumulator.Kind kind = grouping.accumulators().get(index).kind();
      List<String> arguments =
          grouping.feeds().stream()
              .flatMap(feed -> feed.contributions().stream())
              .filter(each -> each.accumulator() == own)
              .limit(1)
              .flatMap(each -> each.arguments().stream())
              .map(argument -> sql(argument, inputs))
              .toList();
      names.addAll(
          kind == Accumulator.Kind.PICK
              ? arguments
              : List.of(
                  kind.name().toLowerCase(Locale.ROOT)
                      + "("
                      + (arguments.isEmpty() ? "*" : String.join(", ", arguments))
                      + ")"));
    }
    for (Rollup rollup : family.rollups()) {
      for (int column = 0;
          rollup.grouping() == number && column < rollup.outputs().size();
          column++) {
        if (rollup.outputs().get(column) instanceof Expr.ColumnRef shown
            && names.get(shown.id()).contains("(")) {
          names.set(shown.id(), rollup.table().columns().get(column).name());
        }
      }
    }
    return names;
  }

  private static String sql(Expr expr, List<String> names) {
    return Ascii.truncate(
        SqlWriter.write(expr, Dialect.DUCKDB, names::get).replaceAll("\\s+", " "),
        MOST_CHARACTERS,
        "...");
  }
}
