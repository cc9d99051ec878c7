package dev.accrue.cli.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ArrivalsTest {
  private final Arrivals arrivals = new Arrivals();

  private Duration at(int second, long published, long size) {
    return arrivals.freshness(Instant.ofEpochSecond(second), published, size);
  }

  @Test
  void tableThatLacksNothingIsFreshHoweverLongAgoItWasWritten() {
    assertThat(at(0, 100, 100)).isZero();
    assertThat(at(5000, 100, 100)).isZero();
  }

  @Test
  void stalledTableAgesFromTheFirstEventThatItLacks() {
    at(0, 100, 100);
    at(60, 100, 100);
    assertThat(at(61, 100, 1100)).hasMillis(999);
    assertThat(at(661, 100, 5000)).hasMillis(600_999);
  }

  @Test
  void publishMovesTheAgeToTheNextEvent() {
    at(0, 0, 0);
    at(10, 0, 1000);
    // Event 500 came halfway between the first two samples.
    assertThat(at(20, 499, 2000)).hasSeconds(15);
  }

  @Test
  void backlogFromBeforeTheStartCountsFromTheFirstSample() {
    assertThat(at(0, 0, 1000)).isZero();
    assertThat(at(30, 500, 1000)).hasSeconds(30);
  }
}
