package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.SqlType.FLOAT32;
import static dev.accrue.compiler.type.SqlType.INTERVAL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares what the JVM and the engines make of one {@link Usage}, and collects the differences.
 */
final class Agreement {
  private static final String GROUPED =
      "select mod(id, 9) as id, %s as x from samples where id < "
          + Sample.ORDINARY_ROWS
          + " group by 1";
  private static final String OVER = " over (partition by mod(id, 9) order by id)";

  /** Differences that are known, each with its reason in the file. */
  private static final List<Pattern> LIMITS =
      resource("known-differences.txt").map(Pattern::compile).toList();

  final List<String> differences = new ArrayList<>();

  private final Usage usage;
  private final Map<Integer, Object> expected = new HashMap<>();
  private final Failures failures = new Failures();
  private final boolean onJvm;
  private boolean known;

  Agreement(Usage usage) {
    this.usage = usage;
    Expr expr = usage.expr();
    onJvm = runsOnJvm(expr);
    if (onJvm) {
      Vector values =
          Evaluator.of(expr).evaluate(Sample.BATCH, Selection.all(Sample.ROWS), failures);
      IntStream.range(0, Sample.ROWS)
          .filter(row -> !failures.contains(row))
          .forEach(row -> expected.put(row, values.get(row)));
      known = true;
    }
  }

  /** The lines of a resource, without comments and blank ones. */
  static Stream<String> resource(String name) {
    try (var in = Agreement.class.getResourceAsStream(name)) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"));
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The SQL for a target, or null if the function has no translation to it. */
  String translation(Dialect target) {
    try {
      return Usage.sql(usage.expr(), target, usage.use() == Spelling.Use.WINDOW ? OVER : "");
    } catch (AccrueException refused) {
      assertThat(refused).hasMessageContaining("no faithful translation");
      return null;
    }
  }

  /**
   * The engine must give the expected values in the call's type, and fail where the JVM does. One
   * whose numbers are narrower than the dialect's may fail on an extreme value, but not differ.
   */
  void checkTranslation(Engine engine, String label, String sql) {
    try {
      Engine.Answer answer =
          ask(
              engine,
              sql,
              (type().isNumeric() || type().equals(INTERVAL))
                  && !label.equals(usage.dialect().adapterType()));
      compare(label, sql, answer, !label.equals("postgres"));
      SqlType wanted = TypeNames.parse(engine.dialect(), TypeNames.write(engine.dialect(), type()));
      boolean sameType =
          (engine.dialect() == DUCKDB && !type().isNested())
              ? answer.type().equals(wanted)
              : answer.type().kind() == wanted.kind();
      if (!sameType && label.equals(engine.dialect().adapterType()) && !answer.values().isEmpty()) {
        report(label, sql, "has type " + answer.type() + ", not " + wanted);
      }
    } catch (SQLException e) {
      if (!known || !expected.isEmpty()) {
        report(label, sql, e.getMessage());
      }
    }
    failures.reasons().keySet().stream()
        .limit(2)
        .forEach(row -> checkFailure(engine, label, sql, row));
  }

  private Engine.Answer ask(Engine engine, String sql, boolean mayOverflow) throws SQLException {
    try {
      return engine.ask(query(sql), type());
    } catch (SQLException e) {
      if (!mayOverflow || usage.use() != Spelling.Use.SCALAR) {
        throw e;
      }
      return engine.ask(query(sql) + " and id < " + Sample.ORDINARY_ROWS, type());
    }
  }

  static boolean runsOnJvm(Expr expr) {
    return expr.descendants()
        .allMatch(
            e ->
                e instanceof Call call
                    ? Functions.runsOnJvm(call)
                    : e instanceof ColumnRef || e instanceof Literal);
  }

  /** The dialect's own engine must agree. False if it doesn't accept the original text at all. */
  boolean checkOriginal(Engine engine) {
    String sql = usage.original() + (usage.use() == Spelling.Use.WINDOW ? OVER : "");
    try {
      Engine.Answer answer = engine.ask(query(sql), type());
      compare("the original", sql, answer, false);
      boolean approximated = type().isFloat() && answer.type().kind() == Kind.DECIMAL;
      if (answer.type().kind() != type().kind()
          && family(answer.type()) != family(type())
          && !approximated
          && !type().isNested()
          && !answer.values().isEmpty()) {
        report("the original", sql, "has type " + answer.type() + ", not " + type());
      }
      failures.reasons().keySet().stream()
          .limit(2)
          .forEach(row -> checkFailure(engine, "the original", sql, row));
      return true;
    } catch (SQLException e) {
      // Accrue accepts some calls that the engine doesn't, and gives a value for a few it fails on.
      return false;
    }
  }

  private static Kind family(SqlType type) {
    return type.isInteger() || type.equals(Decimals.WIDE_INTEGER) ? Kind.INT64 : type.kind();
  }

  private SqlType type() {
    return usage.expr().type();
  }

  private String query(String sql) {
    if (usage.use() == Spelling.Use.AGGREGATE) {
      return GROUPED.replace("%s", sql);
    }
    String rows =
        failures.isEmpty()
            ? (onJvm ? "true" : "id < " + Sample.ORDINARY_ROWS)
            : failures.reasons().keySet().stream()
                .map(String::valueOf)
                .collect(joining(", ", "id not in (", ")"));
    return "select id, " + sql + " as x from samples where " + rows;
  }

  private void checkFailure(Engine engine, String label, String sql, int row) {
    try {
      Object value =
          engine
              .ask("select id, " + sql + " as x from samples where id = " + row, type())
              .values()
              .get(row);
      String reason = failures.reasons().get(row);
      boolean pastLimit =
          reason.contains("years 1 to 9999") || String.valueOf(value).matches("NaN|-?[Ii]nfinity");
      if (!pastLimit) {
        report(
            label,
            sql,
            "gives " + value + " for " + inputs(row) + " where the JVM says: " + reason);
      }
    } catch (SQLException agreed) {
      // Both fail.
    }
  }

  private void compare(String label, String sql, Engine.Answer answer, boolean narrowed) {
    if (!known) {
      expected.putAll(answer.values());
      known = true;
    }

    boolean inexact =
        type().isFloat()
            || (narrowed
                && type().kind() == Kind.DECIMAL
                && !type().equals(TypeNames.storedDecimal(DUCKDB, type())));
    answer.values().entrySet().stream()
        .filter(
            entry ->
                expected.containsKey(entry.getKey())
                    && !same(type(), expected.get(entry.getKey()), entry.getValue(), inexact))
        .findFirst()
        .ifPresent(
            entry ->
                report(
                    label,
                    sql,
                    "gives "
                        + entry.getValue()
                        + " for "
                        + inputs(entry.getKey())
                        + ", not "
                        + expected.get(entry.getKey())));
  }

  private static boolean same(SqlType type, Object a, Object b, boolean inexact) {
    if (a instanceof Number x && b instanceof Number y) {
      if (inexact || x instanceof Double || y instanceof Double) {
        double tolerance =
            (type.equals(FLOAT32) ? 1e-6 : 1e-12) * Math.abs(x.doubleValue())
                + (type.isFloat() ? 0 : 1e-17);
        return Double.compare(x.doubleValue(), y.doubleValue()) == 0
            || Math.abs(x.doubleValue() - y.doubleValue()) <= tolerance;
      }
      return new BigDecimal(x.toString()).compareTo(new BigDecimal(y.toString())) == 0;
    }
    if (a instanceof List<?> x && b instanceof List<?> y) {
      return x.size() == y.size()
          && IntStream.range(0, x.size())
              .allMatch(
                  i ->
                      same(
                          type.fields().get(type.kind() == Kind.ARRAY ? 0 : i).type(),
                          x.get(i),
                          y.get(i),
                          inexact));
    }
    if (a instanceof String x
        && b instanceof String y
        && (x.startsWith("{") || x.startsWith("["))) {
      // PostgreSQL puts blanks into JSON.
      return x.replaceAll("([:,]) ", "$1").equals(y.replaceAll("([:,]) ", "$1"));
    }
    return Objects.deepEquals(a, b);
  }

  private String inputs(int row) {
    return usage
        .expr()
        .descendants()
        .distinct()
        .filter(ColumnRef.class::isInstance)
        .map(e -> Usage.sql(e, DUCKDB) + "=" + Sample.BATCH.vector(((ColumnRef) e).id()).get(row))
        .toList()
        .toString();
  }

  void report(String label, String sql, String problem) {
    String difference = (usage + " | on " + label + " " + problem + " | " + sql).replace('\n', ' ');
    if (LIMITS.stream().noneMatch(limit -> limit.matcher(difference).lookingAt())) {
      differences.add(difference);
    }
  }
}
