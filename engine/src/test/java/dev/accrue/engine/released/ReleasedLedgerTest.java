package dev.accrue.engine.released;

import static dev.accrue.engine.released.Released.BY_ITEM;
import static dev.accrue.engine.released.Released.BY_SHOP;
import static dev.accrue.engine.released.Released.FORMER_BY_SHOP;
import static dev.accrue.engine.released.Released.SOURCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.Generations;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReleasedLedgerTest {
  private Released released;

  @BeforeEach
  void open(@TempDir Path directory) throws IOException {
    released = new Released(directory);
  }

  @AfterEach
  void close() {
    released.close();
  }

  @Test
  void anUnchangedProjectKeepsItsGenerations() {
    assertThat(Generations.pendingRebuilds(released.workspace())).isEmpty();
    assertThat(Generations.ownedModels(released.workspace()))
        .containsExactlyInAnyOrder("by_shop", "by_day", "by_item");
  }

  @Test
  void theRosterTheSourceAndTheLanderOpen() {
    var roster = released.control().roster().value().orElseThrow();
    assertThat(roster.deployment()).isEqualTo("accrue-test-local-a4a9d2");
    assertThat(roster.sources()).containsExactly(SOURCE);
    assertThat(roster.generations()).containsExactly(BY_ITEM, BY_SHOP);

    var source = released.control().source(SOURCE).value().orElseThrow();
    assertThat(source.key()).isEqualTo(SOURCE);
    assertThat(source.history()).isZero();
    assertThat(source.definition().topic()).isEqualTo("sales-1");
    assertThat(source.definition().format()).isEqualTo(StreamedSource.Format.JSON);
    assertThat(source.definition().eventTime()).isEqualTo("sold");
    assertThat(source.definition().land()).isTrue();
    assertThat(source.definition().columns())
        .hasSize(6)
        .contains(new Column("price", SqlType.decimal(12, 2)));

    var landed = released.control().landed(SOURCE).value().orElseThrow();
    assertThat(landed.topicId()).isEqualTo("QMOOsrjlQ_SsNTqROnNUug");
    assertThat(landed.position().byPartition()).isEqualTo(Map.of(0, 4L, 1, 4L));
    assertThat(landed.kept()).isEqualTo(landed.position());
    assertThat(landed.events()).isEqualTo(7);
    assertThat(landed.rows()).isEqualTo(7);
    assertThat(landed.invalid()).isEqualTo(1);
    assertThat(landed.at()).isEqualTo(Instant.parse("2027-01-02T12:44:42.485240517Z"));
  }

  @Test
  void aGenerationOpensInEveryPhase() {
    var generation = released.generation(BY_SHOP);
    assertThat(generation.applicationId()).isEqualTo("accrue-test-local-a4a9d2-" + BY_SHOP);
    assertThat(generation.reducers()).isEqualTo(4);
    var entry = released.control().published(generation);
    var serving = entry.value().orElseThrow();
    assertThat(serving.phase()).isEqualTo(Phase.SERVING);
    assertThat(serving.lowest().byPartition()).isEqualTo(Map.of(0, 4L, 1, 4L));
    assertThat(serving.changes().byPartition()).isEqualTo(Map.of(0, 2L, 1, 2L, 2, 2L, 3, 2L));
    assertThat(serving.setAside()).isEqualTo(Map.of(0, 1L));
    assertThat(serving.tables()).containsEntry("by_day", "7bfd7d5f15eb");
    assertThat(serving.topics())
        .containsEntry(generation.applicationId() + "-changes", "uXZB3D39RcqQuXe6b4b5hQ");

    // At revision 3 the swap is done, and the tables' identities aren't recorded yet.
    Phase[] phases = {Phase.BACKFILLING, Phase.CATCHING_UP, Phase.SWAPPING, Phase.FINISHING};
    for (int revision = 0; revision < phases.length; revision++) {
      released.rewind("published_" + BY_SHOP, revision);
      var published = entry.value().orElseThrow();
      assertThat(published.phase()).isEqualTo(phases[revision]);
      assertThat(published.lowest().byPartition()).isEqualTo(Map.of(0, 4L, 1, 0L));
    }

    released.rewind("roster", 5);
    released.rewind("plan_" + FORMER_BY_SHOP, 0);
    released.rewind("published_" + FORMER_BY_SHOP, 12);
    var retired = released.control().published(released.generation(FORMER_BY_SHOP));
    assertThat(retired.value().orElseThrow().phase()).isEqualTo(Phase.RETIRED);
    assertThat(retired.value().orElseThrow().released().get(0).phase()).isEqualTo(Phase.SERVING);
  }

  @Test
  void aJobKeepsItsLastRun() {
    var last = new Jobs(released.workspace()).status("facts").last();
    assertThat(last.job()).isEqualTo("append");
    assertThat(last.rows()).isEqualTo(4);
    assertThat(last.finishedAt()).isEqualTo(Instant.parse("2027-01-02T12:44:42.570555167Z"));

    // While the run after its first build is under way, and before that build has ended.
    released.rewind("job_acadb21eb8da", 3);
    assertThat(new Jobs(released.workspace()).status("facts").last().job()).isEqualTo("rebuild");
    released.rewind("job_acadb21eb8da", 1);
    assertThat(new Jobs(released.workspace()).status("facts").last()).isNull();
  }
}
