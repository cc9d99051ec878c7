package dev.accrue.topology.reduce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.topology.LoggedStore;
import dev.accrue.topology.StateLostException;
import dev.accrue.topology.state.MemoryBudget;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A reducer takes each offset once, and stops at any that it can't account for. */
class ContinuityTest {
  private static final MemoryBudget BUDGET = new MemoryBudget(1 << 20);

  private LoggedStore log;

  @BeforeEach
  void open(@TempDir Path directory) {
    log = new LoggedStore(directory.resolve("store"), BUDGET);
  }

  @AfterEach
  void close() {
    log.close();
  }

  private Continuity continuity() {
    log.store().beginWriting();
    return new Continuity(log.store(), List.of("totals"));
  }

  @Test
  void aLostPackIsRefused() {
    Continuity continuity = continuity();
    assertThat(continuity.advance(0, 0, 10, true).previousOffset()).hasValue(0);
    assertThat(continuity.advance(0, 10, 10, true).previousOffset()).hasValue(10);
    assertThatThrownBy(() -> continuity.advance(0, 12, 20, true))
        .isInstanceOf(StateLostException.class)
        .hasMessageContaining("offsets 10 to 11 of partition 0");
    assertThatThrownBy(() -> continuity.advance(1, 3, 20, true))
        .hasMessageContaining("offsets 0 to 2 of partition 1");
  }

  @Test
  void formatOneMaySkipMarkersUntilAPackSaysWhereItBegan() {
    Continuity continuity = continuity();
    continuity.advance(0, 0, 10, false);
    continuity.advance(0, 11, 20, false);
    assertThat(continuity.advance(0, 21, 30, true).previousOffset()).hasValue(20);
    assertThatThrownBy(() -> continuity.advance(0, 31, 40, true))
        .isInstanceOf(StateLostException.class);
  }

  @Test
  void aChangelogWithAHoleIsRefused() {
    Continuity continuity = continuity();
    for (int offset = 0; offset < 3; offset++) {
      continuity.advance(0, offset, offset + 1, true);
      log.store().flush();
      log.commit();
    }
    log.lose(2);
    log.restart(true);
    assertThatThrownBy(this::continuity)
        .isInstanceOf(StateLostException.class)
        .hasMessageContaining("records of their changelog topic are missing");
  }
}
