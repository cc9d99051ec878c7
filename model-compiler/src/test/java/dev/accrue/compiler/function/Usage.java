package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT32;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.INTERVAL;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One use of a function over the samples: as its dialect writes it, and as it is bound. */
record Usage(Dialect dialect, String original, Expr expr, Spelling.Use use) {
  private static final Map<String, String> SYNTAX =
      Splitter.on(';')
          .withKeyValueSeparator("=>")
          .split(
              "is null=>%s is null;is true=>%s is true;is false=>%s is false;not=>not %s;between=>%s between %s and %s;"
                  + "extract=>extract(%s from %s);position=>position(%s in %s);[]=>(%s)[%s];in array=>%s = any(%s);"
                  + "current_date=>current_date;interval=>interval (%s) %s;percentile_cont=>percentile_cont(%s) within group (order by double_0);"
                  + "percentile_disc=>percentile_disc(%s) within group (order by double_0)");
  private static final Map<String, String> BIGQUERY_SYNTAX =
      Map.of(
          "[offset]", "%s[offset(%s)]",
          "[safe_offset]", "%s[safe_offset(%s)]",
          "[ordinal]", "%s[ordinal(%s)]",
          "[safe_ordinal]", "%s[safe_ordinal(%s)]",
          "array", "[%s]",
          "in array", "%s in unnest(%s)",
          "array_agg ignore nulls", "array_agg(%s ignore nulls order by serial_0 nulls last)");
  private static final String DATE_PART =
      "^'((?:iso)?(?:year|week)|\\w*second|minute|hour|day\\w*|month|quarter|date|week.wednesday.)'$";
  private static final Map<String, String> BIGQUERY_WORDS =
      Map.of(
          sql(interval("15 minutes"), BIGQUERY), "interval 15 minute",
          sql(interval("3 months"), BIGQUERY), "interval 3 month");
  private static final Pattern ORDERED = Pattern.compile("first|last|list|group_concat|\\w*agg.*");
  private static final Set<String> INFIX =
      Set.of("and", "or", "like", "ilike", "similar to", "is distinct from", "at time zone");
  private static final List<Sample> SCALARS =
      List.of(
          Sample.FLAG,
          Sample.INT,
          Sample.BIG,
          Sample.MONEY,
          Sample.FINE,
          Sample.FREE,
          Sample.SINGLE,
          Sample.DOUBLE,
          Sample.TEXT,
          Sample.DAY,
          Sample.CLOCK,
          Sample.LOCAL,
          Sample.INSTANT,
          Sample.BINARY);

  /** Every way to use the spelling that binds, with each kind of value for each argument. */
  static List<Usage> of(Spelling spelling, String zone) {
    return spelling.dialects().stream()
        .flatMap(
            dialect ->
                spelling.names().stream()
                    .flatMap(name -> of(spelling, dialect, zone, name).stream()))
        .toList();
  }

  static List<Usage> of(Spelling spelling, Dialect dialect, String zone, String name) {
    List<Usage> usages = new ArrayList<>();
    for (int arity = spelling.required(); arity <= spelling.params().size(); arity++) {
      List<List<Expr>> choices =
          IntStream.range(0, arity).mapToObj(i -> choices(spelling, dialect, i)).toList();
      for (List<Expr> arguments : combinations(choices)) {
        List<SortKey> order =
            name.startsWith("percentile") || ORDERED.matcher(name).matches()
                ? List.of(
                    new SortKey(
                        (name.startsWith("percentile") ? Sample.DOUBLE : Sample.SERIAL).column(0),
                        false,
                        false))
                : List.of();
        try {
          Expr expr =
              Functions.bindAggregate(
                  dialect,
                  SessionZone.of(dialect, () -> zone),
                  name,
                  arguments,
                  false,
                  null,
                  order);
          usages.add(new Usage(dialect, original(dialect, name, arguments), expr, spelling.use()));
        } catch (AccrueException refused) {
          // The test demands that some use of each spelling binds.
        }
      }
    }
    return usages;
  }

  /** Casts between all types, plain and safe. */
  static List<Usage> casts(Dialect dialect, String zone) {
    List<Usage> usages = new ArrayList<>();
    List<SqlType> types =
        Stream.of(
                BOOLEAN,
                INT32,
                INT64,
                SqlType.decimal(9, 1),
                Decimals.NUMERIC,
                FLOAT64,
                STRING,
                DATE,
                TIME,
                DATETIME,
                TIMESTAMP)
            .toList();
    for (Sample sample :
        Stream.concat(SCALARS.stream(), Stream.of(Sample.READABLE, Sample.PARSED))
            .filter(s -> exists(s, dialect))
            .toList()) {
      // BigQuery takes no digits in a cast.
      for (SqlType type :
          types.stream()
              .filter(t -> dialect != BIGQUERY || Types.inDialect(dialect, t).equals(t))
              .toList()) {
        for (boolean safe :
            dialect == BIGQUERY || dialect == DUCKDB ? List.of(false, true) : List.of(false)) {
          String original =
              (!safe ? "cast(" : dialect == BIGQUERY ? "safe_cast(" : "try_cast(")
                  + sql(sample.column(0), dialect)
                  + " as "
                  + TypeNames.write(dialect, type)
                  + ")";
          try {
            usages.add(
                new Usage(
                    dialect,
                    original,
                    Functions.cast(
                        dialect, SessionZone.of(dialect, () -> zone), sample.column(0), type, safe),
                    Spelling.Use.SCALAR));
          } catch (AccrueException refused) {
            // Not every pair of types has a cast.
          }
        }
      }
    }
    return usages;
  }

  /** Each choice once with the others' like it, and once with their next. */
  private static Set<List<Expr>> combinations(List<List<Expr>> choices) {
    Set<List<Expr>> combinations = new LinkedHashSet<>();
    int most = choices.stream().mapToInt(List::size).max().orElse(1);
    for (int shift = 0; shift < 2; shift++) {
      for (int i = 0; i < most; i++) {
        List<Expr> arguments = new ArrayList<>();
        for (List<Expr> choice : choices) {
          arguments.add(choice.get((i + (arguments.size() == 1 ? shift : 0)) % choice.size()));
        }
        combinations.add(arguments);
      }
    }
    return combinations;
  }

  private static boolean exists(Sample sample, Dialect dialect) {
    return switch (sample) {
      case FREE -> dialect == POSTGRES;
      case SINGLE, SMALL -> dialect != BIGQUERY;
      default -> true;
    };
  }

  private static List<Expr> choices(Spelling spelling, Dialect dialect, int position) {
    Function<List<Sample>, List<Expr>> columns =
        samples ->
            samples.stream().filter(s -> exists(s, dialect)).map(s -> s.column(position)).toList();
    String names = String.join(" ", spelling.names());
    boolean strftime = dialect == BIGQUERY || dialect == DUCKDB;
    return switch (spelling.param(position)) {
      case TEMPLATE -> texts("%s and 100%%", "<%05d>", "%8.2f");
      case ANY, VALUE ->
          columns.apply(
              names.matches(".*m(in|ax)_(by|null).*") && position == 1
                  ? List.of(Sample.SERIAL)
                  : spelling.use() == Spelling.Use.WINDOW
                      ? List.of(Sample.INT, Sample.MONEY, Sample.TEXT)
                      : SCALARS);
      case BOOLEAN -> with(columns.apply(List.of(Sample.FLAG)), Literal.TRUE);
      case INTEGER -> columns.apply(List.of(Sample.INT, Sample.BIG, Sample.SMALL));
      case COUNT ->
          with(
              spelling.use() == Spelling.Use.SCALAR
                  ? columns.apply(List.of(Sample.COUNT))
                  : List.of(),
              integer(1),
              integer(names.contains("sha2") ? 256 : 2),
              integer(spelling.use() == Spelling.Use.SCALAR ? -1 : 3));
      case NUMBER ->
          columns.apply(
              List.of(
                  Sample.INT,
                  Sample.BIG,
                  Sample.MONEY,
                  Sample.FINE,
                  Sample.FREE,
                  Sample.DOUBLE,
                  Sample.SINGLE));
      case FLOAT -> columns.apply(List.of(Sample.DOUBLE));
      case FRACTION -> List.of(Literals.number(dialect, "0.3"));
      case TEXT ->
          names.equals("interval")
              ? texts("1 day 02:00:00", "3", "1-6")
              : columns.apply(
                  List.of(names.matches(".*(date|time|strp).*") ? Sample.READABLE : Sample.TEXT));
      case CHARS ->
          with(
              spelling.use() == Spelling.Use.SCALAR
                  ? columns.apply(List.of(Sample.CHARS))
                  : List.of(),
              Literal.of(names.contains("regexp") ? "<\\\\>" : ","));
      case BYTES -> columns.apply(List.of(Sample.BINARY));
      case DATE -> columns.apply(List.of(Sample.DAY));
      case TIME -> columns.apply(List.of(Sample.CLOCK));
      case MOMENT -> columns.apply(List.of(Sample.DAY, Sample.LOCAL, Sample.INSTANT));
      case INTERVAL ->
          with(
              names.contains("generate") ? List.of() : columns.apply(List.of(Sample.SPAN)),
              interval(names.contains("generate") ? "100000 days" : "15 minutes"),
              interval(names.contains("generate") ? "40000 days" : "3 months"));
      case PART ->
          position == 2 && names.equals("interval")
              ? texts("month")
              : texts(
                  "year",
                  "microsecond",
                  "millisecond",
                  "second",
                  "minute",
                  "hour",
                  "day",
                  "week",
                  "month",
                  "quarter",
                  "isoyear",
                  "dayofweek",
                  "dayofyear",
                  dialect == BIGQUERY ? "isoweek" : "dow",
                  dialect == BIGQUERY ? "week(wednesday)" : "isodow",
                  dialect == BIGQUERY ? "date" : "epoch");
      case ZONE ->
          with(
              columns.apply(List.of(Sample.ZONE)),
              Literal.of("america/chicago"),
              Literal.of(dialect == DUCKDB ? "UTC" : "+05:30"));
      case PATTERN ->
          with(columns.apply(List.of(Sample.PATTERN)), Literal.of("%b%"), Literal.of("%!%%"));
      case REGEX ->
          Stream.concat(
                  texts("[a-z]+(\\d+)", "^a.*", "e.b", "x*", "(,)|c$").stream(),
                  Stream.of(Sample.CHARS.column(position)))
              .toList();
      case FORMAT ->
          strftime
              ? texts(
                  "%Y-%m-%d",
                  "%Y-%m-%d %H:%M:%S",
                  "%d %b %Y",
                  "%m/%d/%y %I:%M %p",
                  "%A %B %j %u %w %U %W %V %G",
                  dialect == BIGQUERY ? "%FT%H:%M:%E*SZ" : "%Y-%m-%dT%H:%M:%S.%gZ",
                  "%H:%M:%S")
              : texts(
                  "YYYY-MM-DD",
                  "YYYY-MM-DD HH24:MI:SS",
                  "DD Mon YYYY",
                  "MM/DD/YY HH12:MI AM",
                  "Day FMMonth DDD D ID IW IYYY WW \"Q\"Q MON dy FMDD",
                  "YYYY-MM-DD\"T\"HH24:MI:SS.MS");
      case OPTION ->
          names.contains("like") && !names.contains("regexp")
              ? texts("!")
              : names.contains("code") ? texts("hex", "base64") : texts("i", "g", "e");
      case JSON ->
          columns.apply(
              dialect == POSTGRES
                  ? List.of(Sample.PARSED)
                  : List.of(Sample.PARSED, Sample.DOCUMENT));
      case PATH ->
          dialect == POSTGRES ? texts("{b,c}", "{0}") : texts("$.a", "$.b.c", "$[1]", "$.b.c[0]");
      case KEY -> texts("a", "b", "d", "e");
      case ARRAY -> columns.apply(List.of(Sample.NUMBERS, Sample.WORDS));
      case MAP -> columns.apply(List.of(Sample.LOOKUP));
      case STRUCT -> columns.apply(List.of(Sample.RECORD));
    };
  }

  private static List<Expr> with(List<Expr> columns, Expr... constants) {
    return Stream.concat(columns.stream(), Stream.of(constants)).toList();
  }

  private static List<Expr> texts(String... texts) {
    return Stream.of(texts).<Expr>map(Literal::of).toList();
  }

  private static Expr integer(long value) {
    return new Literal(value, INT32);
  }

  private static Expr interval(String text) {
    return new Literal(ValueText.parse(INTERVAL, text), INTERVAL);
  }

  private static String original(Dialect dialect, String name, List<Expr> arguments) {
    // BigQuery's date parts are bare words, and an interval that it adds has one of them.
    List<String> sql =
        arguments.stream()
            .map(argument -> sql(argument, dialect))
            .map(
                text ->
                    dialect == BIGQUERY
                        ? BIGQUERY_WORDS.getOrDefault(text, text.replaceFirst(DATE_PART, "$1"))
                        : text)
            .toList();
    String syntax =
        dialect == BIGQUERY
            ? BIGQUERY_SYNTAX.getOrDefault(name, SYNTAX.get(name))
            : SYNTAX.get(name);
    if (syntax != null && syntax.split("%s", -1).length == sql.size() + 1) {
      return String.format(syntax, sql.toArray());
    }
    if (dialect == BIGQUERY && name.equals("struct") && sql.size() > 1) {
      return "struct(" + sql.get(1) + " as a)";
    }
    if (name.equals("in")) {
      return sql.get(0) + " in (" + sql.get(1) + ")";
    }
    if (name.equals("case")) {
      return "case when "
          + sql.get(0)
          + " then "
          + sql.get(1)
          + (sql.size() > 2 ? " else " + sql.get(2) : "")
          + " end";
    }
    if (INFIX.contains(name) || !Character.isLetter(name.charAt(0))) {
      return sql.size() == 1
          ? name + " " + sql.get(0)
          : sql.get(0) + " " + name + " " + String.join(" escape ", sql.subList(1, sql.size()));
    }
    String list =
        String.join(", ", sql)
            + (ORDERED.matcher(name).matches() ? " order by serial_0 nulls last" : "");
    return name.endsWith(" ignore nulls")
        ? name.replace(" ", "").replace("ignorenulls", "(" + list + " ignore nulls)")
        : name + "(" + list + ")";
  }

  static String sql(Expr expr, Dialect target) {
    return sql(expr, target, "");
  }

  static String sql(Expr expr, Dialect target, String over) {
    if (expr instanceof ColumnRef column) {
      return Sample.BATCH.columns().get(column.id()).name();
    }
    return expr instanceof Literal literal
        ? Literals.write(target, literal.type(), literal.value())
        : Functions.write(
            expr,
            target,
            operand -> sql(operand, target, over),
            expr instanceof AggregateCall ? over : "");
  }

  @Override
  public String toString() {
    return dialect.adapterType() + ": " + original;
  }
}
