package dev.accrue.engine.generation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.UpdateJob;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PublishedTest {
  @Test
  void aCommitThatOnlyMovesOffsetsIsBilledAndLeavesTheLastJobInSight() {
    var merge = new Published.Commit(Map.of("a", UpdateJob.MERGE), Map.of("a", 2L), 2, 30, 5);
    var offsetsOnly = new Published.Commit(Map.of(), Map.of(), 0, 10, 1);
    Published published =
        Published.backfilling(1, Offsets.NONE, Instant.EPOCH).after(merge).after(offsetsOnly);
    assertThat(published.last()).isEqualTo(merge);
    assertThat(published.bytesBilled()).isEqualTo(40);
  }
}
