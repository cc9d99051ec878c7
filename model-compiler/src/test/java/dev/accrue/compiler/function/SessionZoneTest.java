package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle is the original text on its own engine, in a session that has the zone. */
class SessionZoneTest {
  /** The samples lie around this zone's changes of the clock. */
  private static final String CHICAGO = "America/Chicago";

  private static final List<String> WRITTEN =
      List.of(
          "instant_0 >= '2024-11-03'",
          "instant_0 < '2024-11-03 01:15:00'",
          "instant_0 < '2024-11-03 01:15:00-05'",
          "instant_0 between date '2023-01-01' and timestamp '2024-04-01 01:00:00'",
          "instant_0 > timestamptz '2024-04-01 00:00:00'",
          "instant_0 in (local_0, day_0)",
          "coalesce(instant_0, '2020-07-01')",
          "case when flag_0 then instant_0 else local_0 end",
          "date_trunc('month', instant_0)::date",
          "date_trunc('month', day_0)::date",
          "instant_0 + interval '1 day'",
          "instant_0 - interval '7 months 2 days 3 hours'",
          "instant_0 + count_0 * interval '1 day'",
          "'at ' || instant_0");

  @ParameterizedTest
  @CsvSource({"POSTGRES, " + CHICAGO, "DUCKDB, " + CHICAGO, "POSTGRES, <+0530>-05:30"})
  void everyUseOfATimestampMeansWhatItDoesInTheSession(Dialect dialect, String zone)
      throws SQLException {
    List<Usage> usages = new ArrayList<>(Usage.casts(dialect, zone));
    if (zone.equals(CHICAGO)) {
      FunctionTable.INSTANCE.spellings().forEach(s -> usages.addAll(Usage.of(s, zone)));
    }
    WRITTEN.forEach(
        sql -> usages.add(new Usage(dialect, sql, bind(dialect, zone, sql), Spelling.Use.SCALAR)));
    usages.removeIf(usage -> usage.dialect() != dialect || !isAboutTimestamps(usage));
    List<String> differences = new ArrayList<>();
    try (Engine engine = dialect == DUCKDB ? JdbcEngine.duckDb(zone) : JdbcEngine.postgres(zone)) {
      for (Usage usage : usages) {
        Agreement agreement = new Agreement(usage);
        String sql = agreement.translation(dialect);
        if (sql != null) {
          agreement.checkTranslation(engine, dialect.adapterType(), sql);
        }
        agreement.checkOriginal(engine);
        differences.addAll(agreement.differences);
      }
    }
    assertThat(usages).hasSizeGreaterThan(20);
    assertThat(differences).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "local_0::date",
        "instant_0 > instant_1",
        "instant_0 + interval '3 hours'",
        "extract(epoch from instant_0)",
        "(instant_0 at time zone 'UTC')::date",
        "date_trunc('month', day_0)::date"
      })
  void planThatDoesNotDependOnTheZoneIsTheSameInAll(String sql) {
    assertThat(bind(POSTGRES, CHICAGO, sql)).isEqualTo(bind(POSTGRES, "UTC", sql));
  }

  @ParameterizedTest
  @ValueSource(strings = {"instant_0::date", "current_date", "localtimestamp", "'today'::date"})
  void planThatDependsOnTheZoneRecordsIt(String sql) {
    Expr inUtc = bind(POSTGRES, "UTC", sql);
    assertThat(bind(POSTGRES, CHICAGO, sql).descendants()).contains(Expr.Literal.of(CHICAGO));
    assertThat(Stream.of("Etc/UTC", "GMT", "UTC0", "posix/Zulu"))
        .allMatch(zone -> bind(POSTGRES, zone, sql).equals(inUtc));
  }

  @Test
  void bigQuerysSqlMeansUtcOnEveryTarget() {
    assertThat(bind(BIGQUERY, CHICAGO, "date(instant_0)"))
        .isEqualTo(bind(BIGQUERY, "UTC", "date(instant_0)"));
  }

  @Test
  void zoneWithNoKnownRulesStopsOnlyWhatDependsOnIt() {
    assertThat(bind(POSTGRES, "localtime", "local_0::date")).isInstanceOf(Call.class);
    assertThatThrownBy(() -> bind(POSTGRES, "localtime", "instant_0::date"))
        .hasMessageContaining("'localtime'");
  }

  private static boolean isAboutTimestamps(Usage usage) {
    return usage.expr().descendants().anyMatch(e -> SessionZone.holdsTimestamp(e.type()))
        && usage.expr().find(Call.class).stream().noneMatch(Functions::readsClock);
  }

  private static Expr bind(Dialect dialect, String zone, String sql) {
    Tables session =
        new Tables() {
          @Override
          public List<Column> columns(TableName table) {
            return null;
          }

          @Override
          public String timeZone() {
            return zone;
          }
        };
    var samples = new SqlCompiler.NamedColumns("samples", Sample.BATCH.columns());
    return SqlCompiler.expression(SqlText.of(sql, "test.sql"), dialect, List.of(samples), session);
  }
}
