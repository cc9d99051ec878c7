package dev.accrue.engine.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.accrue.compiler.type.Dialect;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FirstRowsTest {
  @TempDir Path dir;

  /** Public packages write such filters, and a first run over no rows or too few would last. */
  @ParameterizedTest
  @ValueSource(strings = {"", ", full_refresh=false"})
  void aJobThatNeverLooksBackIsFirstBuiltFromInputsThatHaveCaughtUp(String config) {
    try (Visits visits = new Visits(dir, Dialect.DUCKDB)) {
      visits.project.write(
          "models/days.sql",
          """
          {{ config(materialized='incremental', unique_key='day'CONFIG) }}
          select day, sum(visits) as visits, '{{ invocation_id }}' as run from {{ ref('daily') }}
          {% if is_incremental() %} where day >= (select max(day) from {{ this }}) {% endif %}
          group by 1
          """
              .replace("CONFIG", config));
      assertThat(visits.workspace().compiled().placement("days").job()).isEqualTo("as_written");
      visits.catchUp();
      visits.send(500);

      try (StreamService stream = visits.start()) {
        await()
            .atMost(Duration.ofMinutes(1))
            .until(
                () ->
                    visits.number("select coalesce(sum(visits), 0) from {{ ref('days') }}") == 500);
        stream.throwIfFailed();
      }
    }
  }
}
