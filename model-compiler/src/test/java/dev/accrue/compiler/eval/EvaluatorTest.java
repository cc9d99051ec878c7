package dev.accrue.compiler.eval;

import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.INT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Vector;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EvaluatorTest {
  private static final Expr N = new ColumnRef(0, INT64);
  private static final Batch BATCH =
      Batch.ofRows(
          List.of(new Column("n", INT64)),
          Stream.of(5L, 0L, null, -2L).map(Collections::singletonList).toList());
  private static final Expr TENTH = bind("/", Literal.of(10), N);

  private final Failures failures = new Failures();

  @Test
  void failingRowIsReportedAndSpoilsNoOther() {
    assertThat(values(TENTH, Selection.all(4))).containsExactly(2L, null, null, -5L);
    assertThat(failures.reasons()).isEqualTo(Map.of(1, "division by zero"));
    assertThatThrownBy(() -> Evaluator.of(TENTH).evaluate(BATCH)).hasMessage("division by zero");
  }

  @Test
  void rowsThatAreNotSelectedCannotFail() {
    assertThat(values(TENTH, Selection.range(2, 4)).get(3)).isEqualTo(-5L);
    assertThat(failures.isEmpty()).isTrue();
  }

  @Test
  void branchesSeeOnlyTheirOwnRows() {
    Expr zero = bind("=", N, Literal.of(0));
    Expr negative = bind("<", TENTH, Literal.of(0));
    assertThat(values(bind("case", zero, Literal.of(7), TENTH), Selection.all(4)))
        .containsExactly(2L, 7L, null, -5L);
    assertThat(values(bind("coalesce", N, TENTH, Literal.of(9)), Selection.all(4)))
        .containsExactly(5L, 0L, 9L, -2L);
    assertThat(values(Exprs.or(zero, negative), Selection.all(4)))
        .containsExactly(false, true, null, true);
    assertThat(values(Exprs.and(Exprs.not(zero), negative), Selection.all(4)))
        .containsExactly(false, false, null, true);
    assertThat(failures.isEmpty()).isTrue();
  }

  @Test
  void filterPassesNoRowThatFailed() {
    Selection passed = Evaluator.of(Exprs.isNull(TENTH)).filter(BATCH, Selection.all(4), failures);
    assertThat(IntStream.range(0, passed.size()).map(passed::row)).containsExactly(2);
  }

  @Test
  void constantsAndTheClockFillTheBatch() {
    assertThat(values(Literal.of("a"), Selection.all(4))).containsExactly("a", "a", "a", "a");
    Instant before = Instant.now().truncatedTo(ChronoUnit.MICROS);
    List<Object> now = values(bind("now"), Selection.all(4));
    assertThat(now).hasSize(4).containsOnly(now.get(0));
    assertThat((Instant) now.get(0)).isBetween(before, Instant.now());
  }

  private static Expr bind(String spelling, Expr... arguments) {
    return Functions.bind(POSTGRES, spelling, List.of(arguments));
  }

  private List<Object> values(Expr expr, Selection rows) {
    Vector vector = Evaluator.of(expr).evaluate(BATCH, rows, failures);
    return IntStream.range(0, vector.size()).mapToObj(vector::get).toList();
  }
}
