package dev.accrue.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.ValueSchema;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompiledProjectTest {
  private static final String TABLE = "materialized='table'";
  private static final String SOURCES =
      """
      sources:
        - name: app
          tables:
            - name: events
              config: {event_time: seen, meta: {accrue: {topic: events, format: json}}}
              columns:
                - {name: user_id, data_type: bigint}
                - {name: page, data_type: varchar}
                - {name: seen, data_type: timestamp}
                - {name: created_at, data_type: timestamp}
                - {name: loaded_at, data_type: timestamp}
      """;

  @TempDir Path directory;

  @BeforeEach
  void project() {
    write("dbt_project.yml", "name: test\nprofile: test");
    write("models/sources.yml", SOURCES);
  }

  @Test
  void modelsBelowAPickShareItAndLeavePlainRollupsAsTheyWere() {
    model("total", TABLE, "select user_id, count(*) as n from EVENTS group by 1");
    Family plain = compile().families().get(0);
    model(
        "latest",
        "materialized='view'",
        "select * from EVENTS qualify row_number() over (partition by user_id order by seen desc) = 1");
    model("by_page", TABLE, "select page, count(*) as n from {{ ref('latest') }} group by 1");
    model(
        "by_day",
        TABLE,
        "select seen::date as day, count(*) as n from {{ ref('latest') }} group by 1");

    List<Family> families = compile().families();
    assertThat(families).hasSize(2).contains(plain);
    assertThat(families.get(0).groupings()).filteredOn(Grouping::isPick).hasSize(1);
    assertThat(families.get(0).inputs())
        .extracting(Column::name)
        .containsExactly(
            "_kafka_index", "_kafka_offset", "_kafka_partition", "page", "seen", "user_id");
  }

  @Test
  void withoutLandingNoNewStepStartsBelowARollup() {
    write("models/sources.yml", SOURCES.replace("format: json", "format: json, land: false"));
    model("total", TABLE, "select user_id, count(*) as n from EVENTS group by 1");
    model("sizes", TABLE, "select n, count(*) as users from {{ ref('total') }} group by 1");

    assertThat(compile().families()).flatMap(Family::models).containsExactly("total");
  }

  @Test
  void theReferenceIsTheModelsOwnTextUnlessThatLeavesTheAnswerOpen() {
    model("staged", "materialized='view'", "select * FROM  EVENTS -- as typed");
    model(
        "total",
        TABLE,
        "select user_id, any_value(page) as page from {{ ref('staged') }} group by 1");

    assertThat(compile().reference("total", any -> true, table -> "the_events").select())
        .contains("select * FROM  (select", "the_events", "-- as typed", "min(page")
        .doesNotContain("any_value");
  }

  @Test
  void aChainOfRollupsIsOneFamilyThatOnlyCounts() {
    model(
        "daily",
        TABLE,
        "select seen::date as day, user_id, count(*) as n from EVENTS group by 1, 2");
    model("total", TABLE, "select user_id, sum(n) as n from {{ ref('daily') }} group by 1");
    model("same_total", TABLE, "select count(*) as n, user_id from EVENTS group by user_id");

    Family family = compile().families().get(0);
    assertThat(family.models()).containsExactly("daily", "same_total", "total");
    assertThat(family.inputs()).extracting(Column::name).containsExactly("seen", "user_id");
    assertThat(family.shuffleKeys()).isOne();
    assertThat(family.groupings())
        .hasSize(2)
        .allSatisfy(
            grouping -> {
              assertThat(grouping.keys().get(0)).isEqualTo(SqlType.INT64);
              assertThat(grouping.feeds()).hasSize(1);
              assertThat(grouping.accumulators())
                  .containsExactly(
                      new Accumulator(Accumulator.Kind.COUNT, List.of(), SqlType.INT64));
            });
  }

  @Test
  void familiesPreferAKeyThatIsNoTime() {
    model(
        "user_days",
        TABLE,
        "select seen::date as day, user_id, count(*) as n from EVENTS group by all");
    model("users", TABLE, "select user_id, count(*) as n from EVENTS group by all");
    model(
        "page_days",
        TABLE,
        "select seen::date as day, page, count(*) as n from EVENTS group by all");
    model("days", TABLE, "select seen::date as day, count(*) as n from EVENTS group by all");
    model("everything", TABLE, "select count(*) as n from EVENTS");

    assertThat(compile().families())
        .extracting(Family::models)
        .containsExactly(
            List.of("days", "page_days"), List.of("everything"), List.of("user_days", "users"));
  }

  @Test
  void spellingAndUnrelatedModelsLeaveAFamilyAsItWas() {
    model(
        "daily",
        TABLE,
        "select user_id, page, count(distinct seen) as n from EVENTS group by 1, 2");
    Family before = compile().families().get(0);

    model(
        "daily",
        TABLE,
        "-- by user\nWITH e AS (SELECT * FROM EVENTS)\nSELECT e.user_id, page, COUNT(DISTINCT seen) n FROM e GROUP BY page, user_id");
    model("other", TABLE, "select created_at, count(*) as n from EVENTS group by 1");
    write(
        "models/sources.yml",
        SOURCES.replace(
            "- {name: user_id,", "- {name: added, data_type: int}\n          - {name: user_id,"));
    assertThat(compile().families().get(0)).isEqualTo(before);
  }

  @Test
  void aChainThatDoublesAtEachLevelIsRefusedQuickly() {
    model("m0", "materialized='ephemeral'", "select user_id as x from EVENTS");
    for (int level = 1; level <= 60; level++) {
      model(
          "m" + level,
          "materialized='ephemeral'",
          "select x + x as x from {{ ref('m" + (level - 1) + "') }}");
    }
    model("total", TABLE, "select x, count(*) as n from {{ ref('m60') }} group by 1");

    assertThat(compile().placement("total").reason()).contains("too large");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          select * from EVENTS                            | select * from (VISIBLE) as "events"
          select e.* from EVENTS e, EVENTS where true     | select e.* from (VISIBLE) e, (VISIBLE) as "events" where true
          select *, 'EVENTS' from EVENTS /* a */ AS e     | select *, 'EVENTS' from (VISIBLE) /* a */ AS e
          select count(*) from EVENTS                     | select count(*) from EVENTS
          """)
  void aStarDoesNotShowTheOffsets(String sql, String expected) {
    String table = Dialect.DUCKDB.quote(compile().source("app.events").table());
    String visible =
        "select \"user_id\", \"page\", \"seen\", \"created_at\", \"loaded_at\" from EVENTS";

    assertThat(compile().targetSql(SqlText.of(sql.replace("EVENTS", table), "query")))
        .isEqualTo(expected.replace("VISIBLE", visible).replace("EVENTS", table));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          seen::date as day, count(*) as n          | seen::date > (select max(day) from THIS)                | never revisits
          seen::date as day, count(*) as n          | seen >= (select max(day) from THIS)                     | older than the newest
          seen::date as day, count(*) as n          | seen >= current_date - 3                                | look-back window
          seen::date as day, count(*) as n          | (select max(day) from THIS) - interval 2 day <= seen    | look-back window
          user_id, count(*) as n, max(loaded_at) m  | loaded_at > (select max(m) from THIS)                   | new rows alone
          user_id, seen                             | seen > (select coalesce(max(seen), '1900-01-01') from THIS) | older than the newest
          user_id, loaded_at                        | loaded_at > (select max(loaded_at) from THIS)           |
          user_id, loaded_at                        | loaded_at > now() - interval 3 day                      |
          user_id, created_at                       | created_at > (select max(created_at) from THIS)         |
          user_id, max(loaded_at) as m              | loaded_at > (select max(m) from THIS)                   |
          user_id, seen                             | user_id not in (select user_id from THIS)               |
          user_id, seen                             | seen < current_date                                     |
          user_id, count(*) as n, max(loaded_at) m  | user_id in (select user_id from EVENTS where loaded_at > (select max(m) from THIS)) |
          """)
  void onlyFiltersThatCanLoseRowsGetAWarning(String items, String filter, String warning) {
    model(
        "result",
        "materialized='incremental', unique_key='"
            + (items.startsWith("seen") ? "day" : "user_id")
            + "'",
        "select %s from EVENTS\n{%% if is_incremental() %%}\nwhere %s\n{%% endif %%}\n%s"
            .formatted(
                items,
                filter.replace("THIS", "{{ this }}"),
                items.contains("(") ? "group by 1" : ""));

    List<Diagnostic> warnings = compile().warnings();
    assertThat(warnings).hasSize(warning == null ? 0 : 1);
    warnings.forEach(
        found -> assertThat(found.toString()).startsWith("models/result.sql:4").contains(warning));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          topic: events,           | topc: events,        | sources.yml:5: unknown key 'topc' (did you mean 'topic'?)
          topic: events,           | topic: a b,          | sources.yml:5: 'topic' must be
          event_time: seen         | event_time: sen      | did you mean 'seen'?
          page, data_type: varchar | page                 | sources.yml:8: column 'page' of app.events has no data_type
          name: page               | name: USER_ID        | two columns named 'user_id'
          name: page               | name: _kafka_offset  | the raw table adds itself
          """)
  void aBadSourceIsNamedWithItsLine(String right, String wrong, String message) {
    write("models/sources.yml", SOURCES.replace(right, wrong));

    assertThatThrownBy(() -> compile().sources())
        .isInstanceOf(AccrueException.class)
        .hasMessageContaining(message);
  }

  private CompiledProject compile() {
    return CompiledProject.of(
        Project.load(ProjectOptions.of(directory)),
        new Catalog() {
          @Override
          public String controlSchema() {
            return "control";
          }

          @Override
          public WarehouseAccess warehouse() {
            return WarehouseAccess.NONE;
          }

          @Override
          public ValueSchema valueSchema(ValueSchema.Request request) {
            throw new AssertionError("a JSON source has no Avro schema");
          }
        });
  }

  private void model(String name, String config, String sql) {
    write(
        "models/" + name + ".sql",
        "{{ config(" + config + ") }}\n" + sql.replace("EVENTS", "{{ source('app', 'events') }}"));
  }

  private void write(String file, String text) {
    try {
      Files.createDirectories(directory.resolve(file).getParent());
      Files.writeString(directory.resolve(file), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
