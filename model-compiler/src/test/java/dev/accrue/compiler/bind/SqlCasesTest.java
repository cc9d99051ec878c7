package dev.accrue.compiler.bind;

import static dev.accrue.compiler.bind.Engines.TABLES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.SqlWriter;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;

/** Runs each query, and its translations, on real engines. See {@link SqlCase} for the files. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SqlCasesTest {
  private static final Pattern ENDS_SORTED = Pattern.compile("(?s).*order by (?!.*\\) )[^\n]*[^)]");

  private final Engines engines = new Engines();

  SqlCasesTest() throws SQLException {}

  @AfterAll
  void close() throws SQLException {
    engines.close();
  }

  @TestFactory
  Stream<DynamicTest> cases() {
    return SqlCase.all().stream().map(each -> dynamicTest(each.name(), () -> check(each)));
  }

  private void check(SqlCase given) {
    List<String> check = given.check();
    switch (check.get(0)) {
      case "error" ->
          assertThatThrownBy(() -> translate(given.text(), given.dialect(), given.dialect()))
              .isInstanceOf(AccrueException.class)
              .hasMessageStartingWith("model.sql:" + check.get(1) + ": ")
              .hasMessageContaining(given.expected());
      case "written" ->
          assertThat(translate(given.text(), given.dialect(), Dialect.named(check.get(1))))
              .isEqualTo(given.expected());
      case "rows" -> compare(given, given.expected().lines().toList(), List.of());
      case "duckdb" ->
          compare(given, engines.run(Dialect.DUCKDB, given.expected()).rows(), List.of());
      default -> {
        Engines.Result own = engines.run(given.dialect(), given.sql());
        compare(given, own.rows(), own.names());
      }
    }
  }

  private void compare(SqlCase given, List<String> rows, List<String> names) {
    for (Dialect engine : Engines.DIALECTS) {
      String sql = translate(given.text(), given.dialect(), engine);
      Engines.Result result = engines.run(engine, sql);
      compareRows(given, result.rows(), rows, sql);
      assertThat(names.isEmpty() ? names : result.names()).as(sql).isEqualTo(names);
    }
    // Neither warehouse can be run here, so their SQL is read back and then run on DuckDB.
    for (Dialect target : List.of(Dialect.BIGQUERY, Dialect.REDSHIFT)) {
      String written;
      try {
        written = translate(given.text(), given.dialect(), target);
      } catch (AccrueException refused) {
        assertThat(refused)
            .hasMessageContaining("model.sql:")
            .hasMessageContaining(target.adapterType());
        continue;
      }
      if (!given.name().contains("one way")) {
        String back = translate(SqlText.of(written, written), target, Dialect.DUCKDB);
        compareRows(given, engines.run(Dialect.DUCKDB, back).rows(), rows, written);
      }
    }
  }

  private static void compareRows(
      SqlCase given, List<String> actual, List<String> rows, String sql) {
    if (ENDS_SORTED.matcher(given.sql()).matches()) {
      assertThat(actual).as(sql).containsExactlyElementsOf(rows);
    } else {
      assertThat(actual).as(sql).containsExactlyInAnyOrderElementsOf(rows);
    }
  }

  @Test
  void everyKeywordCanNameAColumnAndATable() {
    String asColumn = "select @ + 1 as n from (select v as @ from t) as x where @ = 10 order by @";
    String asTable =
        "with @ as (select v from t) select @.v + 1 from @ join u on @.v = 10 and id = 1";
    for (Dialect engine : Engines.DIALECTS) {
      String list =
          engine == Dialect.DUCKDB
              ? "select keyword_name from duckdb_keywords()"
              : "select word from pg_get_keywords()";
      for (String word : engines.run(engine, list).rows()) {
        for (String query : List.of(asColumn, asTable)) {
          String sql =
              translate(SqlText.of(query.replace("@", engine.quote(word)), "m"), engine, engine);
          assertThat(engines.run(engine, sql).rows()).as(sql).containsExactly("11");
        }
      }
    }
  }

  @Test
  void longChainsWork() {
    String ors = chain(5_000, "v = @", " or ");
    String ands = chain(5_000, "id <> -@ - 1", " and ");
    String in = "id in (" + chain(10_000, "@", ", ") + ")";
    String choice = "case " + chain(2_000, "when v = @ then @", " ") + " end";
    String sum = chain(300, "id", " + ");
    String sql =
        "select " + choice + ", " + sum + " from t where id = 2 and (" + ors + ") and " + in;
    for (Dialect engine : Engines.DIALECTS) {
      assertThat(
              engines.run(engine, translate(SqlText.of(sql, "m"), Dialect.POSTGRES, engine)).rows())
          .containsExactly("20|600");
    }
    String unions = chain(2_000, "select @ as n", " union all ");
    String ctes =
        "with c0 as (select 1 as n), "
            + IntStream.range(1, 500)
                .mapToObj(
                    i ->
                        "c"
                            + i
                            + " as (select a.n from c"
                            + (i - 1)
                            + " a join c"
                            + (i - 1)
                            + " b using (n))")
                .collect(Collectors.joining(", "))
            + " select n from c499";
    for (String query : List.of("select id from t where " + ands, unions, ctes)) {
      assertThat(translate(SqlText.of(query, "m"), Dialect.DUCKDB, Dialect.DUCKDB).length())
          .isBetween(query.length() / 2, query.length() * 3);
    }
  }

  @Test
  void aStringGoesOnOverManyLines() {
    String sql = "select " + chain(100_000, "'@'", "\n") + " as a, 'b'\n'c' as b";
    assertThat(
            engines
                .run(
                    Dialect.DUCKDB,
                    translate(SqlText.of(sql, "m"), Dialect.POSTGRES, Dialect.DUCKDB))
                .rows())
        .containsExactly(chain(100_000, "@", "") + "|bc");
  }

  @Test
  void inputPastALimitIsRefusedAndInputBelowItWorks() {
    for (String around :
        List.of("(@)", "abs(@)", "(select @)", "case when true then @ end", "not @")) {
      String start = around.startsWith("not") ? "id > 0" : "id";
      assertThat(plan("select " + nest(around, start, 90) + " from t").outputs()).hasSize(1);
      assertThatThrownBy(() -> plan("select " + nest(around, start, 3_000) + " from t"))
          .isInstanceOf(AccrueException.class)
          .hasMessageContaining(around.startsWith("not") ? "more than 400" : "more than 100");
    }
    assertThatThrownBy(() -> plan("select " + nest("- ".repeat(99) + "(@)", "1", 99)))
        .hasMessageContaining("more than 400 operators deep");
    assertThatThrownBy(() -> plan("select " + chain(20_000, "id", " + ") + " from t"))
        .hasMessageContaining("more than 400 operators deep");
    String doubling =
        IntStream.range(0, 60)
            .mapToObj(i -> "a" + i + " + a" + i + " as a" + (i + 1))
            .collect(Collectors.joining(", "));
    assertThatThrownBy(() -> plan("select id as a0, " + doubling + " from t"))
        .hasMessageContaining("too large");
    String any = nest("true > any (select @)", "true", 30);
    assertThatThrownBy(() -> plan("select " + any))
        .hasMessageContaining("once aliases are spelt out");
  }

  @Test
  void aTableCanBeReplacedWithAQuery() {
    Plan plan =
        plan(
            "select k, sum(v) from t where exists (select 1 from t as b where b.id = t.id) group by k");
    for (Dialect engine : Engines.DIALECTS) {
      String sql =
          SqlWriter.write(plan, engine, (TableName table) -> "(select * from t where id = 1)");
      assertThat(engines.run(engine, sql).rows()).containsExactly("a|10");
    }
  }

  @Test
  void anExpressionReadsItsScopesInOrder() {
    List<SqlCompiler.NamedColumns> scopes =
        List.of(
            new SqlCompiler.NamedColumns("old", plan("select id, v from t").columns()),
            new SqlCompiler.NamedColumns("new", plan("select id, v as w from t").columns()));
    SqlText text = SqlText.of("id = NEW.id and w > old.v", "config");
    assertThat(
            SqlWriter.write(
                SqlCompiler.expression(text, Dialect.DUCKDB, scopes, TABLES),
                Dialect.DUCKDB,
                id -> "c" + id))
        .isEqualTo("c0 = c2 and c3 > c1");
  }

  private static String nest(String around, String start, int depth) {
    int at = around.indexOf('@');
    return around.substring(0, at).repeat(depth) + start + around.substring(at + 1).repeat(depth);
  }

  private static String chain(int length, String format, String separator) {
    return IntStream.range(0, length)
        .mapToObj(i -> format.replace("@", Integer.toString(i)))
        .collect(Collectors.joining(separator));
  }

  private static Plan plan(String sql) {
    return SqlCompiler.plan(SqlText.of(sql, "model.sql"), Dialect.DUCKDB, TABLES);
  }

  private static String translate(SqlText sql, Dialect from, Dialect to) {
    return SqlCompiler.translate(sql, from, to, TABLES);
  }
}
