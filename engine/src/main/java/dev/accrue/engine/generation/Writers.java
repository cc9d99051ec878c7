package dev.accrue.engine.generation;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Which instances land and publish in the leader's place. A writer tells the jobs of its changes by
 * its own files, so only one whose files have the same jobs as the leader's may. Within an epoch
 * each task has one writer, and moving a task takes a new epoch.
 *
 * @param offers for each process that is willing, a fingerprint of the jobs in its files
 * @param epoch the one in which the tasks were handed out
 * @param jobs the fingerprint of the jobs that were prepared in that epoch
 * @param delegated by task, its process; any other task is the leader's
 */
public record Writers(
    Map<String, String> offers, long epoch, String jobs, Map<String, String> delegated) {
  public static final Writers NONE = new Writers(Map.of(), -1, "", Map.of());

  /** What there is to write for each source. */
  public enum Task {
    LAND,
    PUBLISH;

    private String of(String source) {
      return name() + " " + source;
    }
  }

  public Writers withOffer(String process, String itsJobs) {
    return new Writers(
        ImmutableMap.<String, String>builder()
            .putAll(offers)
            .put(process, itsJobs)
            .buildKeepingLast(),
        epoch,
        jobs,
        delegated);
  }

  /** Of these processes, those that a leader with these jobs has a task for. */
  public List<String> helpers(Set<String> processes, String leadersJobs, int sources) {
    return processes.stream()
        .filter(process -> leadersJobs.equals(offers.get(process)))
        .sorted()
        .limit((long) sources * Task.values().length)
        .toList();
  }

  /**
   * Deals the tasks out in turn. The leader comes last, since it has the warehouse jobs.
   *
   * @param alive the processes whose offers are kept
   */
  public Writers handedOut(
      long newEpoch,
      String newJobs,
      List<String> helpers,
      List<String> sources,
      Set<String> alive) {
    Map<String, String> dealt = new HashMap<>();
    int turn = 0;
    for (Task task : Task.values()) {
      for (String source : sources) {
        int helper = turn++ % (helpers.size() + 1);
        if (helper < helpers.size()) {
          dealt.put(task.of(source), helpers.get(helper));
        }
      }
    }
    return new Writers(
        Map.copyOf(Maps.filterKeys(offers, alive::contains)), newEpoch, newJobs, Map.copyOf(dealt));
  }

  /** The process that has the task in an epoch, unless that is the leader. */
  public Optional<String> helperFor(Task task, String source, long inEpoch) {
    return Optional.ofNullable(inEpoch == epoch ? delegated.get(task.of(source)) : null);
  }
}
