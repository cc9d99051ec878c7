package dev.accrue.engine.trial;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Maps;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.engine.workspace.Services;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A small project on another's warehouse and Kafka. No secret of that one is written to a file. */
final class TrialProject implements Services {
  static final String SOURCE = "trial.events";
  static final List<String> ROLLUPS = List.of("by_day", "by_person", "functions");

  /** Values on which warehouses differ, for the functions below. */
  static final List<String> EVENTS =
      List.of(
          event(1, "Straße", "2.675", "19.99", "2024-02-29T23:30:00Z"),
          event(1, " a,b ", "-0.5", "0.05", "2024-03-31T01:30:00.123456Z"),
          event(2, "é😀", "2.5", "-7.25", "2024-12-29T12:00:00Z"),
          event(3, "", "100", "1000", "2021-01-03T00:00:00Z"));

  /** In SQL that every dialect reads, though not all alike. */
  private static final String FUNCTIONS =
      """
      select person, upper(note) as loud, length(note) as size, substr(trim(note), 2, 2) as part,
        replace(note, ',', '') || '!' as joined, cast(round(ratio) as bigint) as rounded,
        cast(floor(ratio) as bigint) as below, mod(person, 2) as parity, round(amount, 1) as tenths,
        cast(seen as date) as seen_on, extract(week from seen) as week_number, count(*) as events
      from {{ source('trial', 'events') }}
      group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11""";

  private static final Set<String> PUBLIC_SETTINGS =
      Set.of("type", "project", "database", "dbname", "path", "settings");

  private final Workspace original;
  private final Map<Object, Object> shared = new ConcurrentHashMap<>();

  private TrialProject(Workspace original) {
    this.original = original;
  }

  /** It has the original's name and target, so that its names in Kafka have the same prefix. */
  static Workspace write(Workspace original, Path directory, String schema, String topic)
      throws IOException {
    Project project = original.project();
    Map<String, Object> output =
        new HashMap<>(Maps.filterKeys(project.target().settings(), PUBLIC_SETTINGS::contains));
    output.put("schema", schema);
    Map<String, String> environment = new HashMap<>();
    Map<String, String> kafka = new HashMap<>();
    project
        .settings()
        .kafka()
        .forEach(
            (property, value) -> {
              String variable = "KAFKA_" + environment.size();
              environment.put(variable, value.toString());
              kafka.put(property, "{{ env_var('" + variable + "') }}");
            });
    String target = project.target().name();
    writeJson(
        directory.resolve("dbt_project.yml"),
        Map.of(
            "name",
            project.name(),
            "profile",
            "trial",
            "models",
            Map.of("+materialized", "table")));
    writeJson(
        directory.resolve("profiles.yml"),
        Map.of("trial", Map.of("target", target, "outputs", Map.of(target, output))));
    writeJson(
        directory.resolve("accrue.yml"),
        Map.of(
            "dialect", project.dialect().adapterType(), "publish_interval", "1s", "kafka", kafka));
    Path models = Files.createDirectories(directory.resolve("models"));
    Files.writeString(
        models.resolve("sources.yml"),
        """
        sources:
          - name: trial
            schema: %s
            tables:
              - name: events
                meta: {accrue: {topic: %s, format: json}}
                columns:
                  - {name: person, data_type: bigint}
                  - {name: note, data_type: varchar}
                  - {name: ratio, data_type: double precision}
                  - {name: amount, data_type: 'decimal(10, 2)'}
                  - {name: seen, data_type: timestamptz}
        """
            .formatted(schema, topic));
    String totals =
        "count(*) as events, sum(amount) as amount from {{ source('trial', 'events') }} group by 1";
    Files.writeString(
        models.resolve("by_day.sql"), "select cast(seen as date) as seen_on, " + totals);
    Files.writeString(models.resolve("by_person.sql"), "select person, " + totals);
    Files.writeString(models.resolve("functions.sql"), FUNCTIONS);
    Files.writeString(
        models.resolve("ranked.sql"),
        "select person, rank() over (order by amount desc) as place from {{ ref('by_person') }}");
    return new Workspace(
        new ProjectOptions(directory, directory, target, null, environment),
        new TrialProject(original),
        original.reporter());
  }

  private static void writeJson(Path file, Object value) throws IOException {
    new ObjectMapper().writeValue(file.toFile(), value);
  }

  private static String event(int person, String note, String ratio, String amount, String seen) {
    return "{\"person\": %s, \"note\": \"%s\", \"ratio\": %s, \"amount\": %s, \"seen\": \"%s\"}"
        .formatted(person, note, ratio, amount, seen);
  }

  @Override
  public Warehouse warehouse(Project project) {
    return original.warehouse();
  }

  @Override
  public String embeddedBroker() {
    return String.valueOf(original.kafka().get("bootstrap.servers"));
  }

  @Override
  public String embeddedRegistry() {
    throw new IllegalStateException("the trial's events are JSON");
  }

  @Override
  public Map<Object, Object> shared() {
    return shared;
  }
}
