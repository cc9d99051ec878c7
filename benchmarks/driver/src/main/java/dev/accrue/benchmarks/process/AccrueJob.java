package dev.accrue.benchmarks.process;

import dev.accrue.benchmarks.job.Run;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.stream.FamilyStream;
import dev.accrue.topology.stream.GenerationTopics;
import dev.accrue.topology.stream.StreamSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.IsolationLevel;

/**
 * Compiles the project in the run's directory, and runs its families from Kafka to Kafka with the
 * settings that {@code accrue stream} has. Each changes topic's name has its family's position.
 */
public final class AccrueJob {
  private AccrueJob() {}

  public static void main(String[] arguments) throws Exception {
    Run run = new Run(arguments);
    Workspace workspace = new LocalServices(run.directory).workspace();
    List<Family> families = workspace.compiled().families();
    Map<String, Object> kafka = new HashMap<>(workspace.kafka());
    kafka.putAll(Run.overrides("streams."));
    List<StreamSettings> generations = new ArrayList<>();
    for (int i = 0; i < families.size(); i++) {
      StreamSettings settings =
          new StreamSettings(
              run.id + "." + i,
              run.topic,
              Run.PARTITIONS,
              kafka,
              workspace.stateDirectory(),
              "only",
              families.size());
      GenerationTopics.create(run.admin, settings, Map.of());
      run.addOutput(settings.changesTopic());
      generations.add(settings);
    }
    List<FamilyStream> streams = new ArrayList<>();
    for (int i = 0; i < families.size(); i++) {
      Family family = families.get(i);
      streams.add(
          FamilyStream.start(
              StreamPlan.of(family), generations.get(i), () -> decoder(workspace, family)));
    }
    var events = run.ends(Run.partitions(run.topic), IsolationLevel.READ_UNCOMMITTED);
    for (StreamSettings settings : generations) {
      // Asking takes CPU from the job, so it is rare until the end is near.
      while (!run.hasCommitted(settings.applicationId(), events)) {
        pause(streams, 200);
      }
      var packs = Run.partitions(settings.shuffleTopic());
      while (!run.hasCommitted(
          settings.applicationId(), run.ends(packs, IsolationLevel.READ_UNCOMMITTED))) {
        pause(streams, 25);
      }
    }
    run.finish();
  }

  /** A task asks for its decoder before it first fetches. */
  private static EventDecoder decoder(Workspace workspace, Family family) {
    Run.startClock();
    StreamedSource source = workspace.compiled().source(family.source());
    return EventDecoders.create(source, family.inputs(), workspace::registry, Dialect.DUCKDB);
  }

  private static void pause(List<FamilyStream> streams, int millis) throws InterruptedException {
    for (FamilyStream stream : streams) {
      if (stream.failure().isPresent()) {
        System.err.println(stream.failure().get().getMessage());
        System.exit(1);
      }
    }
    Thread.sleep(millis);
  }
}
