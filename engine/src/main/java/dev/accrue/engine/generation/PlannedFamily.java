package dev.accrue.engine.generation;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.TableName;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A family, and what tells whether another one gives the same tables.
 *
 * @param source the key of its source
 */
public record PlannedFamily(Family family, String source, String fingerprint) {
  /** The project's families, as this release computes them. */
  public static List<PlannedFamily> allOf(CompiledProject project) {
    return project.families().stream()
        .map(family -> of(family, project.source(family.source())))
        .toList();
  }

  public static PlannedFamily of(Family family, StreamedSource source) {
    return new PlannedFamily(family, SourceState.keyOf(source), Fingerprints.of(family));
  }

  public boolean meansTheSameAs(PlannedFamily other) {
    return fingerprint.equals(other.fingerprint) && source.equals(other.source);
  }

  public List<TableName> tables() {
    return family.rollups().stream().map(rollup -> rollup.table().name()).toList();
  }

  public boolean sharesATableWith(PlannedFamily other) {
    return !Collections.disjoint(tables(), other.tables());
  }

  /** For messages. */
  public String models() {
    return String.join(", ", family.models());
  }

  public static String modelsOf(List<PlannedFamily> families) {
    return families.stream().map(PlannedFamily::models).collect(Collectors.joining(", "));
  }
}
