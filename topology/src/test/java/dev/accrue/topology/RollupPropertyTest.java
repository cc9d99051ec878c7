package dev.accrue.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RollupPropertyTest {
  private static final int PARTITIONS = 3;

  /** {@code -Dseeds=1000} runs it long. */
  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("seeds", 12));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void anyBatchingAndAnyCrashesGiveThePlainAnswer(long seed, @TempDir Path directory) {
    Random random = new Random(seed * 0x9E3779B97F4A7C15L);
    int reducers = random.nextInt(1, 4);
    int shops = random.nextBoolean() ? 5 : 400;
    long budget = random.nextBoolean() ? 128 << 10 : 64 << 20;
    List<Sale> events = new ArrayList<>();
    List<List<Long>> failing = new ArrayList<>();
    try (Pipeline pipeline =
        new Pipeline(Sales.family(random.nextInt(2)), reducers, directory, budget)) {
      for (int step = 0; step < 30; step++) {
        int partition = random.nextInt(PARTITIONS);
        List<byte[]> values = new ArrayList<>();
        for (Sale sale : Sale.random(random, random.nextInt(1 << random.nextInt(10)), shops)) {
          if (random.nextInt(30) == 0) {
            values.add(random.nextBoolean() ? null : new byte[] {1});
          }
          if (sale.fails()) {
            failing.add(List.of((long) partition, pipeline.nextOffset(partition) + values.size()));
          }
          values.add(sale.bytes());
          events.add(sale);
        }
        pipeline.send(partition, values);
        if (random.nextInt(3) == 0) {
          pipeline.commit();
        }
        if (random.nextInt(5) == 0) {
          pipeline.crash(random.nextInt(reducers), random.nextInt(3) == 0);
        }
      }
      pipeline.commit();

      Tables tables = pipeline.tables();
      SalesOracle.assertMatches(tables, events);
      assertThat(tables.setAside())
          .allSatisfy(event -> assertThat(event.reason()).contains("zero"))
          .map(event -> List.of((long) event.partition(), event.offset()))
          .containsExactlyElementsOf(failing);
      for (int reducer = 0; reducer < reducers; reducer++) {
        for (int partition = 0; partition < PARTITIONS; partition++) {
          assertThat(tables.offset(reducer, partition)).isEqualTo(pipeline.nextOffset(partition));
        }
      }
    }
  }
}
