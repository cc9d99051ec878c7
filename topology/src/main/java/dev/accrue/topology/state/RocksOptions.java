package dev.accrue.topology.state;

import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.EnvOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;

/** One set of options and one block cache for all the process's stores, made on first use. */
final class RocksOptions {
  static {
    RocksDB.loadLibrary();
  }

  private static final long BLOCK_CACHE_BYTES = 256 << 20;

  static final Options DATABASE =
      new Options()
          .setCreateIfMissing(true)
          .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
          .setKeepLogFileNum(2)
          .setStatsDumpPeriodSec(0)
          .setStatsPersistPeriodSec(0)
          .setMaxFileOpeningThreads(1)
          .setMaxManifestFileSize(16 << 20)
          .setAllowFAllocate(false)
          .setCompressionType(CompressionType.NO_COMPRESSION)
          .setCompactionStyle(CompactionStyle.UNIVERSAL)
          .setLevel0FileNumCompactionTrigger(6)
          .setTableFormatConfig(
              new BlockBasedTableConfig()
                  // Few shards, as a file's filter has to fit in one.
                  .setBlockCache(new LRUCache(BLOCK_CACHE_BYTES, 2, false, 0.7))
                  .setCacheIndexAndFilterBlocks(true)
                  .setCacheIndexAndFilterBlocksWithHighPriority(true)
                  .setFilterPolicy(new BloomFilter(10)));
  static final EnvOptions FILES = new EnvOptions();
  static final IngestExternalFileOptions INGEST =
      new IngestExternalFileOptions().setMoveFiles(true);
  static final ReadOptions GET = new ReadOptions();
  static final ReadOptions SCAN = new ReadOptions().setFillCache(false);

  private RocksOptions() {}
}
