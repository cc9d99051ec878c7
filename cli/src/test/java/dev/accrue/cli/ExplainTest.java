package dev.accrue.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExplainTest {
  @TempDir Path directory;

  private Cli cli;

  @BeforeEach
  void project() {
    cli =
        Cli.inNewProject(directory)
            .write(
                "models/sources.yml",
                """
                sources:
                  - name: shop
                    tables:
                      - name: orders
                        meta: {accrue: {topic: orders, format: json}}
                        columns: [{name: customer, data_type: bigint}]
                """)
            .write(
                "models/staged.sql",
                "{{ config(materialized='ephemeral') }} select * from {{ source('shop', 'orders') }}")
            .write(
                "models/totals.sql",
                "{{ config(materialized='table') }} select customer, count(*) as n from {{ ref('staged') }} group by 1")
            .write(
                "models/ranks.sql",
                "{{ config(materialized='table') }}\nselect customer,\nrank() over (order by n) as place from {{ ref('totals') }}")
            .write("models/calendar.sql", "select 1 as day");
  }

  @Test
  void jsonHasAnObjectForEachModel() {
    Map<String, JsonNode> models = new HashMap<>();
    cli.ok("explain", "--format", "json")
        .json()
        .forEach(each -> models.put(each.get("model").asText(), each));

    assertThat(models.values())
        .extracting(
            each ->
                each.get("model").asText()
                    + " "
                    + each.get("runs_in").asText()
                    + " "
                    + each.get("job").asText())
        .containsExactlyInAnyOrder(
            "staged inline none",
            "totals stream merge",
            "ranks warehouse rebuild",
            "calendar warehouse run");
    assertThat(models.get("ranks").get("location").asText()).isEqualTo("models/ranks.sql:3");
    assertThat(models.get("totals").get("rebuild_reads").asText())
        .isEqualTo("all raw events of shop.orders");
  }

  @Test
  void stepsAndTheirStateAreShownAndHistoryGetsALineAndARewrite() {
    cli.write(
            "models/sizes.sql",
            "{{ config(materialized='table') }} select n, count(*) as customers from {{ ref('totals') }} group by 1")
        .write(
            "models/numbered.sql",
            "{{ config(materialized='table') }}\nselect customer,\nrank() over (order by customer) as place from {{ ref('staged') }}");

    assertThat(cli.ok("explain", "sizes").out())
        .containsSubsequence(
            "the stream groups the events by customer; state: about 29 bytes for each customer",
            "the stream groups those rows by n",
            "with change");
    JsonNode numbered = cli.ok("explain", "numbered", "--format", "json").json().get(0);
    assertThat(numbered.get("grows_with").asText()).isEqualTo("history");
    assertThat(numbered.at("/remedy/location").asText()).isEqualTo("models/numbered.sql:3");
    assertThat(numbered.at("/remedy/rewrite").asText()).startsWith("partition it by a key");
  }

  @Test
  void theTableEndsWithWhatDbtMustLeaveAloneAndWhatUpdatesGrowWith() {
    assertThat(cli.ok("explain").out())
        .contains("dbt run --exclude totals ranks\n")
        .endsWith("Models whose updates grow: 1 with change, 1 with groups, 0 with history.\n");
    assertThat(cli.ok("explain", "ranks").out())
        .contains("a change in totals can reach any of its rows")
        .doesNotContain("calendar");
  }

  @ParameterizedTest
  @ValueSource(strings = {"compile", "explain", "stream --until-idle"})
  void aCertainMistakeInTheTargetsOwnDialectIsAnError(String command) {
    cli.write("models/typo.sql", "select\nsum(custmer) as n from {{ ref('totals') }}");
    Cli.Result column = cli.run(command.split(" ", -1));
    cli.write("models/typo.sql", "-- é\n\nselec customer, n from {{ ref('totals') }}");
    Cli.Result syntax = cli.run(command.split(" ", -1));

    assertThat(column.err())
        .contains(
            "error: unknown column 'custmer'", "models/typo.sql:2", "did you mean 'customer'?");
    assertThat(syntax.err())
        .contains("error: syntax error at or near \"selec\"", "models/typo.sql:3");
    assertThat(List.of(column.code(), syntax.code())).containsOnly(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select rowid from %s",
        "select n from %s using sample 10%%",
        "select list_transform([n], customers -> customers + 1) as l from %s"
      })
  void validSqlThatCannotBeReadOnlyGetsAWarning(String sql) {
    cli.write("models/odd.sql", "\n" + sql.formatted("{{ ref('totals') }}"));

    assertThat(cli.ok("compile").err())
        .contains("goes to the warehouse unchecked", "models/odd.sql:2");
  }

  @Test
  void aMisspeltModelGetsASuggestion() {
    assertThat(cli.run("explain", "total"))
        .satisfies(result -> assertThat(result.err()).contains("did you mean 'totals'?"))
        .extracting(Cli.Result::code)
        .isEqualTo(2);
  }
}
