package dev.accrue.topology.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.topology.LoggedStore;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RemovalTest {
  private static Slice key(int number) {
    Sink key = KeySpace.CHANGING_GROUPS.begin(new Sink());
    key.writeUnsigned(number);
    return key.slice();
  }

  private static void write(LoggedStore log, int number) {
    var unused = log.store().get(key(number));
    log.store().put(key(number), Slice.of(new byte[70_000]));
    log.store().flush();
    log.commit();
  }

  /** As on an instance that gets a reducer back, after another has run it for long. */
  @Test
  void anOldDirectoryDoesNotBringBackWhatTheCompactedLogRemoved(@TempDir Path directory) {
    Path files = directory.resolve("store");
    Path old = directory.resolve("old");
    try (LoggedStore log = new LoggedStore(files, new MemoryBudget(256 << 10))) {
      write(log, 1);
      log.restartAfter(() -> move(files, old));
      log.store().beginWriting();
      assertThat(log.store().get(key(1))).isNotNull();
      log.store().remove(key(1));
      for (int round = 0; round < 40; round++) {
        write(log, 2);
      }
      assertThat(log.log()).as("the log is compacted").hasSizeLessThan(30);

      log.restartAfter(
          () -> {
            move(files, directory.resolve("newer"));
            move(old, files);
          });
      log.store().beginWriting();
      assertThat(log.store().hasMissedRecords()).isFalse();
      assertThat(log.store().get(key(1))).isNull();
      assertThat(log.store().get(key(2))).isNotNull();
    }
  }

  private static void move(Path from, Path to) {
    try {
      Files.move(from, to);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
