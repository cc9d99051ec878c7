package dev.accrue.topology.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.topology.LoggedStore;
import dev.accrue.topology.encoding.Slice;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReducerStoreTest {
  @TempDir Path parent;
  private Path directory;
  private LoggedStore logged;
  private final Map<String, String> expected = new HashMap<>();

  @BeforeEach
  void open() {
    directory = parent.resolve("store");
    logged = new LoggedStore(directory, new MemoryBudget(1 << 20));
  }

  @AfterEach
  void close() {
    logged.close();
  }

  private static Slice bytes(String text) {
    return Slice.of(text.getBytes(StandardCharsets.UTF_8));
  }

  private String get(String key) {
    Slice value = logged.store().get(bytes(key));
    return value == null ? null : value.toText();
  }

  private void put(String key, String value) {
    assertThat(get(key)).isEqualTo(expected.put(key, value));
    logged.store().put(bytes(key), bytes(value));
  }

  private void commit() {
    logged.store().flush();
    logged.commit();
  }

  private void fill(int from, int to) {
    for (int key = from; key < to; key++) {
      put("key" + key, "value" + key);
      if (key % 5_000 == 0) {
        commit();
      }
    }
    commit();
  }

  private void restart(boolean loseDirectory) {
    logged.restart(loseDirectory);
    logged.store().beginWriting();
  }

  private void assertAllThere() {
    expected.forEach((key, value) -> assertThat(get(key)).isEqualTo(value));
  }

  @Test
  void noKeyIsMissedWhileTheFilterFillsAndGrows() {
    fill(0, 40_000);
    restart(false);
    fill(40_000, 42_000);
    assertAllThere();
    fill(42_000, 130_000);
    assertAllThere();
  }

  @Test
  void aCrashLosesTheOpenTransactionAndReplaysOnlyTheTail() {
    fill(0, 60_000);
    logged.store().put(bytes("key1"), bytes("aborted"));
    logged.store().put(bytes("new"), bytes("aborted"));
    logged.store().flush();

    restart(false);

    assertThat(logged.restoredBytes()).isLessThan(logged.logBytes() / 4);
    assertThat(get("new")).isNull();
    assertAllThere();
  }

  @Test
  void theChangelogStaysBoundedAndWholeUnderEndlessUpdates() {
    fill(0, 2_000);
    long live = logged.logBytes();
    Random random = new Random(1);
    for (int round = 0; round < 300; round++) {
      for (int i = 0; i < 200; i++) {
        put("key" + random.nextInt(300), "value" + round);
      }
      commit();
      if (round % 23 == 0) {
        restart(round % 2 == 0);
      }
      assertThat(logged.logBytes()).isLessThan(7 * live + (64 << 10));
    }

    restart(true);

    assertAllThere();
  }

  @Test
  void valuesThatKeepGrowingSurviveCompactionsAndSpills() {
    for (int round = 1; round <= 60; round++) {
      for (int key = 0; key < 1_500; key++) {
        put("key" + key, (key % 10 + "-").repeat(round));
      }
      commit();
    }
    assertAllThere();

    restart(false);
    assertAllThere();
  }

  @Test
  void aDirectoryThatDoesNotOpenIsRestored() {
    fill(0, 10_000);

    logged.restartAfter(() -> damage("CURRENT", 0));

    assertAllThere();
  }

  @Test
  void aDamagedFileIsNoticedOnReadingAndThenRestored() {
    fill(0, 10_000);
    logged.restartAfter(() -> damage(".sst", 0.5));

    assertThatThrownBy(this::assertAllThere).isInstanceOf(OutageException.class);
    restart(false);

    assertAllThere();
  }

  private void damage(String suffix, double share) {
    for (File file : directory.toFile().listFiles((unused, name) -> name.endsWith(suffix))) {
      if (share == 0 || file.length() > 50_000) {
        try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
          open.seek((long) (open.length() * share));
          open.writeLong(0x0123456789ABCDEFL);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }
}
