package dev.accrue.engine.jobs;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Random models, one upon another, in SQL that DuckDB and PostgreSQL both run; and their inputs.
 */
final class RandomModels {
  /** A float is never compared or grouped by, since its last digits depend on the order of sums. */
  enum Type {
    INTEGER,
    DECIMAL,
    FLOAT,
    TEXT,
    BOOLEAN,
    DATE,
    TIMESTAMP
  }

  record Value(String sql, Type type) {}

  /** The columns of {@code sql} are called c0, c1 and so on. */
  record Query(String sql, List<Type> types) {}

  record Model(String name, String config, Query query) {}

  /** What stands in FROM, and its columns. */
  private record From(String sql, List<Value> columns) {}

  static final Map<String, String> COLUMNS =
      new TreeMap<>(
          Map.of(
              "user_id", "integer",
              "page", "varchar",
              "amount", "bigint",
              "price", "decimal(9,2)",
              "score", "double precision",
              "paid", "boolean",
              "seen", "timestamp"));

  static final String USERS = "user_id integer, plan varchar, seats integer";

  private final Random random;
  private final List<Model> models = new ArrayList<>();
  private int aliases;

  RandomModels(Random random) {
    this.random = random;
  }

  List<Model> models(int count) {
    while (models.size() < count) {
      Query query = query(2);
      models.add(new Model("m" + models.size(), config(query), query));
    }
    return models;
  }

  String event() {
    Map<String, Object> event = new TreeMap<>();
    event.put("user_id", any(-1, 0, 1, 1, 2, 3, 4, 5, Integer.MAX_VALUE, null));
    event.put("page", any("", "a", "a", "a ", "B", "é", "\uD83D\uDE00", "\uFFFD", "null", null));
    event.put("amount", any(-3L, 0L, 1L, 2L, 3L, 7L, (1L << 53) + 1, null));
    event.put("price", any("-0.01", "0", "1.50", "1.5", "9999999.99", null));
    event.put("score", any(-2.5, 0.0, 0.1, 1.0, 1000.25, null));
    event.put("paid", any(true, false, null));
    String day =
        any(
            "1969-12-31",
            "2024-02-28",
            "2024-02-29",
            "2024-03-01",
            "2024-03-04",
            "2025-01-01",
            null);
    event.put("seen", day == null ? null : day + any("T00:00:00", "T12:30:00", "T23:59:59.999999"));
    return TestProjects.json(event);
  }

  /** A statement that changes the plain table. */
  String userChange() {
    String id = any("0", "1", "2", "3", "4", "null");
    String plan = any("'free'", "'paid'", "'a'", "null");
    String insert =
        "insert into app.users values (%s, %s, %s)".formatted(id, plan, any("1", "2", "null"));
    return any(
        insert,
        insert,
        "update app.users set plan = " + plan + " where user_id = " + id,
        "delete from app.users where user_id = " + id);
  }

  private String config(Query query) {
    int date = Math.max(query.types().indexOf(Type.DATE), query.types().indexOf(Type.TIMESTAMP));
    String overwrite =
        "materialized='incremental', incremental_strategy='insert_overwrite', partition_by={'field': 'c%s', 'data_type': '%s', 'granularity': '%s'}"
            .formatted(
                date,
                date >= 0 && query.types().get(date) == Type.DATE ? "date" : "timestamp",
                any("day", "month"));
    String table = "materialized='table'";
    return any(
        table,
        table,
        table,
        table,
        table + ", meta={'accrue': {'stream': false}}",
        "materialized='view'",
        "materialized='ephemeral'",
        "materialized='incremental'",
        date < 0 ? table : overwrite);
  }

  private Query query(int depth) {
    return switch (random.nextInt(12)) {
      case 0, 1 -> select(from(depth), "");
      case 2 -> select(from(depth), "distinct ");
      case 3 -> window(from(depth));
      case 4 -> combined(depth);
      default -> aggregate(from(depth));
    };
  }

  private Query select(From from, String distinct) {
    List<Value> items = several(1, 4, () -> distinct.isEmpty() ? value(from) : key(from));
    return query("select " + distinct + items(items) + " from " + from.sql() + where(from), items);
  }

  private Query aggregate(From from) {
    List<Value> keys = several(random.nextInt(8) == 0 ? 0 : 1, 3, () -> key(from));
    List<Value> items = new ArrayList<>(keys);
    if (keys.size() > 1 && random.nextInt(12) == 0) {
      items.remove(0);
    }
    items.addAll(several(1, 3, () -> measure(from)));
    String groupBy =
        keys.isEmpty()
            ? ""
            : keys.stream().map(Value::sql).collect(joining(", ", " group by ", ""));
    String having =
        random.nextInt(6) > 0
            ? ""
            : " having "
                + any(
                    "count(*) > 1", "count(*) % 2 = 1", "max(" + key(from, Type.INTEGER) + ") < 3");
    return query(
        "select " + items(items) + " from " + from.sql() + where(from) + groupBy + having, items);
  }

  private Query window(From from) {
    List<Value> items = several(1, 2, () -> key(from));
    String over = " over (partition by " + items.get(0).sql();
    String rank = "rank()" + over + " order by " + key(from).sql() + " desc nulls last)";
    items.add(new Value(any(rank, "count(*)" + over + ")", "count(*) over ()"), Type.INTEGER));
    return query("select " + items(items) + " from " + from.sql() + where(from), items);
  }

  private Query combined(int depth) {
    boolean grouped = random.nextBoolean();
    String operator = any("union all", "union all", "union all", "union", "except", "intersect");
    List<String> parts = new ArrayList<>();
    for (int part = 0; part < 2; part++) {
      From from = from(depth - 1);
      String key = key(from, Type.INTEGER);
      String tag =
          grouped && operator.equals("union all") ? "'part " + part + "'" : key(from, Type.TEXT);
      parts.add(
          "select %s as c0, %s as c1, %s as c2 from %s%s%s"
              .formatted(
                  tag,
                  key,
                  grouped ? "count(*)" : key(from, Type.INTEGER),
                  from.sql(),
                  where(from),
                  grouped ? " group by 1, 2" : ""));
    }
    return new Query(
        String.join(" " + operator + " ", parts), List.of(Type.TEXT, Type.INTEGER, Type.INTEGER));
  }

  private From from(int depth) {
    From left = relation(depth);
    if (random.nextInt(5) > 0) {
      return left;
    }
    String alias = "t" + aliases++;
    From users =
        new From(
            "USERS as " + alias,
            List.of(
                new Value(alias + ".user_id", Type.INTEGER),
                new Value(alias + ".plan", Type.TEXT),
                new Value(alias + ".seats", Type.INTEGER)));
    From right = random.nextInt(3) > 0 ? users : named(aggregate(relation(0)));
    List<Value> pairs =
        right.columns().stream()
            .filter(column -> column.type() != Type.FLOAT && !of(left, column.type()).isEmpty())
            .toList();
    if (pairs.isEmpty()) {
      return left;
    }
    Value key = pairs.get(0);
    return new From(
        "%s %s %s on %s = %s"
            .formatted(
                left.sql(),
                any("join", "join", "left join", "left join", "right join", "full join"),
                right.sql(),
                pick(of(left, key.type())).sql(),
                key.sql()),
        Stream.concat(left.columns().stream(), right.columns().stream()).toList());
  }

  private From relation(int depth) {
    int choice = random.nextInt(10);
    if (choice < 2 && depth > 0) {
      return named(query(depth - 1));
    }
    if (choice < 6 && !models.isEmpty()) {
      Model model = pick(models);
      return columns("@" + model.name(), model.query());
    }
    String alias = "t" + aliases++;
    Map<String, Type> types =
        Map.of(
            "user_id",
            Type.INTEGER,
            "amount",
            Type.INTEGER,
            "page",
            Type.TEXT,
            "price",
            Type.DECIMAL,
            "score",
            Type.FLOAT,
            "paid",
            Type.BOOLEAN,
            "seen",
            Type.TIMESTAMP);
    return new From(
        "EVENTS as " + alias,
        COLUMNS.keySet().stream()
            .map(name -> new Value(alias + "." + name, types.get(name)))
            .toList());
  }

  private From named(Query query) {
    String name = "q" + aliases++;
    return columns(
        any(
            "(" + query.sql() + ")",
            "(with %s as (%s) select * from %1$s)".formatted(name, query.sql())),
        query);
  }

  private From columns(String relation, Query query) {
    String alias = "t" + aliases++;
    return new From(
        relation + " as " + alias,
        IntStream.range(0, query.types().size())
            .mapToObj(i -> new Value(alias + ".c" + i, query.types().get(i)))
            .toList());
  }

  private String where(From from) {
    return switch (random.nextInt(16)) {
      case 0, 1, 2 -> " where " + condition(from);
      case 3 -> " where " + condition(from) + any(" and ", " or ") + condition(from);
      case 4 -> " where " + key(from, Type.INTEGER) + " in (select user_id from USERS)";
      default -> "";
    };
  }

  private String condition(From from) {
    Value column = pick(from.columns());
    return column.sql()
        + switch (random.nextInt(4) == 0 ? Type.FLOAT : column.type()) {
          case INTEGER, DECIMAL -> any(" > 0", " <> 1", " in (1, 2)", " between 0 and 3");
          case TEXT -> any(" = 'a'", " like 'a%'", " > 'B'");
          case BOOLEAN -> any("", " is not true");
          case DATE, TIMESTAMP -> any(" >= date '2024-02-29'", " < date '2024-03-04'");
          case FLOAT -> any(" is not null", " is not null", " is null");
        };
  }

  private Value measure(From from) {
    Value column = value(from);
    String sql = column.sql();
    String filter = random.nextInt(5) == 0 ? " filter (where " + condition(from) + ")" : "";
    List<Value> options = new ArrayList<>();
    options.add(
        new Value(
            any("count(*)", "count(" + sql + ")", "count(distinct " + key(from).sql() + ")")
                + filter,
            Type.INTEGER));
    options.add(
        new Value(
            (column.type() == Type.BOOLEAN ? any("bool_and(", "bool_or(") : any("min(", "max("))
                + sql
                + ")"
                + filter,
            column.type()));
    if (column.type().compareTo(Type.FLOAT) <= 0) {
      String sum = "sum(" + sql + ")" + filter;
      String chosen =
          "sum(case when "
              + condition(from)
              + " then "
              + sql
              + any(" else 0", "", " else 1")
              + " end)";
      options.add(new Value(sum, column.type()));
      options.add(
          new Value(
              any(
                  sum,
                  chosen,
                  "coalesce(" + sum + ", 0)",
                  sum + " - count(*)",
                  "sum(coalesce(" + sql + ", 0))"),
              column.type()));
      options.add(
          column.type() == Type.FLOAT
              ? new Value(
                  any("avg(", "stddev_samp(", "var_pop(") + "least(" + sql + ", 5000))" + filter,
                  Type.FLOAT)
              : any(
                  new Value("avg(" + sql + ")" + filter, Type.FLOAT),
                  new Value("sum(distinct " + sql + ")", column.type())));
    }
    return pick(options);
  }

  private Value value(From from) {
    return random.nextInt(4) == 0 ? key(from) : pick(from.columns());
  }

  private Value key(From from) {
    Value column = pick(from.columns());
    String sql = column.sql();
    if (column.type() == Type.FLOAT) {
      return new Value("(" + sql + " is null)", Type.BOOLEAN);
    }
    Value date =
        new Value(
            any(
                "cast(" + sql + " as date)",
                "cast(date_trunc('month', cast(" + sql + " as timestamp)) as date)"),
            Type.DATE);
    return switch (column.type()) {
      case INTEGER ->
          any(
              column,
              column,
              column,
              new Value("(" + sql + " % 2)", Type.INTEGER),
              new Value("coalesce(" + sql + ", 0)", Type.INTEGER));
      case TEXT -> any(column, column, new Value("coalesce(" + sql + ", 'a')", Type.TEXT));
      case DATE -> any(column, date);
      case TIMESTAMP -> any(column, date, date);
      default -> column;
    };
  }

  private String key(From from, Type type) {
    List<Value> columns = of(from, type);
    return columns.isEmpty()
        ? "(case when " + condition(from) + (type == Type.TEXT ? " then 'a' end)" : " then 1 end)")
        : pick(columns).sql();
  }

  private static List<Value> of(From from, Type type) {
    return from.columns().stream().filter(column -> column.type() == type).toList();
  }

  private static String items(List<Value> items) {
    return IntStream.range(0, items.size())
        .mapToObj(i -> items.get(i).sql() + " as c" + i)
        .collect(joining(", "));
  }

  private static Query query(String sql, List<Value> items) {
    return new Query(sql, items.stream().map(Value::type).toList());
  }

  private List<Value> several(int fewest, int most, Supplier<Value> next) {
    return Stream.generate(next)
        .limit(fewest == 0 ? 0 : random.nextInt(fewest, most + 1))
        .distinct()
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private <T> T pick(List<T> options) {
    return options.get(random.nextInt(options.size()));
  }

  @SafeVarargs
  private <T> T any(T... options) {
    return options[random.nextInt(options.length)];
  }
}
