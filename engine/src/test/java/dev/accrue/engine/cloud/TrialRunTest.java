package dev.accrue.engine.cloud;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.trial.TrialRun;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrialRunTest {
  @Test
  void trialOnBigQuerySaysWhatItBilledAndLeavesNothing(@TempDir Path directory) throws IOException {
    try (CloudProject likes = new CloudProject("likes", Dialect.BIGQUERY, directory)) {
      Workspace workspace = likes.files.workspace();
      try (Topics topics = new Topics(workspace.kafka())) {
        Set<String> before = topics.namesStartingWith(workspace.kafkaPrefix());
        TrialRun trial = new TrialRun(workspace);
        String schema = trial.stream().replaceFirst(".* ", "");
        trial.refresh();
        assertThat(trial.verify()).startsWith("4 tables");
        assertThat(
                workspace.warehouse().query("select sum(events) from " + schema + ".by_day").row(0))
            .containsExactly(8L);
        trial.cleanUp();

        assertThat(trial.bytesBilled()).isPositive().isEqualTo(likes.bigQuery.bytesBilled());
        assertThat(workspace.warehouse().list(schema)).isEmpty();
        Awaitility.await()
            .until(() -> before.containsAll(topics.namesStartingWith(workspace.kafkaPrefix())));
      }
    }
  }
}
