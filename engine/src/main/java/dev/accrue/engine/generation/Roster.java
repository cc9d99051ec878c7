package dev.accrue.engine.generation;

import java.util.List;
import java.util.stream.Stream;

/**
 * What the instances of a deployment are to run.
 *
 * @param deployment random, so that two deployments never share a name in Kafka
 * @param sources the keys of the sources that are landed
 * @param generations the ids of all that haven't been cleaned up, oldest first
 * @param versions fingerprints of the project's recent versions, the current one last
 */
public record Roster(
    String deployment, List<String> sources, List<String> generations, List<String> versions) {
  private static final int REMEMBERED_VERSIONS = 50;

  public Roster withGeneration(String id) {
    return new Roster(deployment, sources, moveToEnd(generations, id), versions);
  }

  public Roster withoutGeneration(String id) {
    return new Roster(
        deployment,
        sources,
        generations.stream().filter(other -> !other.equals(id)).toList(),
        versions);
  }

  public Roster withVersion(String version, List<String> itsSources) {
    List<String> all = moveToEnd(versions, version);
    return new Roster(
        deployment,
        itsSources,
        generations,
        all.subList(Math.max(0, all.size() - REMEMBERED_VERSIONS), all.size()));
  }

  /** The version that instances run; empty before the first. */
  public String version() {
    return versions.isEmpty() ? "" : versions.get(versions.size() - 1);
  }

  /** Whether this version of the project once ran, and another has since taken its place. */
  public boolean hasReplaced(String version) {
    return versions.contains(version) && !version.equals(version());
  }

  private static List<String> moveToEnd(List<String> list, String last) {
    return Stream.concat(list.stream().filter(other -> !other.equals(last)), Stream.of(last))
        .toList();
  }
}
