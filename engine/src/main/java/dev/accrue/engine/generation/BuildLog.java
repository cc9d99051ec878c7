package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.Rollup;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the latest builds ended, newest first. It is for people to read, and decides nothing. */
public record BuildLog(List<Outcome> outcomes) {
  private static final BuildLog EMPTY = new BuildLog(List.of());
  private static final int KEPT = 20;

  /** {@code failure} is null if the new tables were swapped in. */
  public record Outcome(List<String> models, Instant at, @Nullable String failure) {}

  public static List<Outcome> read(Control control) {
    return entry(control).value().orElse(EMPTY).outcomes();
  }

  public static void add(Control control, List<Rollup> rollups, @Nullable Trouble failure) {
    Outcome outcome =
        new Outcome(
            rollups.stream().map(Rollup::model).toList(),
            Instant.now(),
            failure == null ? null : failure.reason());
    TypedEntry<BuildLog> entry = entry(control);
    entry.create(EMPTY);
    entry.update(
        log ->
            new BuildLog(
                Stream.concat(Stream.of(outcome), log.outcomes.stream()).limit(KEPT).toList()));
  }

  private static TypedEntry<BuildLog> entry(Control control) {
    return control.entry("builds", BuildLog.class);
  }
}
