package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.zetasql.ZetaSql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs every spelling, with NULLs and extremes, on the JVM, DuckDB and PostgreSQL. Translations run
 * far from UTC. The original text on its own engine is the oracle for DuckDB's and PostgreSQL's
 * spellings, and ZetaSQL, in its profile, for BigQuery's. {@code meanings.txt} is for Redshift's.
 */
class FunctionTableTest {
  private static final Pattern REDSHIFT_ONLY =
      Pattern.compile(
          "dateadd|datediff|getdate|json|varbyte|_hex|sha\\d|fnv|farm|listagg|regexp_|super|array|object\\(|ignore nulls|any_value|\\.\"|\\[");

  /** {@code -Daccrue.functions=round|trunc} runs only those. */
  private static final Pattern CHOSEN =
      Pattern.compile(System.getProperty("accrue.functions", ".*"));

  private static final Map<Dialect, Engine> TARGETS = new EnumMap<>(Dialect.class);
  private static final Map<Dialect, Engine> ORIGINALS = new EnumMap<>(Dialect.class);
  private static final Set<Expr> TRANSLATED = new HashSet<>();

  @BeforeAll
  static void connect() throws SQLException {
    TARGETS.put(DUCKDB, JdbcEngine.duckDb("Pacific/Chatham"));
    TARGETS.put(POSTGRES, JdbcEngine.postgres("Pacific/Chatham"));
    JdbcEngine asRedshift = JdbcEngine.postgres("Pacific/Chatham");
    TARGETS.put(REDSHIFT, asRedshift);
    asRedshift.execute("set standard_conforming_strings = off; set escape_string_warning = off");
    ORIGINALS.put(DUCKDB, JdbcEngine.duckDb("UTC"));
    ORIGINALS.put(POSTGRES, JdbcEngine.postgres("UTC"));
    if (ZetaSql.isOn()) {
      TARGETS.put(BIGQUERY, new ZetaEngine());
      ORIGINALS.put(BIGQUERY, new ZetaEngine());
    }
  }

  @AfterAll
  static void disconnect() throws SQLException {
    for (Engine engine :
        Stream.concat(TARGETS.values().stream(), ORIGINALS.values().stream()).toList()) {
      engine.close();
    }
  }

  @TestFactory
  Stream<DynamicTest> everySpellingMeansTheSameEverywhere() {
    return FunctionTable.INSTANCE.spellings().stream()
        .filter(spelling -> spelling.names().stream().anyMatch(CHOSEN.asMatchPredicate()))
        .map(
            spelling ->
                DynamicTest.dynamicTest(
                    spelling.names() + spelling.parameters(),
                    () -> assertThat(differences(Usage.of(spelling, "UTC"))).isEmpty()));
  }

  @TestFactory
  Stream<DynamicTest> everyCastMeansTheSameEverywhere() {
    return Stream.of(Dialect.values())
        .map(
            dialect ->
                DynamicTest.dynamicTest(
                    dialect.name(),
                    () -> assertThat(differences(Usage.casts(dialect, "UTC"))).isEmpty()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "round(odd_double_0, 1)",
        "round(odd_double_0, 2)",
        "trunc(odd_double_0, 2)",
        "safe_divide(odd_double_0, odd_double_1)",
        "safe_multiply(odd_double_0, odd_double_1)",
        "safe_add(odd_double_0, odd_double_0)",
        "safe_subtract(odd_double_0, -odd_double_0)",
        "upper(odd_text_0)",
        "lower(odd_text_0)",
        "safe_cast(odd_text_0 as int64)",
        "safe_cast(odd_text_0 as date)",
        "safe_cast(odd_text_0 as time)",
        "safe_cast(odd_text_0 as datetime)",
        "safe_cast(odd_text_0 as timestamp)",
        "json_value(odd_json_0, '$.a')",
        "to_json_string(big_0)"
      })
  void bigQuerysEdgesMeanTheSameEverywhere(String sql) {
    var samples = new SqlCompiler.NamedColumns("samples", Sample.BATCH.columns());
    Expr expr =
        SqlCompiler.expression(
            SqlText.of(sql, "test.sql"), BIGQUERY, List.of(samples), table -> null);
    assertThat(differences(List.of(new Usage(BIGQUERY, sql, expr, Spelling.Use.SCALAR)))).isEmpty();
  }

  /** The tests above pass over a spelling that ZetaSQL refuses, so the manual must name it. */
  @Test
  void manualListsTheFunctionsThatZetaSqlSkips() throws IOException {
    assumeTrue(ZetaSql.isOn(), "needs the Maven profile zetasql");
    Set<String> skipped = new TreeSet<>();
    Set<String> judged = new HashSet<>();
    for (Spelling spelling : FunctionTable.INSTANCE.spellings()) {
      for (String name : spelling.names()) {
        if (spelling.dialects().contains(BIGQUERY) && !judged.contains(name)) {
          boolean accepted =
              Usage.of(spelling, BIGQUERY, "UTC", name).stream()
                  .filter(usage -> isRepeatable(usage.expr()))
                  .anyMatch(usage -> new Agreement(usage).checkOriginal(ORIGINALS.get(BIGQUERY)));
          (accepted ? judged : skipped).add(name);
        }
      }
    }
    skipped.removeAll(judged);
    String page = Files.readString(Path.of("../docs/warehouses.md"));
    String list = page.substring(page.indexOf("### What ZetaSQL skips"));
    assertThat(skipped).filteredOn(name -> !list.contains("`" + name + "`")).isEmpty();
  }

  static boolean isRepeatable(Expr expr) {
    return expr.descendants()
        .noneMatch(
            e ->
                e instanceof Call call
                    && (Functions.readsClock(call) || Functions.isVolatile(call)));
  }

  static List<String> differences(List<Usage> usages) {
    assertThat(usages).as("uses that bind").isNotEmpty();
    List<String> differences = new ArrayList<>();
    for (Usage usage : usages) {
      if (isRepeatable(usage.expr())) {
        differences.addAll(check(usage).differences);
      }
    }
    return differences;
  }

  private static Agreement check(Usage usage) {
    Agreement agreement = new Agreement(usage);
    boolean first = TRANSLATED.add(usage.expr());
    if (first || usage.use() != Spelling.Use.SCALAR) {
      String onPostgres = agreement.translation(POSTGRES);
      for (Dialect target : List.of(POSTGRES, DUCKDB, REDSHIFT)) {
        String sql = agreement.translation(target);
        if (sql != null
            && (target != REDSHIFT
                || (first && !sql.equals(onPostgres) && !REDSHIFT_ONLY.matcher(sql).find()))) {
          // A dialect's own cast of text is kept on its engine, and reads it in the session's zone.
          boolean ownCast =
              target == usage.dialect() && sql.matches(".*cast.\\w+ as timestamptz.*");
          Engine engine =
              (ownCast ? ORIGINALS : TARGETS)
                  .get(target == REDSHIFT && ownCast ? POSTGRES : target);
          agreement.checkTranslation(engine, target.adapterType(), sql);
        }
      }
      String onBigQuery = agreement.translation(BIGQUERY);
      if (onBigQuery != null && TARGETS.containsKey(BIGQUERY)) {
        agreement.checkTranslation(TARGETS.get(BIGQUERY), "bigquery", onBigQuery);
      }
    }
    if (ORIGINALS.containsKey(usage.dialect())) {
      agreement.checkOriginal(ORIGINALS.get(usage.dialect()));
    }
    return agreement;
  }
}
