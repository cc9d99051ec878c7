package dev.accrue.benchmarks.job;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** One timed process. It leaves its time and its output's end offsets in a file, for the driver. */
public final class Run {
  public static final int PARTITIONS = 4;
  public static final String RESULT_FILE = "result";

  private static volatile long startNanos;

  public final String bootstrap;
  public final String topic;
  public final long events;
  public final Path directory;
  public final String id = "run-" + System.currentTimeMillis();
  public final Admin admin;
  private final List<TopicPartition> outputs = new ArrayList<>();

  /** The arguments are the broker, the input topic, its events, and a directory to work in. */
  public Run(String[] arguments) {
    bootstrap = arguments[0];
    topic = arguments[1];
    events = Long.parseLong(arguments[2]);
    directory = Path.of(arguments[3]);
    admin = Admin.create(Map.of("bootstrap.servers", bootstrap));
  }

  public static List<TopicPartition> partitions(String topic) {
    return IntStream.range(0, PARTITIONS).mapToObj(p -> new TopicPartition(topic, p)).toList();
  }

  /** The system properties that start with the prefix, without it. */
  public static Map<String, String> overrides(String prefix) {
    return System.getProperties().stringPropertyNames().stream()
        .filter(name -> name.startsWith(prefix))
        .collect(Collectors.toMap(name -> name.substring(prefix.length()), System::getProperty));
  }

  /** Only the first call counts. */
  public static void startClock() {
    if (startNanos == 0) {
      startNanos = System.nanoTime();
    }
  }

  /** Makes a compacted topic for a table's rows. Its name ends in a dot and the table's. */
  public String createOutput(String table) throws ExecutionException, InterruptedException {
    String name = id + "." + table;
    NewTopic output = new NewTopic(name, PARTITIONS, (short) 1);
    admin.createTopics(List.of(output.configs(Map.of("cleanup.policy", "compact")))).all().get();
    addOutput(name);
    return name;
  }

  public void addOutput(String name) {
    outputs.addAll(partitions(name));
  }

  /** Whether the group has committed at least these offsets. */
  public boolean hasCommitted(String group, Map<TopicPartition, Long> offsets)
      throws ExecutionException, InterruptedException {
    var committed = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
    return offsets.entrySet().stream()
        .allMatch(
            wanted -> {
              var found = committed.get(wanted.getKey());
              return found != null && found.offset() >= wanted.getValue();
            });
  }

  public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions, IsolationLevel level)
      throws ExecutionException, InterruptedException {
    var latest = partitions.stream().collect(Collectors.toMap(p -> p, p -> OffsetSpec.latest()));
    return admin.listOffsets(latest, new ListOffsetsOptions(level)).all().get().entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, end -> end.getValue().offset()));
  }

  /**
   * Stops the clock once no transaction is open on an output, and ends the process. The check reads
   * only as far as the offsets noted here, so a job that says it is done too early fails.
   */
  public void finish() throws Exception {
    Map<TopicPartition, Long> stable = ends(outputs, IsolationLevel.READ_COMMITTED);
    while (!stable.equals(ends(outputs, IsolationLevel.READ_UNCOMMITTED))) {
      Thread.sleep(10);
      stable = ends(outputs, IsolationLevel.READ_COMMITTED);
    }
    List<String> lines = new ArrayList<>();
    lines.add(String.valueOf((System.nanoTime() - startNanos) / 1e9));
    stable.forEach((at, offset) -> lines.add(at.topic() + " " + at.partition() + " " + offset));
    Files.write(directory.resolve(RESULT_FILE), lines);
    System.exit(0);
  }
}
