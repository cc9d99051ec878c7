package dev.accrue.topology.state;

import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.topology.encoding.ByteMap;
import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.SstFileWriter;
import org.rocksdb.Status;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A store's entries in RocksDB, each under its key's hash and the key. They arrive as whole sorted
 * files, each with the changelog offset that it brings the database up to, so a crash at any moment
 * leaves entries and offset in step.
 */
final class DiskEntries implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(DiskEntries.class);

  /** Sorts before every entry. */
  private static final byte[] OFFSET_KEY = {0};

  /** Filling the filter takes a few times as long as the reads that it has failed to spare. */
  private static final int KEYS_LEARNT_A_MISS = 128;

  private static final int MISSES_A_LESSON = 256;

  private static final int ENTRIES_AHEAD = 64;

  private final Path directory;
  private final MemoryBudget budget;
  private final RocksDB database;
  private final @Nullable Long offsetAtOpen;
  private KeyFilter filter = new KeyFilter(0);
  private int misses;
  private boolean isDamaged;

  // Of RocksDB's ways to get, only this one reports an absent key without a C++ exception.
  private ByteBuffer keyBuffer = ByteBuffer.allocateDirect(256);
  private ByteBuffer valueBuffer = ByteBuffer.allocateDirect(1024);

  private DiskEntries(Path directory, MemoryBudget budget) throws RocksDBException, IOException {
    this.directory = directory;
    this.budget = budget;
    Files.createDirectories(directory);
    database = RocksDB.open(RocksOptions.DATABASE, directory.toString());
    try {
      byte[] stored = database.get(OFFSET_KEY);
      Slice offset = stored == null ? null : Format.open(stored, "the state in " + directory);
      offsetAtOpen = offset == null || offset.isEmpty() ? null : offset.readSigned();
      resizeFilter();
    } catch (RocksDBException | RuntimeException e) {
      database.close();
      throw e;
    }
  }

  /** Opens the directory, and starts it afresh if it can't be read: the changelog has it all. */
  static DiskEntries open(Path directory, MemoryBudget budget) {
    try {
      // This unpacks a file. On a full disk it can be tried again here, but not in an initializer.
      RocksDB.loadLibrary();
    } catch (RuntimeException e) {
      throw unusable(directory, e.getCause() instanceof IOException cause ? cause : e);
    }
    try {
      try {
        return new DiskEntries(directory, budget);
      } catch (RocksDBException e) {
        log.warn("Restoring {} from its changelog: {}", directory, e.getMessage());
        Utils.delete(directory.toFile());
        return new DiskEntries(directory, budget);
      }
    } catch (RocksDBException | IOException e) {
      throw unusable(directory, e);
    }
  }

  @Nullable Long offsetAtOpen() {
    return offsetAtOpen;
  }

  void prefetch(int[] hashes, int count) {
    filter.prefetch(hashes, count);
  }

  @Nullable Slice get(Slice key, int hash) {
    if (!filter.mayContain(hash)) {
      return null;
    }
    try {
      int length = database.get(RocksOptions.READ, diskKey(key, hash), valueBuffer.clear());
      if (length == RocksDB.NOT_FOUND) {
        if (++misses % MISSES_A_LESSON == 0) {
          fillFilter();
        }
        return null;
      }
      if (length > valueBuffer.capacity()) {
        valueBuffer = withRoom(valueBuffer, length);
        return get(key, hash);
      }
      byte[] value = new byte[length];
      valueBuffer.get(0, value);
      return Slice.of(value);
    } catch (RocksDBException e) {
      throw failed(e);
    }
  }

  /** Adds the map's flagged entries, which hold all that is logged up to {@code offset}. */
  void add(ByteMap entries, @Nullable Long offset) {
    String file = directory.resolve("incoming.tmp").toString();
    Sink position = Format.begin(new Sink());
    if (offset != null) {
      position.writeSigned(offset);
    }
    try (SstFileWriter writer = new SstFileWriter(RocksOptions.FILES, RocksOptions.DATABASE)) {
      // What a crash left may be a second link to a file that the database has taken.
      Files.deleteIfExists(Path.of(file));
      writer.open(file);
      writer.put(OFFSET_KEY, position.take());
      int[] addresses = entries.flaggedInOrder();
      for (int i = 0; i < addresses.length; i++) {
        if (i % ENTRIES_AHEAD == 0) {
          entries.prefetchEntries(addresses, i, Math.min(addresses.length, i + ENTRIES_AHEAD));
        }
        int address = addresses[i];
        Slice key = entries.key(address);
        Slice value = entries.value(address);
        int hash = ByteMap.hash(key);
        if (KeySpace.isRemoval(key, value)) {
          if (filter.mayContain(hash)) {
            byte[] removed = new byte[diskKey(key, hash).remaining()];
            keyBuffer.get(removed);
            writer.delete(removed);
          }
          continue;
        }
        valueBuffer = withRoom(valueBuffer, value.length());
        writer.put(diskKey(key, hash), put(valueBuffer, value));
        filter.add(hash);
      }
      writer.finish();
      database.ingestExternalFile(List.of(file), RocksOptions.INGEST);
      if (filter.isFull() && budget.filterLimit(filter.bytes()) > filter.bytes() * 3 / 2) {
        resizeFilter();
      }
    } catch (RocksDBException e) {
      throw failed(e);
    } catch (IOException e) {
      throw unusable(directory, e);
    }
  }

  /** Passes about {@code bytes} of entries; returns where to go on from, or null at the end. */
  byte @Nullable [] scan(byte[] from, long bytes, BiConsumer<Slice, Slice> entries) {
    try (RocksIterator iterator = database.newIterator(RocksOptions.SCAN)) {
      for (iterator.seek(from); iterator.isValid(); iterator.next()) {
        byte[] key = iterator.key();
        if (bytes <= 0) {
          return key;
        }
        if (key.length > Integer.BYTES) {
          byte[] value = iterator.value();
          entries.accept(Slice.of(key, Integer.BYTES, key.length - Integer.BYTES), Slice.of(value));
          bytes -= key.length + value.length;
        }
      }
      iterator.status();
      return null;
    } catch (RocksDBException e) {
      throw failed(e);
    }
  }

  private void resizeFilter() throws RocksDBException {
    long wanted = KeyFilter.bytesFor(database.getLongProperty("rocksdb.estimate-num-keys"));
    KeyFilter resized = new KeyFilter(Math.min(wanted, budget.filterLimit(filter.bytes())));
    budget.addFilterBytes(resized.bytes() - filter.bytes());
    filter = resized;
  }

  private void fillFilter() throws RocksDBException {
    if (filter.knownBelow() == KeyFilter.ALL_HASHES) {
      return;
    }
    try (RocksIterator iterator = database.newIterator(RocksOptions.SCAN)) {
      iterator.seek(keyBuffer.clear().putInt((int) filter.knownBelow()).flip());
      for (int left = MISSES_A_LESSON * KEYS_LEARNT_A_MISS; iterator.isValid(); iterator.next()) {
        iterator.key(keyBuffer.clear());
        int hash = keyBuffer.getInt(0);
        filter.add(hash);
        if (--left == 0) {
          filter.knownBelow(Integer.toUnsignedLong(hash));
          return;
        }
      }
      iterator.status();
      filter.knownBelow(KeyFilter.ALL_HASHES);
    }
  }

  private ByteBuffer diskKey(Slice key, int hash) {
    keyBuffer = withRoom(keyBuffer, Integer.BYTES + key.length());
    return put(keyBuffer.putInt(hash), key);
  }

  private static ByteBuffer withRoom(ByteBuffer buffer, int bytes) {
    return bytes <= buffer.capacity() ? buffer.clear() : ByteBuffer.allocateDirect(bytes * 2);
  }

  private static ByteBuffer put(ByteBuffer buffer, Slice bytes) {
    return buffer.put(bytes.array(), bytes.position(), bytes.length()).flip();
  }

  private OutageException failed(RocksDBException e) {
    isDamaged |= e.getStatus() != null && e.getStatus().getCode() == Status.Code.Corruption;
    return unusable(directory, e);
  }

  private static OutageException unusable(Path directory, Exception e) {
    return new OutageException("can't use the state in " + directory + ": " + e.getMessage(), e);
  }

  /** Closes the database and deletes its files. */
  void discard() {
    isDamaged = true;
    close();
  }

  /** Also deletes a database that proved corrupt, so that it is restored from the changelog. */
  @Override
  public void close() {
    database.cancelAllBackgroundWork(true);
    database.close();
    budget.addFilterBytes(-filter.bytes());
    if (isDamaged) {
      try {
        Utils.delete(directory.toFile());
      } catch (IOException e) {
        throw unusable(directory, e);
      }
    }
  }
}
