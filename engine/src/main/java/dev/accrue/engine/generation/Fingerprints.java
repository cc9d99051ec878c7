package dev.accrue.engine.generation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToIntFunction;

/** Short texts that are equal, in every process, exactly when what they stand for is. */
public final class Fingerprints {
  private Fingerprints() {}

  /**
   * What a family's tables mean. Comments, formatting, the source's name and the job that publishes
   * a table change no row, and so no fingerprint; a function whose meaning was corrected does.
   */
  static String of(Family family) {
    return of(family, Functions::revision);
  }

  static String of(Family family, ToIntFunction<String> revisionOfFunction) {
    ObjectNode plan = StoredJson.tree(family);
    plan.remove("source");
    plan.withArray("rollups")
        .forEach(rollup -> ((ObjectNode) rollup).remove(List.of("job", "jobIsPinned")));
    Map<String, Integer> revisions = new TreeMap<>();
    plan.findValuesAsText("function")
        .forEach(name -> revisions.put(name, revisionOfFunction.applyAsInt(name)));
    revisions.values().removeIf(revision -> revision == 0);
    return StoredJson.fingerprint(List.of(plan, revisions));
  }

  /** All that a project streams, and how. */
  public static String of(CompiledProject project) {
    return StoredJson.fingerprint(
        List.of(
            project.families(),
            project.families().stream().map(Fingerprints::of).toList(),
            project.sources().stream().map(StreamedSource::withoutSchemaFile).toList()));
  }
}
