package dev.accrue.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.accrue.compiler.rollup.Accumulator.Kind;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.topology.aggregate.DistinctSketch;
import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.reduce.Reducer;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RollupLimitsTest {
  private static final int SHOP = 0;
  private static final int NAME = 1;
  private static final int DAY = 2;
  private static final int AMOUNT = 3;
  private static final int SCORE = 5;

  @TempDir Path directory;
  private Pipeline pipeline;

  private Pipeline start(Family family) {
    pipeline = new Pipeline(family, 1, directory, 256 << 20);
    return pipeline;
  }

  @AfterEach
  void close() {
    pipeline.close();
  }

  private static Sale sale(String name, int day, double score) {
    return new Sale(1L, name, LocalDate.ofEpochDay(day), null, null, score, null, null, null);
  }

  @Test
  void anOverflowingSumIsAnErrorUntilLaterEventsMendIt() {
    start(Sales.single(List.of(SHOP), Kind.SUM, SqlType.INT64, AMOUNT));

    Tables tables = pipeline.run(List.of(Sale.of(7, Long.MAX_VALUE), Sale.of(7, 2), Sale.of(8, 1)));
    assertThat(tables.rows(0)).isEqualTo(Map.of(List.of(8L), List.of(1L)));
    assertThat(tables.reader().failing(0).values())
        .singleElement()
        .asString()
        .contains("single", "(7)", "9223372036854775809 overflows int64");

    pipeline.run(List.of(Sale.of(7, -3)));
    assertThat(tables.reader().failing(0)).isEmpty();
    assertThat(tables.rows(0)).containsEntry(List.of(7L), List.of(Long.MAX_VALUE - 1));
  }

  @Test
  void aFloatSumKeepsSmallTermsBesideLargeOnes() {
    start(Sales.single(List.of(), Kind.SUM, SqlType.FLOAT64, SCORE));

    DoubleStream.of(1e20, 1, 0.25, -1e20).forEach(x -> pipeline.run(List.of(sale(null, 0, x))));

    assertThat(pipeline.tables().rows(0)).isEqualTo(Map.of(List.of(), List.of(1.25)));
  }

  @Test
  void aLargeSketchStaysWithinItsToleranceWhateverTheOrder() {
    start(Sales.single(List.of(SHOP), Kind.APPROX_DISTINCT, SqlType.INT64, AMOUNT));

    for (int batch = 0; batch < 4; batch++) {
      long from = batch * 5_000L;
      pipeline.run(LongStream.range(from, from + 10_000).mapToObj(n -> Sale.of(1, n)).toList());
    }
    pipeline.run(LongStream.range(0, 25_000).mapToObj(n -> Sale.of(2, 24_999 - n)).toList());

    Map<List<Object>, List<Object>> rows = pipeline.tables().rows(0);
    assertThat((Long) rows.get(List.of(1L)).get(0))
        .isCloseTo(25_000, withinPercentage(DistinctSketch.TOLERANCE * 100))
        .isEqualTo(rows.get(List.of(2L)).get(0));
  }

  @Test
  void oneMoreEventOfAKeyWithYearsOfDaysWritesOneRowAndAFewBytes() {
    start(Sales.single(List.of(SHOP, DAY), Kind.COUNT, SqlType.INT64));
    Tables tables =
        pipeline.run(IntStream.range(0, 5_000).mapToObj(d -> sale(null, d, 0)).toList());
    long logged = pipeline.store(0).logBytes();

    pipeline.run(List.of(sale(null, 4_000, 0)));

    assertThat(tables.changedRows()).isEqualTo(5_001);
    assertThat(tables.rows(0)).containsEntry(List.of(1L, LocalDate.ofEpochDay(4_000)), List.of(2L));
    assertThat(pipeline.store(0).logBytes() - logged).isLessThan(100);
  }

  @Test
  void anEventThatChangesNothingPublishesNothing() {
    start(Sales.single(List.of(SHOP), Kind.MAX, SqlType.INT64, AMOUNT));
    Tables tables = pipeline.run(List.of(Sale.of(1, 9)));

    pipeline.run(List.of(Sale.of(1, 3)));

    assertThat(tables.changedRows()).isEqualTo(1);
    assertThat(tables.offset(0, 0)).isEqualTo(2);
  }

  @Test
  void largeKeysAreSplitOverRecordsAndOneTooLargeIsSetAside() {
    start(Sales.single(List.of(SHOP, NAME), Kind.COUNT, SqlType.INT64));
    List<Sale> sales =
        IntStream.range(0, 12)
            .mapToObj(i -> sale(i + "x".repeat(i == 5 ? 4_100_000 : 800_000), 0, 0))
            .toList();

    Tables tables = pipeline.run(sales);

    assertThat(tables.rows(0).size()).isEqualTo(11);
    assertThat(tables.setAside()).singleElement().matches(event -> event.offset() == 5);
    assertThat(tables.offset(0, 0)).isEqualTo(12);
    for (List<byte[]> topic :
        List.of(pipeline.packs(), pipeline.changes(), pipeline.store(0).log())) {
      assertThat(topic)
          .map(record -> record.length)
          .allMatch(size -> size < Format.MAX_RECORD_BYTES);
    }
  }

  @Test
  void eventsThatComeASecondTimeStopTheReducer() {
    Family family = Sales.single(List.of(SHOP), Kind.COUNT, SqlType.INT64);
    start(family).run(List.of(Sale.of(1, 1)));
    Reducer reducer =
        new Reducer(
            StreamPlan.of(family), 0, 1, pipeline.store(0).store(), change -> {}, (pack, to) -> {});

    assertThatThrownBy(() -> reducer.reduce(pipeline.packs().get(0)))
        .hasMessageContaining("partition 0 went back to offset 0");
  }

  @Test
  void aRecordOfAnotherFormatIsRefused() {
    start(Sales.single(List.of(SHOP), Kind.COUNT, SqlType.INT64));

    assertThatThrownBy(() -> pipeline.tables().apply(0, new byte[] {9, 0}))
        .hasMessageContaining("has format 9");
  }

  /** If this fails, raise {@link Format#VERSION}: running generations hold the old bytes. */
  @Test
  void packsChangesAndChangelogKeepTheirBytes() {
    start(Sales.single(List.of(SHOP, DAY), Kind.COUNT, SqlType.INT64));

    pipeline.run(List.of(sale(null, 3, 0), sale(null, 3, 0)));

    // Shop 1 is 03. Its one cell is grouping 0 and day 3 (0007), with a count of 2.
    String cells = "0103 05 020007 0102";
    assertThat(pipeline.packs()).containsExactly(hex("02 00 00 00 02 00 08" + cells));
    assertThat(pipeline.changes())
        .containsExactly(hex("02 00 00 00 00" + cells + "01 00 02 00 00"));
    assertThat(pipeline.store(0).log())
        .containsExactly(
            hex("02 0100 0100"),
            hex("02 020200 020201 020303 06 00 020007 0102 0101 08 02 00 00 20 ea01 01 00"));
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }
}
