package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.common.base.Splitter;
import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class MeaningsTest {
  private static final List<Column> COLUMNS =
      List.of(
          new Column("seen", TIMESTAMP),
          new Column("day", DATE),
          new Column("n", INT64),
          new Column("body", STRING));

  @TestFactory
  List<DynamicTest> expressionsMeanWhatTheirManualsSay() {
    List<DynamicTest> tests = new ArrayList<>();
    Dialect section = BIGQUERY;
    for (String line : Agreement.resource("meanings.txt").toList()) {
      if (line.startsWith("[")) {
        section = Dialect.named(line.substring(1, line.length() - 1));
      } else {
        Dialect dialect = section;
        List<String> sides = Splitter.on(" => ").splitToList(line);
        tests.add(DynamicTest.dynamicTest(line, () -> check(dialect, sides.get(0), sides.get(1))));
      }
    }
    return tests;
  }

  @TestFactory
  Stream<DynamicTest> redshiftsExamplesGiveWhatItsReferencePrints() {
    return Agreement.resource("redshift-examples.txt")
        .map(
            line ->
                DynamicTest.dynamicTest(
                    line,
                    () -> {
                      List<String> sides = Splitter.on(" => ").splitToList(line);
                      assertPrints(bind(Dialect.REDSHIFT, sides.get(0)), sides.get(1));
                    }));
  }

  private static void assertPrints(Expr expr, String printed) {
    Object value = Evaluator.of(expr).evaluate(new Batch(List.of(), List.of(), 1)).get(0);
    if (value instanceof Double real) {
      // It prints 15 digits.
      assertThat(real).isCloseTo(Double.parseDouble(printed), withinPercentage(1e-12));
    } else if (value instanceof byte[] bytes) {
      assertThat(HexFormat.of().formatHex(bytes)).isEqualTo(printed);
    } else {
      assertThat(value)
          .isEqualTo(printed.equals("NULL") ? null : ValueText.parse(expr.type(), printed));
    }
  }

  @Test
  void bigQueryKeepsTheFormsThatPrunePartitions() {
    for (String sql :
        List.of(
            "date(seen) >= date '2024-01-01'",
            "date_trunc(day, month) = date_trunc(current_date(), month)",
            "timestamp_trunc(seen, hour) > timestamp_add(current_timestamp(), interval (-3) hour)",
            "date_trunc(day, week(tuesday)) in (date '2024-01-02', date '2024-01-09')",
            "json_value(body, '$.a.b')",
            "n + 1")) {
      assertThat(write(bind(BIGQUERY, sql), BIGQUERY)).isEqualTo(sql);
    }
  }

  @Test
  void functionThatATargetLacksIsNamed() {
    assertThatThrownBy(() -> write(bind(BIGQUERY, "farm_fingerprint(body)"), POSTGRES))
        .hasMessage("'farm_fingerprint' has no faithful translation to postgres");
  }

  @Test
  void nestingThatDoublesEachTimeIsRefused() {
    assertThatThrownBy(() -> bind(BIGQUERY, "right(".repeat(40) + "body" + ", 2)".repeat(40)))
        .hasMessageContaining("too deeply nested");
    assertThatThrownBy(() -> write(bind(BIGQUERY, "n" + " / n".repeat(40)), DUCKDB))
        .hasMessageContaining("too deeply nested");
  }

  @Test
  void constantsAreFoldedAndTheClockIsNot() {
    assertThat(bind(BIGQUERY, "date_add('2024-01-31', interval 1 + 1 day)"))
        .isEqualTo(new Literal(LocalDate.of(2024, 2, 2), DATE));
    assertThat(bind(BIGQUERY, "current_date() - 7").descendants())
        .anyMatch(e -> e instanceof Call call && Functions.readsClock(call));
    assertThat(Functions.isVolatile((Call) bind(DUCKDB, "random()"))).isTrue();
    assertThat(Functions.runsOnJvm((Call) bind(POSTGRES, "age(seen, day)"))).isFalse();
  }

  private static void check(Dialect dialect, String sql, String expected) {
    if (expected.startsWith("! ")) {
      assertThatThrownBy(() -> evaluate(dialect, sql))
          .isInstanceOf(AccrueException.class)
          .hasMessageContaining(expected.substring(2));
    } else {
      assertThat(evaluate(dialect, sql)).isEqualTo(expected);
    }
  }

  private static String evaluate(Dialect dialect, String sql) {
    Expr expr = bind(dialect, sql);
    Object value = Evaluator.of(expr).evaluate(new Batch(List.of(), List.of(), 1)).get(0);
    return (value == null ? "NULL" : ValueText.format(expr.type(), value)) + " : " + expr.type();
  }

  private static Expr bind(Dialect dialect, String sql) {
    return SqlCompiler.expression(
        SqlText.of(sql, "test.sql"),
        dialect,
        List.of(new SqlCompiler.NamedColumns("t", COLUMNS)),
        table -> null);
  }

  private static String write(Expr expr, Dialect target) {
    return SqlWriter.write(expr, target, id -> COLUMNS.get(id).name());
  }
}
