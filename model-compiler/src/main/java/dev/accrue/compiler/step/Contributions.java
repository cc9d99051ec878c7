package dev.accrue.compiler.step;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.write.SqlWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * SQL for what a grouping's feeds let in. Its columns are the keys {@code k0, k1, ...}, and for
 * each accumulator its arguments {@code a0_0, a0_1, ...}.
 */
public final class Contributions {
  /** What expressions call the step's input. A subquery over an array needs that to reach it. */
  static final String INPUT = "step_input";

  private final Grouping grouping;
  private final Dialect dialect;
  private final String input;
  private final IntFunction<String> columns;

  Contributions(Grouping grouping, Dialect dialect, String input, IntFunction<String> columns) {
    this.grouping = grouping;
    this.dialect = dialect;
    this.input = input;
    this.columns = columns;
  }

  public List<String> keys() {
    return names("k", grouping.keys().size());
  }

  /** A SELECT of values over each group of {@link #all}; of a pick, over its first row. */
  public String perGroup(String values, boolean withOrigins) {
    String rows = numbered(withOrigins);
    if (grouping.isPick()) {
      return "select " + values + " from " + rows + " where r0 = 1";
    }
    return "select " + values + " from " + rows + clause(" group by ", keys());
  }

  /** An accumulator's results, for {@link #perGroup}. */
  public List<String> results(int index) {
    Accumulator accumulator = grouping.accumulators().get(index);
    List<SqlType> types = accumulator.arguments();
    return switch (accumulator.kind()) {
      case COUNT -> List.of("count(" + argument(index, 0) + ")");
      case PICK -> IntStream.range(0, types.size()).mapToObj(i -> picked(index, i)).toList();
      default -> List.of(aggregate(accumulator.kind().name(), index, 0, accumulator.result()));
    };
  }

  private String picked(int index, int position) {
    if (grouping.isPick()) {
      return argument(index, position);
    }
    SqlType type = grouping.accumulators().get(index).arguments().get(position);
    return SqlWriter.write(
        new Expr.AggregateCall("max", List.of(new Expr.ColumnRef(0, type)), type),
        dialect,
        id -> "case when r" + index + " = 1 then " + argument(index, position) + " end");
  }

  /** The function table's aggregate of an accumulator's arguments from {@code from} on. */
  public String aggregate(String name, int index, int from, SqlType result) {
    List<SqlType> types = grouping.accumulators().get(index).arguments();
    List<Expr> arguments =
        IntStream.range(from, types.size())
            .<Expr>mapToObj(i -> new Expr.ColumnRef(i, types.get(i)))
            .toList();
    return SqlWriter.write(
        new Expr.AggregateCall(name.toLowerCase(Locale.ROOT), arguments, result),
        dialect,
        i -> argument(index, i));
  }

  /**
   * {@link #all}, with the row's number {@code r0} for each pick, and the mean {@code o0} that
   * deviations are taken from.
   */
  private String numbered(boolean withOrigins) {
    String partition = partition();
    StringBuilder windows = new StringBuilder();
    for (int index = 0; index < grouping.accumulators().size(); index++) {
      Accumulator.Kind kind = grouping.accumulators().get(index).kind();
      if (kind == Accumulator.Kind.SQUARED_DEVIATIONS && withOrigins) {
        windows.append(", avg(" + argument(index, 0) + ") over (" + partition + ") as o" + index);
      } else if (kind == Accumulator.Kind.PICK) {
        windows.append(
            ", row_number() over ("
                + partition
                + clause(" order by ", order(index))
                + ") as r"
                + index);
      }
    }
    return windows.isEmpty() ? all() : "(select *" + windows + " from " + all() + ") as numbered";
  }

  /** The PARTITION BY of a window over each group. */
  String partition() {
    // BigQuery groups by floats but doesn't partition by them.
    return clause(
        "partition by ",
        IntStream.range(0, grouping.keys().size())
            .mapToObj(
                i ->
                    dialect == Dialect.BIGQUERY && grouping.keys().get(i).isFloat()
                        ? cast(dialect, "k" + i, SqlType.STRING)
                        : "k" + i)
            .toList());
  }

  /**
   * Imported rows have no place, so the values themselves come last, and every query picks alike.
   */
  private List<String> order(int index) {
    Accumulator pick = grouping.accumulators().get(index);
    List<String> terms =
        new ArrayList<>(grouping.isPick() ? List.of() : List.of("p" + index + " desc"));
    for (int i = 0; i < pick.arguments().size(); i++) {
      Accumulator.Direction by =
          i < pick.order().size() ? pick.order().get(i) : new Accumulator.Direction(false, false);
      String name = argument(index, i);
      if (Rewrites.canBeKey(pick.arguments().get(i))) {
        Expr column = new Expr.ColumnRef(i, pick.arguments().get(i));
        terms.add(
            Functions.write(
                new Expr.SortKey(column, by.descending(), by.nullsFirst()),
                dialect,
                sorted -> name));
      }
    }
    return terms;
  }

  /** A relation with a row for each input row that a feed lets in. */
  public String all() {
    Function<Feed, String> whole = feed -> arrivals(feed, arguments(feed));
    List<String> kept = new ArrayList<>(keys());
    kept.addAll(arguments(grouping.feeds().get(0)).keySet());
    Stream<String> everyRow =
        grouping.feeds().stream().filter(feed -> feed.once() == null).map(whole);
    Stream<String> firstRows =
        sets(grouping).keySet().stream()
            .map(set -> relation(feedsOf(set).map(whole)))
            .map(
                set ->
                    "select "
                        + String.join(", ", kept)
                        + " from (select distinct * from "
                        + set
                        + ") as firsts");
    return relation(Stream.concat(everyRow, firstRows));
  }

  /** A relation of the keys, and the values {@code v0, v1, ...} that they have seen in a set. */
  public String values(int set) {
    return relation(feedsOf(set).map(feed -> arrivals(feed, Map.of())));
  }

  /** The types of each set's values, by its number. */
  public static SortedMap<Integer, List<SqlType>> sets(Grouping grouping) {
    SortedMap<Integer, List<SqlType>> sets = new TreeMap<>();
    for (Feed feed : grouping.feeds()) {
      Feed.Once once = feed.once();
      if (once != null) {
        sets.put(once.set(), once.values().stream().map(Expr::type).toList());
      }
    }
    return sets;
  }

  /** A feed's arguments for each accumulator, by name; NULL for those that it leaves alone. */
  private Map<String, Expr> arguments(Feed feed) {
    Map<String, Expr> named = new LinkedHashMap<>();
    for (int index = 0; index < grouping.accumulators().size(); index++) {
      Accumulator accumulator = grouping.accumulators().get(index);
      boolean counts = accumulator.kind() == Accumulator.Kind.COUNT;
      List<Expr> given =
          (counts ? List.of(SqlType.INT64) : accumulator.arguments())
              .stream().<Expr>map(type -> new Expr.Literal(null, type)).toList();
      boolean isFed = false;
      for (Feed.Contribution contribution : feed.contributions()) {
        if (contribution.accumulator() == index) {
          given = counts ? List.of(oneIfCounted(contribution)) : contribution.arguments();
          isFed = true;
        }
      }
      for (int i = 0; i < given.size(); i++) {
        named.put(argument(index, i), given.get(i));
      }
      if (accumulator.kind() == Accumulator.Kind.PICK && !grouping.isPick()) {
        // A pick skips no NULL, so this tells its own rows from those of other feeds.
        named.put("p" + index, Expr.Literal.of(isFed ? 1 : 0));
      }
    }
    return named;
  }

  private static Expr oneIfCounted(Feed.Contribution count) {
    Expr one = Expr.Literal.of(1);
    return count.arguments().isEmpty()
        ? one
        : Exprs.when(Exprs.not(Exprs.isNull(count.arguments().get(0))), one);
  }

  private String arrivals(Feed feed, Map<String, Expr> more) {
    List<String> items = new ArrayList<>();
    for (int i = 0; i < feed.keys().size(); i++) {
      items.add(write(feed.keys().get(i)) + " as k" + i);
    }
    Feed.Once once = feed.once();
    for (int i = 0; once != null && i < once.values().size(); i++) {
      items.add(write(once.values().get(i)) + " as v" + i);
    }
    more.forEach((name, value) -> items.add(write(value) + " as " + name));
    return "select "
        + (items.isEmpty() ? "1 as one" : String.join(", ", items))
        + " from "
        + input
        + " as "
        + INPUT
        + " where "
        + write(feed.filter());
  }

  private String write(Expr expr) {
    return write(expr, dialect, columns);
  }

  /** A constant gets its type, which a column of a subquery must have. */
  static String write(Expr expr, Dialect dialect, IntFunction<String> columns) {
    return expr instanceof Expr.Literal literal
        ? cast(dialect, Literals.write(dialect, literal.type(), literal.value()), literal.type())
        : SqlWriter.write(expr, dialect, columns);
  }

  public static String cast(Dialect dialect, String value, SqlType type) {
    // BigQuery takes no digits or length in a cast.
    String name = TypeNames.write(dialect, type);
    String bare = dialect == Dialect.BIGQUERY ? name.replaceAll("\\([0-9, ]+\\)", "") : name;
    return "cast(" + value + " as " + bare + ")";
  }

  private Stream<Feed> feedsOf(int set) {
    return grouping.feeds().stream()
        .filter(feed -> feed.once() != null && feed.once().set() == set);
  }

  private static String relation(Stream<String> selects) {
    return selects.collect(Collectors.joining(" union all ", "(", ") as arrivals"));
  }

  public static String argument(int accumulator, int position) {
    return "a" + accumulator + "_" + position;
  }

  public static List<String> names(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
  }

  public static String clause(String keyword, List<String> terms) {
    return terms.isEmpty() ? "" : keyword + String.join(", ", terms);
  }
}
