package dev.accrue.benchmarks.process;

import dev.accrue.benchmarks.job.Run;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.stream.FamilyStream;
import dev.accrue.topology.stream.GenerationTopics;
import dev.accrue.topology.stream.StreamSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.IsolationLevel;

/**
 * Compiles the project in the run's directory, and runs its families from Kafka to Kafka as one
 * application, with the settings that {@code accrue stream} has.
 */
public final class AccrueJob {
  private AccrueJob() {}

  public static void main(String[] arguments) throws Exception {
    Run run = new Run(arguments);
    Workspace workspace = new LocalServices(run.directory).workspace();
    StreamPlan plan = new StreamPlan(workspace.compiled().families(), Set.of());
    Map<String, Object> kafka = new HashMap<>(workspace.kafka());
    kafka.putAll(Run.overrides("streams."));
    StreamSettings settings =
        new StreamSettings(
            run.id,
            run.topic,
            plan.reducers(Run.PARTITIONS, 0),
            kafka,
            workspace.stateDirectory(),
            "only");
    GenerationTopics.create(run.admin, settings, Map.of());
    run.addOutput(settings.changesTopic());
    FamilyStream stream = FamilyStream.start(plan, settings, () -> decoder(workspace, plan));

    var events = run.ends(Run.partitions(run.topic), IsolationLevel.READ_UNCOMMITTED);
    // Asking takes CPU from the job, so it is rare until the end is near.
    while (!run.hasCommitted(settings.applicationId(), events)) {
      pause(stream, 200);
    }
    // A step's output comes back through the shuffle, whose end may so move on.
    var shuffle = Run.partitions(settings.shuffleTopic());
    for (var packs = run.ends(shuffle, IsolationLevel.READ_UNCOMMITTED);
        !run.hasCommitted(settings.applicationId(), packs)
            || !packs.equals(run.ends(shuffle, IsolationLevel.READ_UNCOMMITTED));
        packs = run.ends(shuffle, IsolationLevel.READ_UNCOMMITTED)) {
      pause(stream, 25);
    }
    run.finish();
  }

  /** A task asks for its decoder before it first fetches. */
  private static EventDecoder decoder(Workspace workspace, StreamPlan plan) {
    Run.startClock();
    return EventDecoders.create(
        workspace.compiled().sources().get(0), plan.inputs(), workspace::registry, Dialect.DUCKDB);
  }

  private static void pause(FamilyStream stream, int millis) throws InterruptedException {
    if (stream.failure().isPresent()) {
      System.err.println(stream.failure().get().getMessage());
      System.exit(1);
    }
    Thread.sleep(millis);
  }
}
