package dev.accrue.benchmarks.flink;

import dev.accrue.benchmarks.job.Like;
import dev.accrue.benchmarks.job.Run;
import java.time.LocalDate;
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
 * {@link Run}'s arguments come the job's name, and {@code hashmap} or {@code rocksdb}. {@code
 * -Dflink.NAME=VALUE} changes a setting.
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
    sql.createTemporarySystemFunction("month_of", MonthOf.class);
    sql.createTemporarySystemFunction("quarter_of", QuarterOf.class);
    sql.createTemporarySystemFunction("year_of", YearOf.class);
  }

  public static void main(String[] arguments) throws Exception {
    FlinkJob job = new FlinkJob(new Run(arguments), arguments[5]);
    switch (arguments[4]) {
      case "likes" -> job.likes();
      case "twenty" -> job.twentyRollups();
      case "bids" -> job.bids();
      case "messages" -> job.messages();
      case "orders" -> job.orders();
      default -> throw new IllegalArgumentException(arguments[4]);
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
    likesByDay();
    countsByUser("likes");
  }

  private void likesByDay() {
    source("user_id BIGINT NOT NULL, post_id BIGINT NOT NULL, liked_at BIGINT NOT NULL");
    sql.executeSql(
        "CREATE TEMPORARY VIEW v AS SELECT user_id, post_id, liked_at, CAST(liked_at / 86400000000 AS INT) AS d FROM events");
  }

  private void countsByUser(String prefix) throws Exception {
    count(prefix + "_daily", "user_id", "d");
    count(prefix + "_monthly", "user_id", "month_of(d)");
    count(prefix + "_total", "user_id", "");
  }

  /** Each period is plain arithmetic on the day's number, or a look-up of its month. */
  private void twentyRollups() throws Exception {
    likesByDay();
    List<List<String>> periods =
        List.of(
            List.of("total", ""),
            List.of("daily", "d"),
            List.of("monthly", "month_of(d)"),
            List.of("weekly", "d - MOD(d + 3, 7)"),
            List.of("by_weekday", "MOD(d + 4, 7) + 1"),
            List.of("by_hour_of_day", "CAST(MOD(liked_at / 3600000000, 24) AS INT)"),
            List.of("quarterly", "quarter_of(d)"),
            List.of("yearly", "year_of(d)"));
    for (List<String> period : periods) {
      count("likes_" + period.get(0), "user_id", period.get(1));
    }
    for (List<String> period : periods.subList(0, 6)) {
      count("posts_" + period.get(0), "post_id", period.get(1));
      count("site_" + period.get(0), "", period.get(1));
    }
  }

  /** Counts the view's rows by a subject and a period, either of which may be empty. */
  private void count(String table, String subject, String period) throws Exception {
    if (subject.isEmpty() && period.isEmpty()) {
      sink(table, "k INT, n BIGINT", "k", "SELECT 1, COUNT(*) FROM v");
      return;
    }
    String keys = join(subject, period);
    String columns = join(subject.isEmpty() ? "" : "id BIGINT", period.isEmpty() ? "" : "p INT");
    sink(
        table,
        columns + ", n BIGINT",
        columns.replaceAll(" \\w*INT", ""),
        "SELECT %1$s, COUNT(*) FROM v GROUP BY %1$s".formatted(keys));
  }

  private static String join(String first, String second) {
    return first.isEmpty() || second.isEmpty() ? first + second : first + ", " + second;
  }

  /** Copies are equal, so Flink may keep the first that comes, which is its cheapest way. */
  private void messages() throws Exception {
    source(
        "message_id STRING NOT NULL, user_id BIGINT NOT NULL, d INT NOT NULL, arrived AS PROCTIME()");
    sql.executeSql(
        """
        CREATE TEMPORARY VIEW v AS SELECT user_id, d FROM (
          SELECT *, ROW_NUMBER() OVER (PARTITION BY message_id ORDER BY arrived) AS place FROM events)
        WHERE place = 1""");
    countsByUser("messages");
  }

  /** An order's changes come in order, so Flink may keep the last and read no time. */
  private void orders() throws Exception {
    source(
        "order_id BIGINT NOT NULL, status STRING NOT NULL, cents BIGINT NOT NULL, arrived AS PROCTIME()");
    sink(
        "orders_by_status",
        "status STRING, orders BIGINT, cents BIGINT",
        "status",
        """
        SELECT status, COUNT(*), SUM(cents) FROM (
          SELECT *, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY arrived DESC) AS place FROM events)
        WHERE place = 1 GROUP BY status""");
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

  /** The first day of a day's quarter. */
  public static final class QuarterOf extends ScalarFunction {
    public int eval(int day) {
      LocalDate date = LocalDate.ofEpochDay(day);
      return (int)
          LocalDate.of(date.getYear(), date.getMonth().firstMonthOfQuarter(), 1).toEpochDay();
    }
  }

  /** A day's year. */
  public static final class YearOf extends ScalarFunction {
    public int eval(int day) {
      return LocalDate.ofEpochDay(day).getYear();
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
