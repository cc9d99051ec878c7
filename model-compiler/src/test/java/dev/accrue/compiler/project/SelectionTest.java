package dev.accrue.compiler.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.Diagnostic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectionTest {
  private static Project project;

  /** app.events, then stg, then daily and users; daily and the seed, then report. */
  @BeforeAll
  static void load(@TempDir Path dir) {
    project =
        new ProjectFiles(dir)
            .write(
                "models/p.yml",
                """
                sources: [{name: app, tables: [{name: events}]}]
                models: [{name: users, columns: [{name: id, tests: [unique]}]}]
                """)
            .write("seeds/goals.csv", "a\n1")
            .write("models/staging/stg.sql", "{{ source('app', 'events') }}")
            .write(
                "models/marts/daily.sql",
                "{{ config(tags=['night'], materialized='table') }} {{ ref('stg') }}")
            .write("models/marts/users.sql", "{{ config(tags=['night']) }} {{ ref('stg') }}")
            .write("models/report.sql", "{{ ref('daily') }} {{ ref('goals') }}")
            .load();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          daily report; ; daily report
          +daily; ; app.events stg daily
          1+report; ; goals daily report
          stg+; users; stg daily report
          stg+1; test_type:generic; stg daily users
          @daily; ; app.events goals stg daily report
          users; ; users unique_users_id
          tag:night,config.materialized:table; ; daily
          models/staging ./models/report.sql; ; stg report
          path:models/marts/; resource_type:test; daily users
          daily.sql go*; ; goals daily
          shop.staging marts.d*; ; stg daily
          source:app+1; ; app.events stg
          source:app.events; ; app.events
          test_name:unique; ; unique_users_id
          """)
  void selectsAsDbtDoes(String select, String exclude, String expected) {
    List<Diagnostic> warnings = new ArrayList<>();
    Selection selection =
        new Selection(List.of(select), exclude == null ? List.of() : List.of(exclude));
    assertThat(selection.nodes(project, warnings::add))
        .extracting(Node::name)
        .containsExactlyInAnyOrder(expected.split(" "));
    assertThat(warnings).isEmpty();
  }

  @Test
  void aMisspeltNameGetsASuggestionAndAnUnknownMethodIsRefused() {
    List<Diagnostic> warnings = new ArrayList<>();
    assertThat(new Selection(List.of("dialy+"), List.of()).nodes(project, warnings::add)).isEmpty();
    assertThat(warnings).extracting(Diagnostic::help).containsExactly("did you mean 'daily'?");
    assertThatThrownBy(
            () -> new Selection(List.of("state:modified"), List.of()).nodes(project, warnings::add))
        .hasMessageContaining("'state:' is not supported");
  }
}
