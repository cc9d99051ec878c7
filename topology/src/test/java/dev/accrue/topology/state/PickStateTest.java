package dev.accrue.topology.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.Sales;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.Tables;
import dev.accrue.topology.fold.EventBatch;
import dev.accrue.topology.fold.Fold;
import dev.accrue.topology.reduce.Reducer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * De-duplicates events by a UUID into real stores. {@code -Daccrue.ids=50000000} measures the large
 * case, and prints what it took.
 */
class PickStateTest {
  private static final int IDS = Integer.getInteger("accrue.ids", 200_000);
  private static final int REDUCERS = 4;
  private static final int POLL = 20_000;
  private static final long FIRST_MICROS = 1_700_000_000_000_000L;

  /** A UUID's text with its length, and a time. */
  private static final int COLUMN_BYTES = 37 + 8;

  private static final List<Column> INPUTS =
      Stream.concat(
              Stream.of(new Column("id", SqlType.STRING), new Column("at", SqlType.TIMESTAMP)),
              StreamedSource.PLACE_COLUMNS.stream())
          .toList();

  private final ArrayDeque<Map.Entry<Integer, byte[]>> packs = new ArrayDeque<>();

  @Test
  void anIdTakesAtMostSixtyBytesBeyondItsColumns(@TempDir Path directory) throws IOException {
    StreamPlan plan = StreamPlan.of(countOfIds());
    Tables tables = new Tables(plan);
    List<ReducerStore> stores = new ArrayList<>();
    List<Reducer> reducers = new ArrayList<>();
    for (int i = 0; i < REDUCERS; i++) {
      int number = i;
      ReducerStore store =
          new ReducerStore(directory.resolve("r" + i), MemoryBudget.PROCESS, (key, value) -> {});
      Changelog.sendBirth(store::restore, Map.of());
      stores.add(store);
      reducers.add(
          new Reducer(
              plan, i, REDUCERS, store, record -> tables.apply(number, record), this::send));
    }
    Fold fold = new Fold(plan, REDUCERS, new Events());
    // Every eleventh event is a copy of one from long before.
    long events = IDS / 10 * 11L;
    for (long from = 0; from < events; from += POLL) {
      long to = Math.min(events, from + POLL);
      List<ConsumerRecord<byte[], byte[]>> records =
          LongStream.range(from, to)
              .mapToObj(offset -> new ConsumerRecord<byte[], byte[]>("ids", 0, offset, null, null))
              .toList();
      fold.fold(new EventBatch(0, from, records, to), this::send);
      while (!packs.isEmpty()) {
        Map.Entry<Integer, byte[]> pack = packs.remove();
        reducers.get(pack.getKey()).reduce(pack.getValue());
        stores.get(pack.getKey()).commit(to);
      }
    }
    stores.forEach(ReducerStore::close);

    assertThat(tables.rows(0)).isEqualTo(Map.of(List.of(), List.of((long) IDS)));
    try (Stream<Path> files = Files.walk(directory)) {
      long bytesAnId = files.mapToLong(file -> file.toFile().length()).sum() / IDS;
      System.out.println(
          IDS
              + " ids: "
              + bytesAnId
              + " bytes of disk each, of which "
              + COLUMN_BYTES
              + " are columns");
      assertThat(bytesAnId - COLUMN_BYTES).isBetween(0L, 60L);
    }
  }

  private void send(byte[] pack, int reducer) {
    packs.add(Map.entry(reducer, pack));
  }

  private static Family countOfIds() {
    List<Expr> row =
        IntStream.range(0, INPUTS.size())
            .<Expr>mapToObj(i -> new Expr.ColumnRef(i, INPUTS.get(i).type()))
            .toList();
    List<Expr> order = row.subList(1, row.size());
    Accumulator pick =
        new Accumulator(
            Accumulator.Kind.PICK,
            order.stream().map(Expr::type).toList(),
            SqlType.NULL,
            Collections.nCopies(order.size(), new Accumulator.Direction(false, false)));
    Grouping first =
        new Grouping(
            List.of(SqlType.STRING),
            List.of(pick),
            List.of(
                new Feed(
                    Expr.Literal.TRUE,
                    row.subList(0, 1),
                    null,
                    List.of(new Feed.Contribution(0, order)))));
    Grouping total =
        new Grouping(
            List.of(),
            List.of(new Accumulator(Accumulator.Kind.COUNT, List.of(), SqlType.INT64)),
            List.of(
                new Feed(
                    Expr.Literal.TRUE,
                    List.of(),
                    null,
                    List.of(new Feed.Contribution(0, List.of())))));
    return new Family(
        "web.events",
        INPUTS,
        1,
        List.of(first, total),
        List.of(Sales.rollup("total", 1, total, Expr.Literal.TRUE)),
        List.of(
            new Step(Step.EVENTS, List.of(), 1, List.of(0)),
            new Step(0, List.of(), 0, List.of(1))));
  }

  /** Makes each event of its offset. */
  private static final class Events implements EventDecoder {
    private List<Vector> columns = Batch.vectorsFor(INPUTS, POLL);

    @Override
    public void add(ConsumerRecord<byte[], byte[]> record, Listener listener) {
      long offset = record.offset();
      long id = offset % 11 == 10 ? offset / 11 : offset - offset / 11;
      columns.get(0).addObject(new UUID(id * 0x9E3779B97F4A7C15L, id).toString());
      columns.get(1).addLong(FIRST_MICROS + offset * 1000);
      columns.get(2).addLong(0);
      columns.get(3).addLong(offset);
      columns.get(4).addLong(0);
      listener.valid(0);
    }

    @Override
    public Batch take() {
      Batch batch = new Batch(INPUTS, columns, columns.get(0).size());
      columns = Batch.vectorsFor(INPUTS, POLL);
      return batch;
    }
  }
}
