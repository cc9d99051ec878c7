package dev.accrue.engine.generation;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.accrue.compiler.rollup.Family;
import java.io.IOException;

/** Turns a ledger entry that release 0.1.0 wrote into today's form. */
final class FormatOne {
  private FormatOne() {}

  static void upgrade(Class<?> type, ObjectNode entry) throws IOException {
    if (type == Generation.class) {
      upgradePlan(entry);
    } else if (type == Roster.class) {
      entry.set("writers", StoredJson.tree(Writers.NONE));
    } else if (type == Published.class) {
      upgradePublished(entry);
    } else if (type == Landed.class) {
      upgradeLanded(entry);
    } else if (type == SourceState.class) {
      entry.remove("suspect");
      if (!entry.path("imported").asBoolean()) {
        entry.put("importedRows", 0);
      }
    }
  }

  private static void upgradePlan(ObjectNode plan) throws IOException {
    Family family = StoredJson.value(plan.remove("family"), Family.class);
    // No function had been corrected when it was built.
    PlannedFamily planned =
        new PlannedFamily(
            family, plan.remove("source").asText(), Fingerprints.of(family, function -> 0));
    plan.putArray("families").add(StoredJson.tree(planned));
    plan.put("builder", "");
  }

  private static void upgradePublished(ObjectNode published) {
    boolean hasTables = !published.path("tables").isEmpty();
    String phase = published.path("phase").asText();
    ObjectNode released = published.putObject("released");
    switch (phase) {
      case "SEEDING" -> published.put("phase", Phase.BACKFILLING.name());
      case "SERVING" ->
          published.put("phase", (hasTables ? Phase.SERVING : Phase.FINISHING).name());
      case "RETIRED" -> {
        ObjectNode release = released.putObject("0");
        release.put("phase", (hasTables ? Phase.SERVING : Phase.CATCHING_UP).name());
        release.set("reducers", published.get("reducers"));
        ObjectNode highest = release.putObject("highest");
        for (JsonNode reducer : published.path("reducers")) {
          reducer
              .properties()
              .forEach(
                  at ->
                      highest.put(
                          at.getKey(),
                          Math.max(at.getValue().asLong(), highest.path(at.getKey()).asLong())));
        }
        release.set("at", published.get("at"));
      }
      default -> {}
    }
    long setAside = published.path("setAside").asLong();
    published.putObject("setAside").put("0", setAside);
    published.putObject("catchUp").putObject("goal");
    published.putObject("beyond");
    published.putObject("held");
    published.putObject("refusals");
  }

  private static void upgradeLanded(ObjectNode landed) {
    int topicNumber = landed.remove("epoch").asInt();
    boolean hasKept = topicNumber > 0 || !landed.path("start").equals(landed.path("kept"));
    landed.put("topicNumber", topicNumber);
    landed.put("rows", hasKept ? landed.path("events").asLong() : 0);
    landed.putObject("accepted");
  }
}
