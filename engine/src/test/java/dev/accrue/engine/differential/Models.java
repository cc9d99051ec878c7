package dev.accrue.engine.differential;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.differential.Field.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.stream.IntStream;

/** Invents a project's models, each over the events or over models invented before it. */
final class Models {
  private static final int MAX_DEPTH = 3;

  private final Dice dice;
  private final Dialect dialect;

  /** Whether to invent only chains of picks and aggregates, which all may stream. */
  private final boolean chains;

  private final List<Model> models = new ArrayList<>();

  /** The select list in the making. */
  private final List<String> items = new ArrayList<>();

  private final List<Field> fields = new ArrayList<>();

  private Models(Dice dice, Dialect dialect, boolean chains) {
    this.chains = chains;
    this.dice = dice;
    this.dialect = dialect;
  }

  static List<Model> invent(Dice dice, Dialect dialect, int count, boolean chains) {
    Models inventor = new Models(dice, dialect, chains);
    while (inventor.models.size() < count) {
      inventor.items.clear();
      inventor.fields.clear();
      inventor.models.add(inventor.next());
    }
    return inventor.models;
  }

  private Model next() {
    Model input = input();
    if (chains || dice.oneIn(8)) {
      return switch (dice.between(0, 9)) {
        case 0 -> rowByRow(input);
        case 1, 2, 3 -> picked(input);
        case 4 -> partitions(input);
        case 5 -> dice.oneIn(2) ? distinct(input) : rollup(input, union(input));
        default -> rollup(input, "@" + input.name());
      };
    }
    return switch (dice.between(0, 25)) {
      case 0, 1, 2 -> rowByRow(input);
      case 3 -> distinct(input);
      case 4 -> rollup(input, union(input));
      case 5 -> rollup(input, "(select distinct * from @" + input.name() + ") as once");
      case 6, 7, 8 -> coarser(input(models.stream().filter(m -> !m.keys().isEmpty()).toList()));
      case 9, 10 -> joined(input);
      case 11 -> windowed(input);
      case 12 -> withSubquery(input);
      case 13, 14 -> combined(input, input());
      default -> rollup(input, "@" + input.name());
    };
  }

  private Model input() {
    return dice.oneIn(chains ? 5 : 3) != chains ? input(models) : Model.EVENTS;
  }

  private Model input(List<Model> candidates) {
    List<Model> shallow =
        candidates.stream().filter(m -> m.depth() < MAX_DEPTH && !exact(m).isEmpty()).toList();
    return shallow.isEmpty() ? Model.EVENTS : dice.pick(shallow);
  }

  private Model rowByRow(Model input) {
    Expressions over = over(input.fields());
    dice.shuffled(input.fields()).stream()
        .limit(4)
        .forEach(field -> add(field.name(), field.kind()));
    for (int i = dice.between(1, 3); i > 0; i--) {
      Kind kind = dice.pick(Expressions.EXACT);
      add(over.of(kind, 2), kind);
    }
    String materialized = dice.pick("view", "ephemeral", "ephemeral", "table");
    return model(
        "materialized='" + materialized + "'",
        select("@" + input.name()) + where(over),
        List.of(),
        input);
  }

  private Model distinct(Model input) {
    Expressions over = over(input.fields());
    addKeys(over, dice.between(1, 3));
    String sql = select("@" + input.name()).replaceFirst("select", "select distinct") + where(over);
    return stored(sql, fields, input);
  }

  /**
   * The first row for each key. The order goes on through all that is kept, or ties go by place.
   */
  private Model picked(Model input) {
    Expressions over = over(input.fields());
    List<String> partition = new ArrayList<>();
    if (partitionKeys(exact(input)).isEmpty()) {
      return rowByRow(input);
    }
    for (Field key :
        dice.shuffled(partitionKeys(exact(input))).stream().limit(dice.between(1, 2)).toList()) {
      partition.add(
          dice.oneIn(4)
              ? "coalesce(" + key.name() + ", " + over.of(key.kind(), 1) + ")"
              : key.name());
      add(partition.get(partition.size() - 1), key.kind());
    }
    List<Field> keys = List.copyOf(fields);
    List<Field> kept = dice.shuffled(exact(input)).stream().limit(4).toList();
    kept.forEach(field -> add(field.name(), field.kind()));
    boolean latest = dice.oneIn(2);
    boolean byPlace = input.equals(Model.EVENTS) && dice.oneIn(3);
    String order =
        dice.pick(exact(input)).name()
            + (latest ? " desc" : "")
            + dice.pick("", " nulls first", " nulls last")
            + (byPlace
                ? Oracle.tiesByPlace(latest)
                : kept.stream().map(field -> ", " + field.name()).collect(joining()));
    String from = "@" + input.name() + (byPlace ? Oracle.WITH_PLACES : "") + where(over);
    String by = String.join(", ", partition);
    String number = "row_number() over (partition by " + by + " order by " + order + ")";
    String columns = fields.stream().map(Field::name).collect(joining(", "));
    String after = dice.oneIn(3) ? over(fields).of(Kind.BOOL, 1) : "true";
    boolean isDistinctOn = dice.oneIn(3) && !byPlace && !isBigQuery();
    String sql =
        isDistinctOn || (dialect != Dialect.POSTGRES && dice.oneIn(2))
            ? "select * from ("
                + (isDistinctOn
                    ? select(from)
                            .replaceFirst(
                                "select",
                                Matcher.quoteReplacement("select distinct on (" + by + ")"))
                        + " order by "
                        + by
                        + ", "
                        + order
                    : select(from) + " qualify " + number + " = 1")
                + ") as firsts where "
                + after
            : "with numbered as ("
                + select(from)
                    .replaceFirst(
                        "select", Matcher.quoteReplacement("select " + number + " as place,"))
                + ")\nselect "
                + columns
                + " from numbered where "
                + after
                + " and place"
                + dice.pick(" = 1", " <= 1", " < 2");
    // Only the stream knows the places, so what reads such a model has to read its table.
    return byPlace ? model("materialized='table'", sql, keys, input) : stored(sql, keys, input);
  }

  /** SELECT DISTINCT over windows that span whole partitions. */
  private Model partitions(Model input) {
    Expressions over = over(input.fields());
    if (partitionKeys(exact(input)).isEmpty()) {
      return rowByRow(input);
    }
    Field key = dice.pick(partitionKeys(exact(input)));
    add(key.name(), key.kind());
    List<Field> keys = List.copyOf(fields);
    String whole = " over (partition by " + key.name();
    add(
        dice.pick(
                "count(*)",
                "sum(" + over.of(Kind.INT, 0) + ")",
                "max(" + over.of(Kind.INT, 1) + ")")
            + whole
            + ")",
        Kind.INT);
    for (Field field : dice.shuffled(exact(input)).stream().limit(2).toList()) {
      String order =
          " order by "
              + dice.pick(exact(input)).name()
              + dice.pick("", " desc")
              + ", "
              + field.name();
      boolean isLast = dice.oneIn(2);
      add(
          (isLast ? "last_value(" : "first_value(")
              + field.name()
              + ")"
              + whole
              + order
              + (isLast || dice.oneIn(2)
                  ? " rows between unbounded preceding and unbounded following)"
                  : ")"),
          field.kind());
    }
    return stored(
        select("@" + input.name()).replaceFirst("select", "select distinct") + where(over),
        keys,
        input);
  }

  private String union(Model input) {
    Expressions over = over(input.fields());
    String changed =
        input.fields().stream()
            .map(f -> f.kind() != Kind.INEXACT && dice.oneIn(4) ? over.of(f.kind(), 1) : f.name())
            .collect(joining(", "));
    String from = " from @" + input.name();
    return "(select *"
        + from
        + where(over)
        + " union all select "
        + changed
        + from
        + where(over)
        + ") as branches";
  }

  private Model rollup(Model input, String from) {
    return rollup(input.fields(), from, input);
  }

  private Model rollup(List<Field> columns, String from, Model... inputs) {
    Expressions over = over(columns);
    addKeys(over, dice.oneIn(8) ? 0 : dice.between(1, 3));
    List<Field> keys = List.copyOf(fields);
    for (int i = dice.between(1, 4); i > 0; i--) {
      Kind kind = dice.oneIn(6) ? Kind.INEXACT : dice.oneIn(3) ? Kind.INT : over.kind();
      add(over.aggregate(kind), kind);
    }
    String having =
        dice.oneIn(5)
            ? " having "
                + over.aggregate(Kind.INT)
                + dice.pick(" > 1", " < 3", isBigQuery() ? " & 1 = 0" : " % 2 = 0")
            : "";
    String groupBy = groupBy(keys);
    if (!keys.isEmpty() && dice.oneIn(12)) {
      // A key that isn't selected leaves nothing to tell the rows apart.
      groupBy +=
          ", " + dice.pick(columns.stream().filter(f -> f.kind() != Kind.INEXACT).toList()).name();
      keys = List.of();
    }
    String sql = select(from) + where(over) + groupBy + having;
    if (dice.oneIn(8)) {
      sql = "with grouped as (" + sql + ")\nselect * from grouped" + where(over(fields));
    }
    return stored(sql, keys, inputs);
  }

  /** Fewer or coarser keys over a rollup, which is what may stream from the events themselves. */
  private Model coarser(Model input) {
    Expressions overKeys = over(input.keys());
    addKeys(overKeys, input.keys().isEmpty() ? 0 : dice.between(0, 2));
    List<Field> keys = List.copyOf(fields);
    if (dice.oneIn(4)) {
      add("count(*)", Kind.INT);
    }
    for (Field field : dice.shuffled(exact(input)).stream().limit(2).toList()) {
      String function =
          switch (field.kind()) {
            case BOOL -> (isBigQuery() ? "logical_" : "bool_") + dice.pick("or", "and");
            case BIG ->
                dice.pick(
                    isBigQuery()
                        ? List.of("min", "max")
                        : List.of("sum", "sum", "sum", "min", "max"));
            case TEXT, DATE, INSTANT -> dice.pick("min", "max");
            default -> dice.pick("sum", "sum", "sum", "min", "max");
          };
      add(function + "(" + field.name() + ")", field.kind());
    }
    return stored(select("@" + input.name()) + where(overKeys) + groupBy(keys), keys, input);
  }

  private Model joined(Model left) {
    Model right = dice.oneIn(2) ? Model.PEOPLE : input(models);
    List<String> conditions = new ArrayList<>();
    for (Field a : exact(left)) {
      exact(right).stream()
          .filter(b -> b.kind() == a.kind())
          .forEach(b -> conditions.add("a." + a.name() + " = b." + b.name()));
    }
    if (conditions.isEmpty()) {
      return rollup(left, "@" + left.name());
    }
    String from =
        "@%s as a %s join @%s as b on %s"
            .formatted(
                left.name(),
                dice.pick("inner", "left", "left", "right", "full"),
                right.name(),
                dice.pick(conditions));
    List<Field> columns = new ArrayList<>();
    left.fields().forEach(field -> columns.add(new Field("a." + field.name(), field.kind())));
    right.fields().forEach(field -> columns.add(new Field("b." + field.name(), field.kind())));
    if (!dice.oneIn(3)) {
      return rollup(columns, from, left, right);
    }
    dice.shuffled(columns).stream().limit(5).forEach(field -> add(field.name(), field.kind()));
    return stored(select(from) + where(over(columns)), List.of(), left, right);
  }

  /** A set operation; or rollups that a constant keeps apart, which may stream. */
  private Model combined(Model first, Model second) {
    String operator =
        dice.pick("union all", "union all", "union all", "union", "except", "intersect");
    boolean grouped = dice.oneIn(2);
    List<String> parts = new ArrayList<>();
    for (Model input : List.of(first, second)) {
      items.clear();
      fields.clear();
      Expressions over = over(input.fields());
      boolean tagged = grouped && operator.equals("union all");
      add(tagged ? "'part " + parts.size() + "'" : over.of(Kind.TEXT, 0), Kind.TEXT);
      add(over.of(Kind.INT, 1), Kind.INT);
      add(grouped ? over.aggregate(Kind.INT) : over.of(Kind.INT, 0), Kind.INT);
      parts.add(select("@" + input.name()) + where(over) + (grouped ? " group by 1, 2" : ""));
    }
    return stored(
        String.join(
            "\n" + operator + (isBigQuery() && !operator.endsWith("all") ? " distinct\n" : "\n"),
            parts),
        List.of(),
        first,
        second);
  }

  /** Only windows whose value doesn't depend on the order of ties. */
  private Model windowed(Model input) {
    Expressions over = over(input.fields());
    List<Field> kept =
        input.keys().isEmpty()
            ? dice.shuffled(exact(input)).stream().limit(3).toList()
            : input.keys();
    kept.forEach(field -> add(field.name(), field.kind()));
    List<Field> keys = input.keys().isEmpty() ? List.of() : List.copyOf(fields);
    String function =
        dice.pick("rank()", "dense_rank()", "count(*)", "sum(" + over.of(Kind.INT, 0) + ")");
    String partition =
        dice.oneIn(5) || partitionKeys(kept).isEmpty()
            ? ""
            : "partition by " + dice.pick(partitionKeys(kept)).name();
    String order = " order by " + dice.pick(exact(input)).name() + dice.pick("", " desc");
    Field place = add(function + " over (" + partition + order + ")", Kind.INT);
    String sql = select("@" + input.name()) + where(over);
    return stored(
        dice.oneIn(2)
            ? sql
            : "select * from (" + sql + ") as ranked where " + place.name() + " <= 2",
        keys,
        input);
  }

  private Model withSubquery(Model input) {
    Model other = dice.oneIn(2) ? Model.PEOPLE : input();
    String mine = over(input.fields()).of(Kind.INT, 0);
    String theirs = over(other.fields()).of(Kind.INT, 0);
    String from = " from @" + other.name() + " as b";
    String condition =
        dice.pick(
            mine + " in (select " + theirs + from + ")",
            mine + " >= (select max(" + theirs + ") - 2" + from + ")",
            "not exists (select 1"
                + from
                + " where "
                + theirs
                + " = "
                + mine.replaceFirst("^[a-z]", "a.$0")
                + ")");
    return rollup(
        input.fields(),
        "(select * from @" + input.name() + " as a where " + condition + ") as kept",
        input,
        other);
  }

  private void addKeys(Expressions over, int count) {
    for (int i = 0; i < count; i++) {
      Kind kind = dice.oneIn(5) ? Kind.DATE : over.kind();
      add(over.of(kind, dice.oneIn(2) ? 0 : dice.between(1, 2)), kind);
    }
  }

  private Field add(String sql, Kind kind) {
    Field field = new Field("c" + models.size() + "_" + fields.size(), kind);
    items.add(sql + " as " + field.name());
    fields.add(field);
    return field;
  }

  private String select(String from) {
    return "select " + String.join(", ", items) + "\nfrom " + from;
  }

  private String where(Expressions over) {
    return dice.oneIn(3) ? "\nwhere " + over.of(Kind.BOOL, dice.between(1, 2)) : "";
  }

  private String groupBy(List<Field> keys) {
    boolean byAlias = dice.oneIn(3);
    return keys.isEmpty()
        ? ""
        : IntStream.range(0, keys.size())
            .mapToObj(i -> byAlias ? keys.get(i).name() : Integer.toString(i + 1))
            .collect(joining(", ", "\ngroup by ", ""));
  }

  private Model stored(String sql, List<Field> keys, Model... inputs) {
    List<String> configs = new ArrayList<>(List.of("materialized='table'", "materialized='table'"));
    if (dice.oneIn(3)) {
      configs.add(
          dice.pick(
              "materialized='table', meta={'accrue': {'stream': false}}",
              "materialized='incremental'",
              "materialized='ephemeral'"));
    }
    if (!keys.isEmpty()) {
      configs.add(
          "materialized='incremental', incremental_strategy='%s', unique_key=[%s]"
              .formatted(
                  dice.pick("merge", "delete+insert"),
                  keys.stream().map(key -> "'" + key.name() + "'").collect(joining(", "))));
    }
    (keys.isEmpty() ? fields : keys)
        .stream()
            .filter(field -> field.kind() == Kind.DATE || field.kind() == Kind.INSTANT)
            .forEach(
                day ->
                    configs.add(
                        "materialized='incremental', incremental_strategy='insert_overwrite', partition_by={'field': '%s', 'data_type': '%s', 'granularity': '%s'}"
                            .formatted(
                                day.name(),
                                day.kind() == Kind.DATE ? "date" : "timestamp",
                                dice.pick("day", "month"))));
    return model(dice.oneIn(12) ? "materialized='view'" : dice.pick(configs), sql, keys, inputs);
  }

  private Model model(String config, String sql, List<Field> keys, Model... inputs) {
    int depth = 1 + Arrays.stream(inputs).mapToInt(Model::depth).max().orElseThrow();
    return new Model(
        "m" + models.size(), config, sql, List.copyOf(fields), List.copyOf(keys), depth);
  }

  /** BigQuery doesn't partition by a float. */
  private List<Field> partitionKeys(List<Field> columns) {
    return columns.stream().filter(field -> !isBigQuery() || field.kind() != Kind.FLOAT).toList();
  }

  private boolean isBigQuery() {
    return dialect == Dialect.BIGQUERY;
  }

  private Expressions over(List<Field> columns) {
    return new Expressions(dice, dialect, columns);
  }

  private static List<Field> exact(Model model) {
    return model.fields().stream().filter(field -> field.kind() != Kind.INEXACT).toList();
  }
}
