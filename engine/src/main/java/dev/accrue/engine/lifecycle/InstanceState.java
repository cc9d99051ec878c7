package dev.accrue.engine.lifecycle;

import java.util.List;
import java.util.Set;

/**
 * What an instance knows apart from the ledger. All of it may be wrong by the time that it acts;
 * the ledger then refuses what it does.
 *
 * @param process unique to this run of the instance
 * @param isElected whether Kafka has chosen it to lead
 * @param lead the lead that it took last
 * @param jobs a fingerprint of the jobs in its files; empty where only the leader may write
 * @param peers the other processes in the deployment's group, as it last heard
 * @param awaitedSources the keys of the sources that a command waits to have landed
 * @param members the processes in the deployment's group, asked for after the ledger was read
 * @param restored the generations whose state it has loaded
 * @param inUse the generations that it or another instance hasn't stopped yet
 * @param runsJobs whether a warehouse job of its own may still be under way
 */
public record InstanceState(
    String process,
    boolean isElected,
    Lead lead,
    String jobs,
    Set<String> peers,
    List<Demand> demands,
    Set<String> awaitedSources,
    Set<String> members,
    Set<String> restored,
    Set<String> inUse,
    boolean runsJobs) {

  /**
   * An epoch, the version of the project for which the jobs were prepared under it, and the
   * processes that were given writers' tasks.
   */
  public record Lead(long epoch, String version, List<String> helpers) {
    public static final Lead NONE = new Lead(-1, "", List.of());
  }

  /** Whether it is a stream's, and so runs everything. */
  boolean isStream() {
    return demands.stream().anyMatch(demand -> demand.kind() != Demand.Kind.COMMAND);
  }
}
