package dev.accrue.benchmarks.process;

import dev.accrue.benchmarks.job.Like;
import dev.accrue.benchmarks.job.Run;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.Filter;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;

/**
 * The likes job in the Kafka Streams DSL. One repartition by user feeds three stores. A re-keyed
 * stream would be repartitioned again, so the key stays (user, day) and each store's serializer
 * cuts it down. {@code -Dstreams.NAME=VALUE} changes a setting.
 */
public final class DslJob {
  private static final Serde<byte[]> BYTES = Serdes.ByteArray();
  private static final byte[] NOTHING = {};
  private static final LongAdder COUNTED = new LongAdder();
  private static final Map<TopicPartition, Long> FETCHED = new ConcurrentHashMap<>();

  private DslJob() {}

  public static void main(String[] arguments) throws Exception {
    Run run = new Run(arguments);
    StreamsBuilder builder = new StreamsBuilder();
    KGroupedStream<byte[], byte[]> likes =
        builder.stream(run.topic, Consumed.with(BYTES, BYTES))
            .map(
                (post, event) -> {
                  Like like = new Like(event);
                  return KeyValue.pair(key(like.user, like.day()), NOTHING);
                })
            .repartition(
                Repartitioned.with(BYTES, BYTES)
                    .withName("by-user")
                    .withStreamPartitioner(byUser()))
            .peek((key, value) -> COUNTED.increment())
            .groupByKey();
    count(run, likes, "likes_daily", key -> key);
    count(run, likes, "likes_monthly", DslJob::monthKey);
    count(run, likes, "likes_total", key -> Arrays.copyOf(key, Long.BYTES));
    KafkaStreams streams = new KafkaStreams(builder.build(), settings(run));
    streams.start();
    while (COUNTED.sum() < run.events || !run.hasCommitted(run.id, FETCHED)) {
      if (!streams.state().isRunningOrRebalancing()) {
        System.exit(1);
      }
      Thread.sleep(25);
    }
    run.finish();
  }

  private static void count(
      Run run, KGroupedStream<byte[], byte[]> likes, String table, UnaryOperator<byte[]> cut)
      throws Exception {
    Serializer<byte[]> keys = (topic, key) -> cut.apply(key);
    likes
        .count(
            Materialized.<byte[], Long, KeyValueStore<Bytes, byte[]>>as(table)
                .withKeySerde(Serdes.serdeFrom(keys, BYTES.deserializer()))
                .withValueSerde(Serdes.Long()))
        .toStream()
        // Partitioned like the stores, so that a task fills one batch a table rather than four.
        .to(run.createOutput(table), Produced.with(BYTES, Serdes.Long(), byUser()));
  }

  @SuppressWarnings("removal") // Its successor is a default method, which calls this one.
  private static <V> StreamPartitioner<byte[], V> byUser() {
    return (topic, key, value, partitions) -> {
      long hash = ByteBuffer.wrap(key).getLong() * 0x9E3779B97F4A7C15L;
      return Optional.of(Set.of((int) (hash >>> 33) % partitions));
    };
  }

  private static byte[] key(long user, int period) {
    return ByteBuffer.allocate(Long.BYTES + Integer.BYTES).putLong(user).putInt(period).array();
  }

  private static byte[] monthKey(byte[] dayKey) {
    ByteBuffer key = ByteBuffer.wrap(dayKey);
    return key(key.getLong(), Like.month(key.getInt()));
  }

  private static Properties settings(Run run) {
    Properties settings = new Properties();
    settings.put("application.id", run.id);
    settings.put("bootstrap.servers", run.bootstrap);
    settings.put("state.dir", run.directory.resolve("state").toString());
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("commit.interval.ms", 1000);
    settings.put(
        "num.stream.threads", Math.min(Run.PARTITIONS, Runtime.getRuntime().availableProcessors()));
    settings.put("statestore.cache.max.bytes", 1L << 30);
    settings.put("buffered.records.per.partition", 20_000);
    settings.put("rocksdb.config.setter", Rocks.class);
    settings.put("producer.compression.type", "lz4");
    settings.put("producer.batch.size", 262_144);
    settings.put("producer.linger.ms", 100);
    settings.put("producer.buffer.memory", 128 << 20);
    settings.put("producer.transaction.timeout.ms", 120_000);
    settings.put("consumer.max.poll.records", 10_000);
    settings.put("consumer.receive.buffer.bytes", 1 << 20);
    settings.put("consumer.fetch.max.wait.ms", 100);
    settings.put("main.consumer.interceptor.classes", Watch.class.getName());
    settings.putAll(Run.overrides("streams."));
    return settings;
  }

  /** Starts the clock, and notes how far each partition has been fetched. */
  public static final class Watch implements ConsumerInterceptor<byte[], byte[]> {
    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      for (TopicPartition partition : records.partitions()) {
        var fetched = records.records(partition);
        if (!fetched.isEmpty()) {
          Run.startClock();
          FETCHED.put(partition, fetched.get(fetched.size() - 1).offset() + 1);
        }
      }
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  /** Bloom filters on files and memtables, and one block cache that holds all the state. */
  public static final class Rocks implements RocksDBConfigSetter {
    private static final Cache CACHE = new LRUCache(1L << 30);
    private static final Filter BLOOM = new BloomFilter(10);

    @Override
    public void setConfig(String store, Options options, Map<String, Object> settings) {
      BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
      table
          .setBlockCache(CACHE)
          .setFilterPolicy(BLOOM)
          .setDataBlockIndexType(DataBlockIndexType.kDataBlockBinaryAndHash);
      options.setTableFormatConfig(table);
      options.setWriteBufferSize(16 << 20);
      options.setMaxWriteBufferNumber(4);
      options.setMemtablePrefixBloomSizeRatio(0.05);
      options.setMemtableWholeKeyFiltering(true);
    }

    @Override
    public void close(String store, Options options) {}
  }
}
