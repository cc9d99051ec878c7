package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.topology.stream.StreamSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * One Kafka Streams application: the families of a source that were built together, with all that
 * an instance needs to run them. What it computes never changes; {@link Published} says how far it
 * has come.
 *
 * @param history that of the source when the generation was made
 * @param guarded models whose tables someone else built, and that must not lose history
 * @param builder the process that backfills it
 * @param isRefresh whether someone asked for it
 * @param mustReach how far it has to read before it may serve, whatever its predecessors have read
 */
public record Generation(
    String id,
    String applicationId,
    List<PlannedFamily> families,
    String topic,
    String topicId,
    int history,
    int reducers,
    List<String> guarded,
    String builder,
    boolean isRefresh,
    Offsets mustReach) {

  /** The key of its source. */
  public String source() {
    return families.get(0).source();
  }

  /** The families as the topology takes them. */
  public List<Family> plans() {
    return families.stream().map(PlannedFamily::family).toList();
  }

  /** Those of all families, in order. */
  public List<Rollup> rollups() {
    return families.stream().flatMap(each -> each.family().rollups().stream()).toList();
  }

  public int positionOf(Rollup rollup) {
    return rollups().stream().map(Rollup::model).toList().indexOf(rollup.model());
  }

  /** What a family's set-aside events are filed under. */
  public String idOf(int family) {
    return family == 0 ? id : id + "." + family;
  }

  /** Where a rollup's rows are kept until the generation serves. */
  public TableSpec shadow(Rollup rollup) {
    return rollup
        .table()
        .named(rollup.table().name().sibling("_accrue_" + id + "_" + positionOf(rollup)));
  }

  /** With the settings that change no row, such as a pinned job, taken from these families. */
  public Generation withSettingsOf(List<PlannedFamily> newer) {
    List<PlannedFamily> updated =
        families.stream()
            .map(old -> newer.stream().filter(old::meansTheSameAs).findFirst().orElse(old))
            .toList();
    return new Generation(
        id,
        applicationId,
        updated,
        topic,
        topicId,
        history,
        reducers,
        guarded,
        builder,
        isRefresh,
        mustReach);
  }

  public StreamSettings settings(
      Map<String, Object> kafka, Path stateDirectory, String instanceId) {
    return new StreamSettings(applicationId, topic, reducers, kafka, stateDirectory, instanceId);
  }

  /** For messages. */
  public String models() {
    return PlannedFamily.modelsOf(families);
  }
}
