package dev.accrue.engine.verify;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What was found for one model.
 *
 * @param unchecked why it couldn't be compared, if so
 * @param differing how many keys differ; {@code examples} has the first of them
 * @param inFlight keys left out because they have events that the table may or may not reflect yet
 * @param tied keys where the warehouse's own SELECT broke a tie another way, as SQL lets it
 */
public record Verdict(
    String model,
    @Nullable String unchecked,
    long differing,
    long inFlight,
    long tied,
    List<Difference> examples) {
  /** A key, with its rows in the table and in the plain SELECT. Values are text, by column. */
  public record Difference(
      Map<String, @Nullable String> key,
      List<Map<String, @Nullable String>> table,
      List<Map<String, @Nullable String>> expected) {}

  static Verdict unchecked(String model, String reason) {
    return new Verdict(model, reason, 0, 0, 0, List.of());
  }

  public boolean differs() {
    return differing > 0;
  }
}
