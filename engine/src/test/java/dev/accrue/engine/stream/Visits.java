package dev.accrue.engine.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.TestKafka;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A small deployment with three rollups, and a plain count of what was sent to judge them by. */
public final class Visits implements AutoCloseable {
  public static final Set<String> MODELS = Set.of("daily", "monthly", "total");
  public static final int PARTITIONS = 3;
  private static final LocalDate FIRST_DAY = LocalDate.of(2024, 1, 1);

  public record Visit(long visitor, LocalDate day, long pages) {
    byte[] json() {
      return ("{\"visitor\": "
              + visitor
              + ", \"seen\": \""
              + day
              + "T12:00:00Z\", \"pages\": "
              + pages
              + "}")
          .getBytes(UTF_8);
    }
  }

  public final TestWorkspace project;
  public final List<Visit> sent = new CopyOnWriteArrayList<>();
  private final Random random = new Random(7);
  private String topic = TestKafka.shared().createTopic("visits", PARTITIONS);
  private String sourceOptions = "";

  public Visits(Path directory, Dialect target) {
    project = TestWorkspace.in(directory);
    project.write("accrue.yml", "dialect: bigquery\npublish_interval: 100ms\n");
    if (target == Dialect.POSTGRES) {
      TestPostgres postgres = TestPostgres.shared();
      project.write(
          "profiles.yml",
          "test: {target: pg, outputs: {pg: "
              + postgres.profile(postgres.newDatabase()).entrySet().stream()
                  .map(e -> e.getKey() + ": '" + e.getValue() + "'")
                  .collect(Collectors.joining(", ", "{", "}"))
              + "}}");
    }
    writeSource();
    daily("true");
    model(
        "monthly",
        "select visitor, date_trunc(day, month) as month, sum(visits) as visits from {{ ref('daily') }} group by 1, 2");
    project.write(
        "models/total.sql",
        "{{ config(materialized='incremental', unique_key='visitor') }} select visitor, sum(visits) as visits from {{ ref('monthly') }} group by 1");
  }

  public void daily(String filter) {
    project.write(
        "models/daily.sql",
        "{{ config(materialized='incremental', incremental_strategy='insert_overwrite', partition_by={'field': 'day'}) }}\n"
            + "select visitor, date(seen) as day, count(*) as visits from {{ source('site', 'visits') }} where "
            + filter
            + " group by 1, 2");
  }

  public void model(String name, String sql) {
    project.write("models/" + name + ".sql", "{{ config(materialized='table') }}\n" + sql);
  }

  public void withoutLanding() {
    sourceOptions = ", land: false";
    writeSource();
  }

  public void withSourceOptions(String options) {
    sourceOptions = ", " + options;
    writeSource();
  }

  public void withLanding() {
    sourceOptions = "";
    writeSource();
  }

  public void moveToANewTopic() {
    moveTo(TestKafka.shared().createTopic("visits", PARTITIONS));
  }

  public void moveTo(String otherTopic) {
    topic = otherTopic;
    writeSource();
  }

  private void writeSource() {
    project.write(
        "models/sources.yml",
        """
        sources:
          - name: site
            tables:
              - name: visits
                config:
                  event_time: seen
                  meta: {accrue: {topic: %s, format: json%s}}
                columns:
                  - {name: visitor, data_type: int64}
                  - {name: seen, data_type: timestamp}
                  - {name: pages, data_type: int64}
        """
            .formatted(topic, sourceOptions));
  }

  public String topic() {
    return topic;
  }

  public Workspace workspace() {
    return project.workspace();
  }

  public List<Visit> invent(int count) {
    return Stream.generate(
            () ->
                new Visit(
                    random.nextInt(50),
                    FIRST_DAY.plusDays(random.nextInt(90)),
                    1 + random.nextInt(9)))
        .limit(count)
        .toList();
  }

  public void send(int count) {
    send(invent(count));
  }

  public void send(List<Visit> visits) {
    sent.addAll(visits);
    TestKafka.shared()
        .send(
            visits.stream()
                .map(
                    visit ->
                        new ProducerRecord<byte[], byte[]>(
                            topic, random.nextInt(PARTITIONS), null, visit.json()))
                .toList());
  }

  public Offsets topicEnd() {
    try (Topics topics = new Topics(TestKafka.shared().settings())) {
      return topics.end(topics.describe(topic).orElseThrow());
    }
  }

  /** As retention would. */
  public void emptyTheTopic() {
    try (Topics topics = new Topics(TestKafka.shared().settings())) {
      Topics.Topic described = topics.describe(topic).orElseThrow();
      Offsets end = topics.end(described);
      TestKafka.await(
          topics
              .admin()
              .deleteRecords(
                  described.all().stream()
                      .collect(
                          Collectors.toMap(
                              p -> p, p -> RecordsToDelete.beforeOffset(end.get(p.partition())))))
              .all());
    }
  }

  public StreamService start() {
    return StreamService.start(workspace(), StreamOptions.DEFAULT);
  }

  public void catchUp() {
    try (StreamService stream = start()) {
      stream.awaitIdle();
    }
  }

  public void execute(String sql) {
    Workspace workspace = workspace();
    workspace
        .warehouse()
        .execute(
            workspace
                .project()
                .renderQuery(sql, workspace.warehouse().dialect(), WarehouseAccess.NONE)
                .text());
  }

  public long number(String sql) {
    return ((Number) project.rows(sql).get(0).get(0)).longValue();
  }

  public List<List<Object>> deadLetters(String columns) {
    return project.rows(
        "select "
            + columns
            + " from "
            + DeadLetters.sql(workspace().control())
            + " order by kafka_partition, kafka_offset");
  }

  /** The ids of the generations that haven't been cleaned up, oldest first. */
  public List<String> generations() {
    return workspace().control().read().generations().stream().map(GenerationState::id).toList();
  }

  public void assertExact() {
    assertCounts(sent);
  }

  public void assertCounts(List<Visit> visits) {
    assertTable("daily", visits, visit -> List.of(visit.visitor, visit.day));
    assertTable("monthly", visits, visit -> List.of(visit.visitor, visit.day.withDayOfMonth(1)));
    assertTable("total", visits, visit -> List.of(visit.visitor));
  }

  private void assertTable(String model, List<Visit> visits, Function<Visit, List<Object>> key) {
    Map<List<Object>, Long> table =
        project.rows("select * from {{ ref('" + model + "') }}").stream()
            .collect(
                Collectors.toMap(
                    row -> row.subList(0, row.size() - 1), row -> (Long) row.get(row.size() - 1)));
    assertThat(table)
        .as(model)
        .isEqualTo(visits.stream().collect(Collectors.groupingBy(key, Collectors.counting())));
  }

  @Override
  public void close() {
    project.close();
  }
}
