package dev.accrue.compiler.project;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One command's run, as templates see it.
 *
 * @param selected the ids of the selected nodes
 * @param variables more names for templates, such as the {@code results} of on-run-end
 */
public record Invocation(
    String command,
    UUID id,
    Instant startedAt,
    boolean fullRefresh,
    List<String> selected,
    Map<String, Object> variables) {
  public static Invocation start(String command, boolean fullRefresh, List<Node> selected) {
    return new Invocation(
        command,
        UUID.randomUUID(),
        Instant.now().truncatedTo(ChronoUnit.MICROS),
        fullRefresh,
        selected.stream().map(Node::id).toList(),
        Map.of());
  }

  /** A run of its own, which starts now. */
  public static Invocation now() {
    return start("run", false, List.of());
  }

  public Invocation with(Map<String, Object> newVariables) {
    return new Invocation(command, id, startedAt, fullRefresh, selected, newVariables);
  }
}
