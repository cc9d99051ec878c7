package dev.accrue.topology;

import dev.accrue.topology.state.Changelog;
import dev.accrue.topology.state.MemoryBudget;
import dev.accrue.topology.state.ReducerStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.utils.Utils;

/** A real store whose changelog is a list that is transactional, and compacted at once. */
public final class LoggedStore implements AutoCloseable {
  private final Path directory;
  private final MemoryBudget budget;
  private final TreeMap<Long, byte[][]> log = new TreeMap<>();
  private final Map<ByteBuffer, Long> offsetOfKey = new HashMap<>();
  private final List<byte[][]> uncommitted = new ArrayList<>();
  private long nextOffset;
  private long restoredBytes;
  private ReducerStore store;

  public LoggedStore(Path directory, MemoryBudget budget) {
    this.directory = directory;
    this.budget = budget;
    Changelog.sendBirth(records(), Map.of());
    append();
    open();
  }

  public Changelog.Records records() {
    return (key, value) -> uncommitted.add(new byte[][] {key, value});
  }

  public ReducerStore store() {
    return store;
  }

  public void commit() {
    append();
    store.commit(nextOffset - 1);
  }

  /** Makes what was sent durable, and doesn't tell the store. */
  public void append() {
    for (byte[][] record : uncommitted) {
      Long older = offsetOfKey.put(ByteBuffer.wrap(record[0]), nextOffset);
      if (older != null) {
        log.remove(older);
      }
      if (record[1] != null) {
        log.put(nextOffset, record);
      }
      nextOffset++;
    }
    uncommitted.clear();
  }

  /** Aborts the transaction and starts again. */
  public void restart(boolean loseDirectory) {
    restartAfter(
        () -> {
          try {
            if (loseDirectory) {
              Utils.delete(directory.toFile());
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  public void restartAfter(Runnable whileDown) {
    store.close();
    uncommitted.clear();
    whileDown.run();
    open();
  }

  private void open() {
    store = new ReducerStore(directory, budget, records());
    Long offset = store.committedOffset();
    restoredBytes = 0;
    for (byte[][] record : log.tailMap(offset == null ? -1 : offset, false).values()) {
      store.restore(record[0], record[1]);
      restoredBytes += record[1].length;
    }
  }

  /** Loses a committed record, counted from the end. */
  public void lose(int fromEnd) {
    log.remove(nextOffset - fromEnd);
  }

  public long restoredBytes() {
    return restoredBytes;
  }

  public List<byte[]> log() {
    return log.values().stream().map(record -> record[1]).toList();
  }

  public long logBytes() {
    return log.values().stream().mapToLong(record -> record[1].length).sum();
  }

  @Override
  public void close() {
    store.close();
  }
}
