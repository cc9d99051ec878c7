package dev.accrue.engine.stream;

import com.google.common.base.Ascii;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Fingerprints;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.worker.Cadence;
import dev.accrue.engine.workspace.Workspace;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * A stream that other processes run. Waiting for it takes no part in its work, and deploys nothing:
 * the files here may be anyone's checkout.
 */
public final class RemoteStream {
  private RemoteStream() {}

  /**
   * Waits until that stream has dealt with all that the topics hold now. Returns false if there is
   * none, or none any more, so that the caller has to do the work.
   */
  public static boolean awaitIdle(Workspace workspace, StreamOptions options) {
    Control control = workspace.control();
    Roster roster = control.roster().value().orElse(null);
    if (workspace.exclusive()
        || roster == null
        || Ownership.of(workspace).whyForeign(roster).isPresent()) {
      return false;
    }
    try (Topics topics = new Topics(workspace.kafka());
        InstanceDirectory directory =
            InstanceDirectory.take(workspace.stateDirectory(), workspace.deploymentName())) {
      Membership group = new Membership(topics, roster, directory.instanceId(), false);
      if (!group.hasOthers()) {
        return false;
      }
      Map<String, Offsets> ends = new HashMap<>();
      control
          .read()
          .sources()
          .forEach(
              (key, source) ->
                  ends.put(
                      key, topics.end(SourceTopic.require(topics, source.state().definition()))));
      if (options.allowInvalid()) {
        ends.forEach((key, end) -> control.landed(key).update(landed -> landed.accepting(end)));
      }
      return await(
          workspace,
          group,
          new CatchUp(ends, (ledger, family) -> family.refusal().map(Trouble::asFailure)));
    }
  }

  private static boolean await(Workspace workspace, Membership group, CatchUp catchUp) {
    Control control = workspace.control();
    workspace.reporter().line("Waiting for the running stream");
    Duration interval = Cadence.ledgerInterval(workspace.project().settings().publishInterval());
    boolean differs = warnIfRollupsDiffer(workspace);
    for (LedgerState ledger = control.read();
        !catchUp.isOver(ledger)
            || (!differs
                && !Generations.pendingRebuilds(workspace, ledger).isEmpty()
                && catchUp.hasNoProblem());
        ledger = control.read()) {
      if (!group.hasOthers()) {
        if (differs || !new Jobs(workspace).pendingRebuilds().isEmpty()) {
          throw new AccrueException(
                  ErrorCode.INTERRUPTED, "the running stream has stopped before it had caught up")
              .withHelp(
                  "start it again; with none running, this command would deploy the files here");
        }
        return false;
      }
      Pause.of(interval);
    }
    // This runs only the jobs that the stream has as these files do.
    new Jobs(workspace).drain();
    if (!differs) {
      warnIfJobsDiffer(workspace);
    }
    catchUp.requireNoProblem();
    return true;
  }

  /** Says so if the rollups or sources in these files are not the deployed ones. */
  public static boolean warnIfRollupsDiffer(Workspace workspace) {
    boolean differs =
        !Fingerprints.of(workspace.compiled())
            .equals(workspace.control().roster().require().value().version());
    if (differs) {
      warn(workspace, Generations.pendingRebuilds(workspace).keySet());
    }
    return differs;
  }

  /** The same for the warehouse jobs, which can be told once the stream has run them. */
  public static void warnIfJobsDiffer(Workspace workspace) {
    Set<String> models = new Jobs(workspace).pendingRebuilds().keySet();
    if (!models.isEmpty()) {
      warn(workspace, models);
    }
  }

  private static void warn(Workspace workspace, Set<String> models) {
    String which =
        models.isEmpty() ? "" : " (" + Ascii.truncate(String.join(", ", models), 200, "...") + ")";
    workspace
        .reporter()
        .warn(
            new Diagnostic(
                "the files here differ from those that the running stream has deployed"
                    + which
                    + ", and this command only waits for it",
                null,
                "to deploy them, start `accrue stream` from them"));
  }
}
