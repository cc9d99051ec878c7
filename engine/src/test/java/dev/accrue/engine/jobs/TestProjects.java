package dev.accrue.engine.jobs;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.warehouse.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Writes projects with one JSON source, {@code app.events}, and one plain table, {@code app.users}.
 */
final class TestProjects {
  static final String SOURCE = "app.events";

  private static final ObjectMapper JSON = new ObjectMapper();

  private TestProjects() {}

  /** The target is DuckDB or a new PostgreSQL database. */
  static TestWorkspace create(
      Path directory, Dialect dialect, Dialect target, Map<String, String> columns) {
    TestWorkspace test = TestWorkspace.in(directory);
    test.write("accrue.yml", "dialect: " + dialect.adapterType() + "\npublish_interval: 0s");
    if (target == Dialect.POSTGRES) {
      usePostgres(test, TestPostgres.shared().newDatabase());
    }
    Map<String, Object> events =
        Map.of(
            "name", "events",
            "config", Map.of("meta", Map.of("accrue", Map.of("topic", "events", "format", "json"))),
            "columns",
                columns.entrySet().stream()
                    .map(c -> Map.of("name", c.getKey(), "data_type", c.getValue()))
                    .toList());
    Map<String, Object> app =
        Map.of("name", "app", "tables", List.of(events, Map.of("name", "users")));
    return test.write("models/sources.yml", json(Map.of("sources", List.of(app))));
  }

  static void usePostgres(TestWorkspace test, String database) {
    useTarget(test, TestPostgres.shared().profile(database));
  }

  static void useTarget(TestWorkspace test, Map<String, Object> output) {
    test.write(
        "profiles.yml",
        json(Map.of("test", Map.of("target", "only", "outputs", Map.of("only", output)))));
  }

  /** In the SQL, EVENTS and USERS stand for the sources, and {@code @name} for a model. */
  static void model(TestWorkspace test, String name, String config, String sql) {
    String template =
        sql.replace("EVENTS", "{{ source('app', 'events') }}")
            .replace("USERS", "{{ source('app', 'users') }}")
            .replaceAll("@(\\w+)", "{{ ref('$1') }}");
    test.write("models/" + name + ".sql", "{{ config(" + config + ") }}\n" + template);
  }

  /** Makes the schema of the models' own text, with the events in it. The raw table must exist. */
  static void createOracle(Warehouse warehouse, Map<String, String> columns) {
    warehouse.execute("create schema oracle");
    warehouse.execute(
        "create view oracle.events as select "
            + String.join(", ", columns.keySet())
            + " from app.events");
  }

  /** The same SQL for the warehouse itself, over views of the models' own text. */
  static String oracle(String sql) {
    return sql.replace("EVENTS", "oracle.events")
        .replace("USERS", "app.users")
        .replaceAll("@(\\w+)", "oracle.$1");
  }

  static String json(Object value) {
    return JSON.valueToTree(value).toString();
  }
}
