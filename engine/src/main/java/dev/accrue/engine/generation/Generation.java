package dev.accrue.engine.generation;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.topology.stream.StreamSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One family's Kafka Streams application, with all that an instance needs to run it. It never
 * changes; {@link Published} says how far it has come.
 *
 * @param source the key of the family's source
 * @param history that of the source when the generation was made
 * @param guarded models whose tables someone else built, and that must not lose history
 * @param mustReach how far it has to read before it may serve, whatever its predecessors have read
 */
public record Generation(
    String id,
    String applicationId,
    Family family,
    String source,
    String topic,
    String topicId,
    int history,
    int reducers,
    List<String> guarded,
    Offsets mustReach) {
  /** Comments and formatting don't reach a family, so they don't change this. */
  public static String fingerprint(Family family) {
    return StoredJson.fingerprint(family);
  }

  /** The fingerprint of all that a project streams. */
  public static String version(CompiledProject project) {
    return StoredJson.fingerprint(
        List.of(
            project.families(),
            project.sources().stream().map(SourceState::withoutSchemaFile).toList()));
  }

  public static String newId(Family family) {
    return fingerprint(family).substring(0, 8) + "_" + UUID.randomUUID().toString().substring(0, 6);
  }

  /** Whether this is the generation that the project asks for. */
  public boolean runs(Family wanted, SourceState state) {
    return fingerprint(family).equals(fingerprint(wanted))
        && source.equals(state.key())
        && history == state.history();
  }

  public boolean sharesATableWith(Family other) {
    return family.rollups().stream()
        .anyMatch(
            mine ->
                other.rollups().stream()
                    .anyMatch(its -> its.table().name().equals(mine.table().name())));
  }

  /** Where a rollup's rows are kept until the generation serves. */
  public TableSpec shadow(Rollup rollup) {
    return rollup
        .table()
        .named(
            rollup
                .table()
                .name()
                .sibling("_accrue_" + id + "_" + family.models().indexOf(rollup.model())));
  }

  public StreamSettings settings(
      Map<String, Object> kafka, Path stateDirectory, String instanceId) {
    return new StreamSettings(applicationId, topic, reducers, kafka, stateDirectory, instanceId);
  }

  /** For messages. */
  public String models() {
    return String.join(", ", family.models());
  }
}
