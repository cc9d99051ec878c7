package dev.accrue.cli.demo;

import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.compiler.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** An example's {@code demo.yml}: what to send, and what to show. */
public record DemoFile(
    boolean isDefault, String source, long eventsPerSecond, Mapping columns, String query) {
  static final String NAME = "demo.yml";

  public static DemoFile in(Path project) throws IOException {
    Mapping file =
        Yaml.mapping(Files.readString(project.resolve(NAME)), NAME)
            .allowOnly(List.of("default", "source", "events_per_second", "columns", "query"));
    return new DemoFile(
        file.flag("default", false),
        file.requiredText("source"),
        file.number("events_per_second", 1000),
        file.mapping("columns"),
        file.requiredText("query"));
  }
}
