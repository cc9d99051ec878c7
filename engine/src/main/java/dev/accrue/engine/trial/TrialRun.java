package dev.accrue.engine.trial;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.produce.FileProducer;
import dev.accrue.engine.refresh.FullRefresh;
import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.verify.Verdict;
import dev.accrue.engine.verify.Verifier;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.topology.stream.KafkaFailures;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Warehouse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;

/**
 * A deployment's whole life on a few events, in schemas and topics of its own. Each step says what
 * it found, or throws. Call {@link #cleanUp} last, whatever failed.
 */
public final class TrialRun {
  private final Path directory;
  private final String schema = "accrue_trial_" + DerivedNames.unique();
  private final String topic;
  private final Workspace trial;
  private final Warehouse warehouse;
  private final long billedBefore;

  public TrialRun(Workspace original) throws IOException {
    warehouse = original.warehouse();
    billedBefore = warehouse.bytesBilled();
    topic = original.kafkaPrefix() + "trial-" + DerivedNames.unique();
    directory = Files.createTempDirectory("accrue-trial");
    trial = TrialProject.write(original, directory, schema, topic);
  }

  /** Lands and publishes events, and runs a warehouse job. */
  public String stream() {
    sendAndCatchUp();
    return TrialProject.EVENTS.size()
        + " events went from the topic "
        + topic
        + " to the schema "
        + schema;
  }

  /**
   * Compares the tables, among them one of the stream's functions, with the warehouse's answers.
   */
  public String verify() {
    List<Verdict> verdicts = new Verifier(trial.reload(), null).verify(model -> true);
    for (Verdict verdict : verdicts) {
      if (verdict.differs() || verdict.unchecked() != null) {
        throw new AccrueException(
            ErrorCode.TEST_FAILED,
            verdict.model()
                + (verdict.differs()
                    ? " differs from the warehouse's answer: " + verdict.examples().get(0)
                    : " wasn't compared: " + verdict.unchecked()));
      }
    }
    return verdicts.size()
        + " tables, with a sample of functions, equal the warehouse's own answers";
  }

  /** Rebuilds the rollups from the raw events, swaps them in, and streams on from there. */
  public String refresh() {
    FullRefresh.run(trial.reload(), Set.copyOf(TrialProject.ROLLUPS), Recovery.NONE);
    sendAndCatchUp();
    return "the tables were rebuilt and swapped, and took more events";
  }

  public long bytesBilled() {
    return warehouse.bytesBilled() - billedBefore;
  }

  /** Removes all that the trial made. */
  public String cleanUp() {
    try {
      removeFromKafka();
    } finally {
      for (String each : List.of(schema, trial.controlSchema())) {
        warehouse.execute("drop schema if exists " + warehouse.dialect().quote(each) + " cascade");
      }
      try {
        MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
      } catch (IOException e) {
        trial.reporter().line("Left " + directory + ": " + e.getMessage());
      }
    }
    return "its schemas and topics are gone";
  }

  private void removeFromKafka() {
    try (Topics topics = new Topics(trial.kafka())) {
      List<String> own = new ArrayList<>(topics.namesStartingWith(topic));
      Roster roster = trial.control().roster().value().orElse(null);
      if (roster != null) {
        own.addAll(topics.namesStartingWith(roster.deployment() + "-"));
      }
      KafkaFailures.await("can't delete " + own, topics.admin().deleteTopics(own).all());
      if (roster != null) {
        List<String> groups = new ArrayList<>(List.of(roster.deployment() + "-lead"));
        roster.generations().forEach(id -> groups.add(roster.deployment() + "-" + id));
        // A group that still has a member expires by itself, as its topics are gone.
        KafkaFailures.succeeds(
            "can't delete " + groups,
            topics.admin().deleteConsumerGroups(groups).all(),
            GroupIdNotFoundException.class,
            GroupNotEmptyException.class);
      }
    }
  }

  private void sendAndCatchUp() {
    try {
      Path events = Files.write(directory.resolve("events.jsonl"), TrialProject.EVENTS);
      FileProducer.send(trial, TrialProject.SOURCE, events, "events.jsonl");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    try (StreamService stream = StreamService.start(trial.reload(), StreamOptions.DEFAULT)) {
      stream.awaitIdle();
    }
  }
}
