package dev.accrue.engine.generation;

import com.google.common.collect.Sets;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the instances of a deployment are to run.
 *
 * @param deployment random, so that two deployments never share a name in Kafka
 * @param owner where the deployment belongs; null until a release that knows of owners has run it
 * @param epoch grows each time that an instance takes the lead
 * @param sources the keys of the sources that are landed
 * @param generations the ids of all that haven't been cleaned up, oldest first
 * @param versions fingerprints of the project's recent versions, the current one last
 * @param writers who writes to the warehouse beside the leader
 */
public record Roster(
    String deployment,
    @Nullable Owner owner,
    long epoch,
    List<String> sources,
    List<String> generations,
    List<String> versions,
    Writers writers) {

  /** A deployment that has never run. */
  public static final Roster NONE =
      new Roster("", null, 0, List.of(), List.of(), List.of(), Writers.NONE);

  private static final int REMEMBERED_VERSIONS = 50;

  /**
   * A copy of the ledger in another database, or under another target, names another owner.
   *
   * @param addresses those at which instances have reached the database's server
   * @param serverRun the run of that server which they last saw; empty where the database alone
   *     tells copies apart
   */
  public record Owner(String database, String target, Set<String> addresses, String serverRun) {
    /** A copy of a server's disk is at a new address, and has been started anew. */
    public boolean knowsServerOf(Owner other) {
      return serverRun.equals(other.serverRun) || addresses.containsAll(other.addresses);
    }

    public Owner alsoAt(Set<String> more) {
      return new Owner(database, target, Set.copyOf(Sets.union(addresses, more)), serverRun);
    }
  }

  public Roster ownedBy(Owner newOwner, String newDeployment) {
    return new Roster(newDeployment, newOwner, epoch, sources, generations, versions, writers);
  }

  public Roster withWriters(Writers changed) {
    return new Roster(deployment, owner, epoch, sources, generations, versions, changed);
  }

  /** Throws if a later leader has been here. */
  public Roster handedOut(long leadersEpoch, String jobs, List<String> helpers, Set<String> alive) {
    if (leadersEpoch != epoch) {
      throw OvertakenException.byNewerLeader();
    }
    return withWriters(writers.handedOut(epoch, jobs, helpers, sources, alive));
  }

  public Roster withNextEpoch() {
    return new Roster(deployment, owner, epoch + 1, sources, generations, versions, writers);
  }

  /**
   * With a new generation, unless there is a version or a generation that its maker hadn't seen. So
   * of instances that start together, one builds.
   */
  public Roster withGeneration(String id, Roster seen) {
    if (generations.contains(id)) {
      return this;
    }
    if (!deployment.equals(seen.deployment)
        || !version().equals(seen.version())
        || !seen.generations.containsAll(generations)) {
      throw new OvertakenException("roster");
    }
    return new Roster(
        deployment, owner, epoch, sources, moveToEnd(generations, id), versions, writers);
  }

  public Roster withoutGeneration(String id) {
    return new Roster(
        deployment,
        owner,
        epoch,
        sources,
        generations.stream().filter(other -> !other.equals(id)).toList(),
        versions,
        writers);
  }

  public Roster withVersion(String version, List<String> itsSources) {
    List<String> all = moveToEnd(versions, version);
    return new Roster(
        deployment,
        owner,
        epoch,
        itsSources,
        generations,
        all.subList(Math.max(0, all.size() - REMEMBERED_VERSIONS), all.size()),
        writers);
  }

  public Roster withMoreSources(List<String> more) {
    return new Roster(
        deployment,
        owner,
        epoch,
        Stream.concat(sources.stream(), more.stream()).distinct().toList(),
        generations,
        versions,
        writers);
  }

  /** The version that instances run; empty before the first. */
  public String version() {
    return versions.isEmpty() ? "" : versions.get(versions.size() - 1);
  }

  /** Whether this version of the project once ran, and another has since taken its place. */
  public boolean hasReplaced(String version) {
    return versions.contains(version) && !version.equals(version());
  }

  /** Whether the generation's topics and group are this deployment's, and not the original's. */
  public boolean owns(Generation generation) {
    return generation.applicationId().equals(applicationId(generation.id()));
  }

  public String applicationId(String generationId) {
    return deployment + "-" + generationId;
  }

  private static List<String> moveToEnd(List<String> list, String last) {
    return Stream.concat(list.stream().filter(other -> !other.equals(last)), Stream.of(last))
        .toList();
  }
}
