package dev.accrue.topology.state;

import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.EnvOptions;
import org.rocksdb.IndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;

/** One set of options for all the process's stores, made on first use. */
final class RocksOptions {
  static {
    RocksDB.loadLibrary();
  }

  /** All that the stores keep outside the heap of their files, however large those grow. */
  private static final long CACHE_BYTES = 256 << 20;

  /** The share of it in which indexes and filters are safe from the blocks of entries. */
  private static final double INDEX_SHARE = 0.95;

  /**
   * Few shards, since a file of format 1 has its index in one piece, which must fit one of them.
   */
  private static final int SHARD_BITS = 2;

  private static final Cache CACHE = new LRUCache(CACHE_BYTES, SHARD_BITS, false, INDEX_SHARE);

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
                  .setBlockCache(CACHE)
                  // In parts, so that one that has left the cache is read again quickly.
                  .setIndexType(IndexType.kTwoLevelIndexSearch)
                  .setPartitionFilters(true)
                  .setCacheIndexAndFilterBlocks(true)
                  .setCacheIndexAndFilterBlocksWithHighPriority(true)
                  .setPinTopLevelIndexAndFilter(true)
                  .setBlockSize(2048)
                  .setFilterPolicy(new BloomFilter(10)));
  static final EnvOptions FILES = new EnvOptions();
  static final IngestExternalFileOptions INGEST =
      new IngestExternalFileOptions().setMoveFiles(true);
  static final ReadOptions READ = new ReadOptions();
  static final ReadOptions SCAN = new ReadOptions().setFillCache(false);

  private RocksOptions() {}
}
