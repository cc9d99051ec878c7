package dev.accrue.engine.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.Writers;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.worker.Worker;
import dev.accrue.engine.workspace.RecordingReporter;
import dev.accrue.schemas.TestKafka;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.junit.jupiter.api.Test;

class MembershipTest implements Worker.Listener {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @Test
  void instanceThatRestartsWithinItsSessionLeadsAsTheNewProcess() {
    String source = TestKafka.shared().createTopic("members", 1);
    String group = source + "-lead";
    try (Topics topics = new Topics(TestKafka.shared().settings())) {
      topics.createBeside(source, group);
      // A static member stays in its group when it closes, as one that is killed does.
      try (var killed =
          topics.consumer(
              Map.of(
                  "group.id",
                  group,
                  "group.instance.id",
                  "instance",
                  "client.id",
                  "killed",
                  "partition.assignment.strategy",
                  CooperativeStickyAssignor.class.getName(),
                  "session.timeout.ms",
                  600_000,
                  "auto.offset.reset",
                  "latest"))) {
        killed.subscribe(List.of(group));
        while (killed.assignment().isEmpty()) {
          killed.poll(Duration.ofMillis(50));
        }
      }
      Roster roster = new Roster(source, null, 0, List.of(), List.of(), List.of(), Writers.NONE);
      Membership restarted = new Membership(topics, roster, "instance", false);
      assertThat(restarted.processes()).containsExactly("killed");

      Worker joining =
          Worker.start(
              "joining", task -> restarted.join(source, task), this, new RecordingReporter());
      try {
        await().atMost(PATIENCE).until(restarted::isElected);
        assertThat(restarted.isStillElected()).isTrue();
        assertThat(restarted.processes()).containsExactly(restarted.process());
      } finally {
        Worker.stopAll(List.of(joining), PATIENCE);
      }
    }
  }

  @Override
  public void changed() {}

  @Override
  public void failed(RuntimeException failure) {
    throw failure;
  }
}
