package dev.accrue.topology.seed;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.write.SqlWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the query whose rows a {@link SeedLayout} describes. */
final class SeedQuery {
  private final Family family;
  private final SeedLayout layout;
  private final Dialect dialect;
  private final String events;

  SeedQuery(Family family, SeedLayout layout, Dialect dialect, String events) {
    this.family = family;
    this.layout = layout;
    this.dialect = dialect;
    this.events = events;
  }

  String sql() {
    String parts =
        layout.parts().stream().map(this::select).collect(Collectors.joining("\nunion all\n"));
    List<String> order = layout.order().stream().map(column -> "c" + column).toList();
    return "select * from (\n" + parts + "\n) as parts" + clause(" order by ", order);
  }

  private String select(SeedLayout.Part part) {
    Grouping grouping = family.groupings().get(part.grouping());
    List<String> keys = names("k", grouping.keys().size());
    List<String> values = new ArrayList<>(keys);
    List<String> groups = new ArrayList<>(keys);
    String from;
    switch (part.kind()) {
      case MARKS -> {
        List<Feed> feeds = feedsOf(grouping, part.subject());
        values.addAll(names("v", SeedLayout.onceValues(feeds.get(0)).size()));
        groups = values;
        from = relation(feeds.stream().map(feed -> arrivals(feed, SeedLayout.onceValues(feed))));
      }
      case SKETCH_VALUES -> {
        String value = argument(part.subject(), 0);
        values.add(value);
        groups = values;
        from = contributions(grouping) + " where " + value + " is not null";
      }
      default -> {
        for (int index = 0; index < grouping.accumulators().size(); index++) {
          values.addAll(partials(grouping.accumulators().get(index), index));
        }
        from = withOrigins(grouping, keys);
      }
    }
    return "select "
        + columns(part, values)
        + " from "
        + from
        + (groups.isEmpty() ? " having count(*) > 0" : clause(" group by ", groups));
  }

  /** Puts a part's values in their columns, and NULL in the rest. */
  private String columns(SeedLayout.Part part, List<String> values) {
    List<SqlType> types = layout.types();
    String[] columns = new String[types.size()];
    Arrays.fill(columns, "null");
    columns[SeedLayout.PART] = String.valueOf(layout.parts().indexOf(part));
    columns[SeedLayout.GROUPING] = String.valueOf(part.grouping());
    for (int i = 0; i < values.size(); i++) {
      columns[part.columns().get(i)] = values.get(i);
    }
    return IntStream.range(0, columns.length)
        .mapToObj(i -> cast(columns[i], types.get(i)) + " as c" + i)
        .collect(Collectors.joining(", "));
  }

  /** In the order of {@link SeedLayout#partialTypes}. */
  private List<String> partials(Accumulator accumulator, int index) {
    String first = argument(index, 0);
    return switch (accumulator.kind()) {
      case COUNT -> List.of("count(" + first + ")");
      case SUM -> List.of("sum(" + first + ")");
      case MIN, MAX -> List.of(aggregate(accumulator.kind().name(), accumulator, index, 0));
      case MIN_BY ->
          List.of(
              aggregate("min_by", accumulator, index, 0), aggregate("min", accumulator, index, 1));
      case MAX_BY ->
          List.of(
              aggregate("max_by", accumulator, index, 0), aggregate("max", accumulator, index, 1));
      case SQUARED_DEVIATIONS -> {
        String distance = "(" + first + " - o" + index + ")";
        yield List.of(
            "count(" + first + ")",
            "sum(" + distance + ")",
            "sum(" + distance + " * " + distance + ")",
            "max(o" + index + ")");
      }
      case APPROX_DISTINCT -> List.of();
    };
  }

  /** The function table's aggregate of the accumulator's arguments from {@code from} on. */
  private String aggregate(String name, Accumulator accumulator, int index, int from) {
    List<SqlType> types = accumulator.arguments();
    List<Expr> arguments =
        IntStream.range(from, types.size())
            .<Expr>mapToObj(i -> new Expr.ColumnRef(i, types.get(i)))
            .toList();
    Expr call = new Expr.AggregateCall(name.toLowerCase(Locale.ROOT), arguments, types.get(from));
    return SqlWriter.write(call, dialect, i -> argument(index, i));
  }

  /** The contributions, with each group's mean beside those that deviations are taken from. */
  private String withOrigins(Grouping grouping, List<String> keys) {
    // BigQuery groups by floats but doesn't partition by them.
    List<String> partition =
        IntStream.range(0, keys.size())
            .mapToObj(
                i ->
                    dialect == Dialect.BIGQUERY && grouping.keys().get(i).isFloat()
                        ? cast(keys.get(i), SqlType.STRING)
                        : keys.get(i))
            .toList();
    StringBuilder origins = new StringBuilder();
    for (int index = 0; index < grouping.accumulators().size(); index++) {
      if (grouping.accumulators().get(index).kind() == Accumulator.Kind.SQUARED_DEVIATIONS) {
        String window = " over (" + clause("partition by ", partition) + ")";
        origins.append(", avg(" + argument(index, 0) + ")" + window + " as o" + index);
      }
    }
    return origins.isEmpty()
        ? contributions(grouping)
        : "(select *" + origins + " from " + contributions(grouping) + ") as centred";
  }

  /** A row for each event that a feed lets in: its keys, and every accumulator's arguments. */
  private String contributions(Grouping grouping) {
    List<String> columns = new ArrayList<>(names("k", grouping.keys().size()));
    for (int index = 0; index < grouping.accumulators().size(); index++) {
      int count = Math.max(1, grouping.accumulators().get(index).arguments().size());
      columns.addAll(names("a" + index + "_", count));
    }
    Function<Feed, String> all =
        feed -> arrivals(feed, SeedLayout.onceValues(feed), arguments(grouping, feed));
    Stream<String> everyEvent =
        grouping.feeds().stream().filter(feed -> feed.once() == null).map(all);
    Stream<String> firstEvents =
        SeedLayout.sets(grouping).stream()
            .map(set -> relation(feedsOf(grouping, set).stream().map(all)))
            .map(set -> "(select distinct * from " + set + ") as firsts")
            .map(firsts -> "select " + String.join(", ", columns) + " from " + firsts);
    return relation(Stream.concat(everyEvent, firstEvents));
  }

  /** A feed's arguments for each of the grouping's accumulators; NULL for those it leaves alone. */
  private List<String> arguments(Grouping grouping, Feed feed) {
    List<String> columns = new ArrayList<>();
    for (int index = 0; index < grouping.accumulators().size(); index++) {
      Accumulator accumulator = grouping.accumulators().get(index);
      List<SqlType> types = accumulator.arguments();
      List<Expr> given =
          (accumulator.kind() == Accumulator.Kind.COUNT ? List.of(SqlType.INT64) : types)
              .stream().<Expr>map(type -> new Expr.Literal(null, type)).toList();
      for (Feed.Contribution contribution : feed.contributions()) {
        if (contribution.accumulator() == index) {
          given =
              accumulator.kind() == Accumulator.Kind.COUNT
                  ? oneIfCounted(contribution)
                  : contribution.arguments();
        }
      }
      for (int i = 0; i < given.size(); i++) {
        columns.add(write(given.get(i)) + " as " + argument(index, i));
      }
    }
    return columns;
  }

  private static List<Expr> oneIfCounted(Feed.Contribution count) {
    Expr one = Expr.Literal.of(1);
    return List.of(
        count.arguments().isEmpty()
            ? one
            : Exprs.when(Exprs.not(Exprs.isNull(count.arguments().get(0))), one));
  }

  private String arrivals(Feed feed, List<Expr> once) {
    return arrivals(feed, once, List.of());
  }

  private String arrivals(Feed feed, List<Expr> once, List<String> more) {
    List<String> columns = new ArrayList<>();
    for (int i = 0; i < feed.keys().size(); i++) {
      columns.add(write(feed.keys().get(i)) + " as k" + i);
    }
    for (int i = 0; i < once.size(); i++) {
      columns.add(write(once.get(i)) + " as v" + i);
    }
    columns.addAll(more);
    return "select "
        + String.join(", ", columns)
        + " from "
        + events
        + " where "
        + write(feed.filter());
  }

  private String write(Expr expr) {
    return expr instanceof Expr.Literal literal
        ? cast(Literals.write(dialect, literal.type(), literal.value()), literal.type())
        : SqlWriter.write(expr, dialect, id -> dialect.quote(family.inputs().get(id).name()));
  }

  private String cast(String value, SqlType type) {
    // BigQuery takes no digits or length in a cast.
    String name = TypeNames.write(dialect, type);
    String bare = dialect == Dialect.BIGQUERY ? name.replaceAll("\\([0-9, ]+\\)", "") : name;
    return "cast(" + value + " as " + bare + ")";
  }

  private static List<Feed> feedsOf(Grouping grouping, int set) {
    return grouping.feeds().stream()
        .filter(feed -> feed.once() != null && feed.once().set() == set)
        .toList();
  }

  private static String relation(Stream<String> selects) {
    return selects.collect(Collectors.joining(" union all ", "(", ") as arrivals"));
  }

  private static String argument(int accumulator, int position) {
    return "a" + accumulator + "_" + position;
  }

  private static List<String> names(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
  }

  private static String clause(String keyword, List<String> terms) {
    return terms.isEmpty() ? "" : keyword + String.join(", ", terms);
  }
}
