package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueTextTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      date | 2024/3/1 | 2024-03-01
      date | 20240301 | 2024-03-01
      date | 1.3.2024 | 2024-03-01
      date | 25/03/2024 | 2024-03-25
      date | 03/25/2024 | 2024-03-25
      date | March 1, 2024 | 2024-03-01
      date | 01-APR-2024 00:00:00 | 2024-04-01
      timestamptz | 2024-03-01 10:00 | 2024-03-01T10:00:00Z
      timestamptz | 2024-03-01t10:00:00.123456789z | 2024-03-01T10:00:00.123456Z
      timestamptz | 2024-03-01 10:00:00 +0530 | 2024-03-01T04:30:00Z
      timestamptz | 2024-07-01 10:00:00 america/chicago | 2024-07-01T15:00:00Z
      timestamptz | Fri, 01 Mar 2024 10:00:00 GMT | 2024-03-01T10:00:00Z
      timestamp | 3/25/2024 12:05 AM | 2024-03-25T00:05:00
      timestamp | 2024-03-01T10:00:00.094-01:00 | 2024-03-01T11:00:00.094
      time | 1:02 pm | 13:02:00
      boolean | YES | true
      bigint | 9007199254740993 | 9007199254740993
      bigint | 1.2e3 | 1200
      numeric(4,2) | 1.500 | 1.50
      float8 | -INF | -Infinity
      bytea | \\x00ff | AP8=
      interval | 1 year 2 days 03:04:05.5 | P12M2DT11045.5S
      bigint[] | [1, null] | [1,null]
      """)
  void readsEachSpellingOfAValue(String type, String text, String iso) {
    SqlType parsed = TypeNames.parse(POSTGRES, type);
    assertThat(ValueText.format(parsed, ValueText.parse(parsed, text))).isEqualTo(iso);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      date | 03/04/2024 | ambiguous
      date | 2023-02-29 | not a valid date
      date | 2024-03-01 10:00 | has a time of day
      date | 0000-01-01 | out of range
      timestamptz | 2024-03-01 10:00 Mars/Olympus | unknown time zone
      timestamptz | 9999-12-31 23:00:00-05 | out of range
      smallint | 32768 | out of range
      bigint | 9223372036854775808 | out of range
      bigint | 1.5 | not a valid int64
      bigint | 1e999999999 | not a valid int64
      numeric(4,2) | 1.005 | more decimal places
      numeric(4,2) | 100 | out of range
      float8 | 1e999 | out of range
      float8 | 1d | not a valid float64
      varchar(2) | abc | longer than 2
      jsonb | {} x | not a valid JSON
      bigint[] | {} | not a valid array
      """)
  void saysWhyTextDoesNotFit(String type, String text, String reason) {
    assertThatThrownBy(() -> ValueText.parse(TypeNames.parse(POSTGRES, type), text))
        .isInstanceOf(AccrueException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void readsBackWhatItWrites() {
    for (Vector vector : Sample.BATCH.vectors()) {
      IntStream.range(0, vector.size())
          .mapToObj(vector::get)
          .filter(Objects::nonNull)
          .forEach(
              value ->
                  assertThat(ValueText.parse(vector.type(), ValueText.format(vector.type(), value)))
                      .isEqualTo(value));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      bigquery | NUMERIC | decimal(38,9)
      redshift | numeric | decimal(18,0)
      postgres | numeric | decimal
      duckdb | DECIMAL | decimal(18,3)
      duckdb | float | float32
      redshift | float | float64
      bigquery | INTEGER | int64
      bigquery | TIMESTAMP | timestamp
      postgres | timestamp(3) without time zone | datetime
      redshift | VARCHAR(MAX) | string
      bigquery | ARRAY<STRUCT<`a b` INT64, c NUMERIC(5, 1)>> | array<struct<a b int64, c decimal(5,1)>>
      duckdb | MAP(VARCHAR, STRUCT("x,y" DATE)[]) | map<string, array<struct<x,y date>>>
      """)
  void typeNamesFollowTheDialect(String dialect, String name, String type) {
    assertThat(TypeNames.parse(Dialect.named(dialect), name)).hasToString(type);
  }

  @Test
  void unknownTypeGetsASuggestion() {
    assertThatThrownBy(() -> TypeNames.parse(DUCKDB, "varchr"))
        .hasMessageContaining("did you mean 'varchar'?");
    assertThat(TypeNames.parseOrOther(POSTGRES, "geometry")).isEqualTo(SqlType.OTHER);
  }
}
