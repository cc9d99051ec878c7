package dev.accrue.schemas.registry;

import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** What a subject demands of its next version. */
enum Compatibility {
  NONE,
  BACKWARD,
  BACKWARD_TRANSITIVE,
  FORWARD,
  FORWARD_TRANSITIVE,
  FULL,
  FULL_TRANSITIVE;

  static Compatibility named(String name) {
    for (Compatibility level : values()) {
      if (level.name().equalsIgnoreCase(name)) {
        return level;
      }
    }
    throw new Refusal(Refusal.INVALID_LEVEL, "Invalid compatibility level '" + name + "'");
  }

  /** Why {@code next} can't follow the {@code earlier} versions, oldest first; empty if it can. */
  List<String> objections(Schema next, List<Schema> earlier) {
    List<String> objections = new ArrayList<>();
    int from = name().endsWith("TRANSITIVE") ? 0 : Math.max(0, earlier.size() - 1);
    for (Schema old : earlier.subList(from, earlier.size())) {
      if (this != NONE && !name().startsWith("FORWARD")) {
        objections.addAll(objections(next, old));
      }
      if (this != NONE && !name().startsWith("BACKWARD")) {
        objections.addAll(objections(old, next));
      }
    }
    return objections;
  }

  private static List<String> objections(Schema reader, Schema writer) {
    return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer)
        .getResult()
        .getIncompatibilities()
        .stream()
        .map(found -> found.getType() + " at " + found.getLocation() + ": " + found.getMessage())
        .toList();
  }
}
