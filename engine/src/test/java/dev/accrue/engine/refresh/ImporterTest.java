package dev.accrue.engine.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.stream.Visits;
import dev.accrue.engine.workspace.Workspace;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ImporterTest {
  private static final LocalDate TOPIC_BEGAN = LocalDate.of(2024, 2, 1);
  private static final TableName OLD = TableName.of("lake", "old_visits");

  @TempDir Path directory;

  /** A dbt deployment with all events and their totals; the topic has those from February on. */
  private static List<Visits.Visit> oldDeployment(Visits visits) {
    List<Visits.Visit> all = new ArrayList<>(visits.invent(400));
    all.addAll(List.copyOf(all.subList(0, 100)));
    visits.execute("create schema lake");
    visits.execute("create table lake.old_visits (visitor bigint, seen timestamptz, pages bigint)");
    visits.execute(
        "insert into lake.old_visits values "
            + all.stream()
                .map(
                    visit ->
                        "("
                            + visit.visitor()
                            + ", '"
                            + visit.day()
                            + " 12:00:00+00', "
                            + visit.pages()
                            + ")")
                .collect(Collectors.joining(", ")));
    visits.execute(
        "create table {{ ref('total') }} as select visitor, count(*) as visits from lake.old_visits group by 1");
    visits.send(all.stream().filter(visit -> !visit.day().isBefore(TOPIC_BEGAN)).toList());
    return all;
  }

  private static Importer.Result importBefore(Visits visits, LocalDate day) {
    Workspace workspace = visits.workspace();
    return new Importer(workspace, workspace.compiled().source("site.visits"))
        .run(new Importer.Request(OLD, day.atStartOfDay().toInstant(ZoneOffset.UTC), List.of()));
  }

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void historyCountsOnceHoweverItOverlapsTheTopicAndHoweverOftenItIsImported(Dialect target) {
    try (Visits visits = new Visits(directory, target)) {
      List<Visits.Visit> all = oldDeployment(visits);
      int onlyInHistory = all.size() - visits.sent.size();
      Visits.Visit late = new Visits.Visit(99, TOPIC_BEGAN.minusDays(400), 1);
      visits.send(List.of(late));
      all.add(late);

      assertThatThrownBy(visits::catchUp)
          .hasMessageContainingAll("holds rows from before the stream", "accrue import");
      assertThatThrownBy(() -> importBefore(visits, TOPIC_BEGAN.minusDays(10)))
          .hasMessageContaining("not in the topic");
      assertThat(importBefore(visits, TOPIC_BEGAN.plusDays(10)).added()).isEqualTo(onlyInHistory);
      visits.catchUp();
      visits.assertCounts(all);

      List<String> generations = visits.generations();
      assertThat(importBefore(visits, TOPIC_BEGAN.plusDays(10)).added()).isZero();
      assertThat(visits.generations()).isEqualTo(generations);

      visits.execute("insert into lake.old_visits values (98, '2020-01-01 12:00:00+00', 1)");
      all.add(new Visits.Visit(98, LocalDate.of(2020, 1, 1), 1));
      assertThat(importBefore(visits, TOPIC_BEGAN).added()).isEqualTo(1);
      visits.assertCounts(all);
    }
  }

  @Test
  void aTableWithMoreHistoryThanWasImportedIsNotReplaced() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      List<Visits.Visit> all = oldDeployment(visits);
      visits.execute("delete from lake.old_visits where seen < '2024-01-10'");
      importBefore(visits, TOPIC_BEGAN);
      assertThatThrownBy(visits::catchUp)
          .hasMessageContaining("holds history that the events of site.visits lack");
      assertThat(visits.number("select sum(visits) from {{ ref('total') }}")).isEqualTo(all.size());
    }
  }

  @Test
  void aRefusedImportDoesNotLetTheStreamReplaceATable() {
    try (Visits visits = new Visits(directory, Dialect.DUCKDB)) {
      visits.model(
          "total",
          "select visitor, count(*) as visits from {{ source('site', 'visits') }} group by 1");
      List<Visits.Visit> all = oldDeployment(visits);
      assertThatThrownBy(() -> importBefore(visits, TOPIC_BEGAN.minusDays(10)))
          .hasMessageContaining("not in the topic");
      assertThatThrownBy(visits::catchUp).hasMessageContaining("holds history");
      assertThat(visits.number("select sum(visits) from {{ ref('total') }}")).isEqualTo(all.size());

      List<Visits.Visit> later = List.of(new Visits.Visit(1, TOPIC_BEGAN.plusDays(100), 1));
      visits.send(later);
      all.addAll(later);
      importBefore(visits, TOPIC_BEGAN);
      visits.catchUp();
      visits.assertCounts(all);
    }
  }
}
