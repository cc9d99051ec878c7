package dev.accrue.cli.demo;

import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.compiler.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** An example's {@code demo.yml}: what to send, and what to show. */
public record DemoFile(boolean isDefault, List<Feed> feeds, long eventsPerSecond, String query) {
  /** A source that gets one event for every {@code oneIn} of the first source's. */
  public record Feed(String source, long oneIn, Mapping columns) {
    private static Feed of(Mapping keys) {
      return new Feed(
          keys.requiredText("source"),
          Math.max(1, keys.number("one_in", 1)),
          keys.mapping("columns"));
    }
  }

  static final String NAME = "demo.yml";

  public static DemoFile in(Path project) throws IOException {
    Mapping file =
        Yaml.mapping(Files.readString(project.resolve(NAME)), NAME)
            .allowOnly(
                List.of("default", "source", "events_per_second", "columns", "beside", "query"));
    List<Feed> feeds = new ArrayList<>(List.of(Feed.of(file)));
    for (Mapping other : file.mappings("beside")) {
      feeds.add(Feed.of(other.allowOnly(List.of("source", "one_in", "columns"))));
    }
    return new DemoFile(
        file.flag("default", false),
        feeds,
        file.number("events_per_second", 1000),
        file.requiredText("query"));
  }
}
