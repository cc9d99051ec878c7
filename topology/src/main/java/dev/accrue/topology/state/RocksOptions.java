package dev.accrue.topology.state;

import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.EnvOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;

/** One set of options for all the process's stores, made on first use. */
final class RocksOptions {
  static {
    RocksDB.loadLibrary();
  }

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
                  // A block's keys have nothing in common, and the store keeps what it has read.
                  .setNoBlockCache(true)
                  .setBlockSize(2048)
                  .setFilterPolicy(new BloomFilter(10)));
  static final EnvOptions FILES = new EnvOptions();
  static final IngestExternalFileOptions INGEST =
      new IngestExternalFileOptions().setMoveFiles(true);
  static final ReadOptions READ = new ReadOptions();

  private RocksOptions() {}
}
