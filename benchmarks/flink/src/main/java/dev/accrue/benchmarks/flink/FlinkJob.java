package dev.accrue.benchmarks.flink;

import dev.accrue.benchmarks.job.Like;
import dev.accrue.benchmarks.job.Run;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.state.rocksdb.RocksDBOptionsFactory;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.Filter;
import org.rocksdb.LRUCache;

/**
 * Flink SQL in streaming mode over a bounded source, whose last checkpoint commits the sinks. After
 * {@link Run}'s arguments come {@code likes} or {@code bids}, and {@code hashmap} or {@code
 * rocksdb}. {@code -Dflink.NAME=VALUE} changes a setting.
 */
public final class FlinkJob {
  private final Run run;
  private final StreamTableEnvironment sql;
  private final StatementSet inserts;

  private FlinkJob(Run run, String backend) {
    this.run = run;
    Configuration settings = Configuration.fromMap(settings(run, backend));
    sql =
        StreamTableEnvironment.create(StreamExecutionEnvironment.getExecutionEnvironment(settings));
    inserts = sql.createStatementSet();
  }

  public static void main(String[] arguments) throws Exception {
    FlinkJob job = new FlinkJob(new Run(arguments), arguments[5]);
    if (arguments[4].equals("likes")) {
      job.likes();
    } else {
      job.bids();
    }
    job.inserts.execute().getJobClient().orElseThrow().getJobExecutionResult().get();
    job.run.finish();
  }

  private static Map<String, String> settings(Run run, String backend) {
    Map<String, String> settings = new HashMap<>();
    List.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host")
        .forEach(name -> settings.put(name, "127.0.0.1"));
    settings.put("rest.bind-port", "0");
    String threads =
        String.valueOf(Math.min(Run.PARTITIONS, Runtime.getRuntime().availableProcessors()));
    settings.put("parallelism.default", threads);
    settings.put("taskmanager.numberOfTaskSlots", threads);
    settings.put("restart-strategy.type", "none");
    settings.put("heartbeat.timeout", "300 s");
    settings.put("pipeline.object-reuse", "true");
    settings.put("execution.checkpointing.mode", "EXACTLY_ONCE");
    settings.put("execution.checkpointing.interval", "10 s");
    settings.put("execution.checkpointing.min-pause", "10 s");
    settings.put(
        "execution.checkpointing.dir", run.directory.resolve("checkpoints").toUri().toString());
    settings.put("table.exec.mini-batch.enabled", "true");
    settings.put("table.exec.mini-batch.allow-latency", "5 s");
    settings.put("table.exec.mini-batch.size", "200000");
    settings.put("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    settings.put("table.exec.sink.upsert-materialize", "NONE");
    settings.put("state.backend.type", backend);
    if (backend.equals("rocksdb")) {
      settings.put("execution.checkpointing.incremental", "true");
      settings.put("state.backend.rocksdb.memory.managed", "false");
      settings.put("state.backend.rocksdb.options-factory", Rocks.class.getName());
    }
    settings.putAll(Run.overrides("flink."));
    return settings;
  }

  private void likes() throws Exception {
    source("user_id BIGINT NOT NULL, post_id BIGINT NOT NULL, liked_at BIGINT NOT NULL");
    sql.createTemporarySystemFunction("month_of", MonthOf.class);
    sql.executeSql(
        "CREATE TEMPORARY VIEW v AS SELECT user_id, CAST(liked_at / 86400000000 AS INT) AS d FROM events");
    String count = "SELECT %1$s, COUNT(*) FROM v GROUP BY %1$s";
    sink(
        "likes_daily",
        "user_id BIGINT, p INT, n BIGINT",
        "user_id, p",
        count.formatted("user_id, d"));
    sink(
        "likes_monthly",
        "user_id BIGINT, p INT, n BIGINT",
        "user_id, p",
        count.formatted("user_id, month_of(d)"));
    sink("likes_total", "user_id BIGINT, n BIGINT", "user_id", count.formatted("user_id"));
  }

  private void bids() throws Exception {
    source(
        "auction STRING NOT NULL, bidder STRING NOT NULL, channel STRING NOT NULL, price DECIMAL(10, 2) NOT NULL, d INT NOT NULL");
    sink(
        "auction_daily",
        """
        auction STRING, d INT, bids BIGINT, low BIGINT, middle BIGINT, web BIGINT, bidders BIGINT,
        lowest DECIMAL(10, 2), highest DECIMAL(10, 2), total DECIMAL(38, 2)""",
        "auction, d",
        """
        SELECT auction, d, COUNT(*), COUNT(*) FILTER (WHERE price < 100),
          COUNT(*) FILTER (WHERE price >= 100 AND price < 1000),
          COUNT(*) FILTER (WHERE channel = 'web'), COUNT(DISTINCT bidder),
          MIN(price), MAX(price), SUM(price)
        FROM events GROUP BY auction, d""");
  }

  private void source(String columns) {
    sql.executeSql(
        """
        CREATE TABLE events (%s) WITH (
          'connector' = 'kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s',
          'format' = 'peer', 'scan.startup.mode' = 'earliest-offset',
          'scan.bounded.mode' = 'latest-offset', 'properties.group.id' = '%s',
          'properties.isolation.level' = 'read_committed', 'properties.max.poll.records' = '10000',
          'properties.receive.buffer.bytes' = '1048576')"""
            .formatted(columns, run.topic, run.bootstrap, run.id));
  }

  private void sink(String table, String columns, String key, String select) throws Exception {
    String topic = run.createOutput(table);
    sql.executeSql(
        """
        CREATE TABLE %s (%s, PRIMARY KEY (%s) NOT ENFORCED) WITH (
          'connector' = 'upsert-kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s',
          'key.format' = 'peer', 'value.format' = 'peer', 'value.fields-include' = 'EXCEPT_KEY',
          'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '%s',
          'properties.transaction.timeout.ms' = '600000', 'properties.compression.type' = 'lz4',
          'properties.batch.size' = '262144', 'properties.linger.ms' = '100')"""
            .formatted(table, columns, key, topic, run.bootstrap, topic));
    inserts.addInsertSql("INSERT INTO " + table + " " + select);
  }

  /** Faster than Flink's own date functions. */
  public static final class MonthOf extends ScalarFunction {
    public int eval(int day) {
      return Like.month(day);
    }
  }

  /** Bloom filters on files and memtables, and caches that hold all the state. */
  public static final class Rocks implements RocksDBOptionsFactory {
    @Override
    public DBOptions createDBOptions(DBOptions options, Collection<AutoCloseable> toClose) {
      return options;
    }

    @Override
    public ColumnFamilyOptions createColumnOptions(
        ColumnFamilyOptions options, Collection<AutoCloseable> toClose) {
      Cache cache = new LRUCache(256 << 20);
      Filter bloom = new BloomFilter(10);
      toClose.addAll(List.of(cache, bloom));
      return options
          .setTableFormatConfig(
              new BlockBasedTableConfig()
                  .setBlockCache(cache)
                  .setFilterPolicy(bloom)
                  .setDataBlockIndexType(DataBlockIndexType.kDataBlockBinaryAndHash))
          .setCompressionPerLevel(List.of(CompressionType.NO_COMPRESSION))
          .setCompactionStyle(CompactionStyle.UNIVERSAL)
          .setWriteBufferSize(16 << 20)
          .setMaxWriteBufferNumber(4)
          .setMemtablePrefixBloomSizeRatio(0.05)
          .setMemtableWholeKeyFiltering(true);
    }
  }
}
