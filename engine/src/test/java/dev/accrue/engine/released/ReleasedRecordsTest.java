package dev.accrue.engine.released;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.Tables;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.fold.EventBatch;
import dev.accrue.topology.fold.Fold;
import dev.accrue.topology.reduce.Reducer;
import dev.accrue.topology.state.Changelog;
import dev.accrue.topology.state.MemoryBudget;
import dev.accrue.topology.state.ReducerStore;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Today's code runs the released plans on the released topics' records and stores. */
class ReleasedRecordsTest {
  private static final int REDUCERS = 2;

  private static Family byShop;
  private static Family byItem;
  private static StreamedSource source;

  @TempDir Path directory;

  private final List<ReducerStore> stores = new ArrayList<>();
  private Family family;
  private Tables tables;

  @BeforeAll
  static void readPlans(@TempDir Path project) throws IOException {
    try (Released released = new Released(project)) {
      byShop = released.generation(Released.BY_SHOP).plans().get(0);
      byItem = released.generation(Released.BY_ITEM).plans().get(0);
      source = released.control().source(Released.SOURCE).value().orElseThrow().definition();
    }
  }

  @BeforeEach
  void emptyTables() {
    family = byShop;
    tables = new Tables(family);
  }

  @AfterEach
  void close() {
    stores.forEach(ReducerStore::close);
  }

  @Test
  void changesGiveTheRows() {
    List<byte[]> changes = Released.records("changes");
    for (int i = 0; i < changes.size(); i++) {
      tables.apply(i / 3, changes.get(i));
    }
    assertRowsOfTheReleasedEvents();
  }

  @Test
  void packsGiveTheRowsAndTodaysPacksFollowThem() {
    List<Reducer> reducers = emptyReducers();
    for (int reducer = 0; reducer < REDUCERS; reducer++) {
      Released.records("packs-" + reducer).forEach(reducers.get(reducer)::reduce);
    }
    assertRowsOfTheReleasedEvents();
    assertCountingGoesOn(reducers);
  }

  @Test
  void aStoreIsRestoredFromTheChangelog() {
    List<Reducer> reducers = new ArrayList<>();
    for (int number = 0; number < REDUCERS; number++) {
      ReducerStore store = open(number);
      // The fixtures hold the values. The keys count from -1, which is the birth.
      long sequence = -1;
      for (byte[] record : Released.records("changelog-" + number)) {
        Sink key = new Sink();
        key.writeSigned(sequence++);
        store.restore(key.take(), record);
      }
      reducers.add(reducer(number, store));
    }
    assertCountingGoesOn(reducers);
  }

  @Test
  void aStoreOpensFromItsFilesAlone() throws IOException {
    List<Reducer> reducers = new ArrayList<>();
    for (int number = 0; number < REDUCERS; number++) {
      Released.copy("rocksdb-" + number, directory.resolve("store-" + number));
      ReducerStore store = open(number);
      assertThat(store.committedOffset()).isEqualTo(3);
      reducers.add(reducer(number, store));
    }
    assertCountingGoesOn(reducers);
  }

  @Test
  void aCompressedPlanRuns() {
    family = byItem;
    tables = new Tables(family);
    fold(emptyReducers(), 0, Released.lines("events.jsonl"));
    assertThat(rows("by_item")).containsExactlyInAnyOrder("tea 2", "jam 1");
  }

  private void assertRowsOfTheReleasedEvents() {
    assertThat(rows("by_shop"))
        .containsExactlyInAnyOrder(
            "1 3 8 11.00 2.000 0.667 jam 4 tea jam 2 3",
            "2 1 6 0.30 5.000 0.000 œuf 6 œuf œuf 1 1",
            "3 1 2 4.00 4.000 0.000 jam 2 jam jam 1 1",
            "null 1 5 2.50 7.000 0.000 tea 5 tea tea 1 1");
    assertThat(rows("by_day"))
        .containsExactlyInAnyOrder(
            "1 2024-03-01 4", "2 2024-03-01 2", "1 2024-03-02 3", "3 2024-03-02 6");
    assertThat(tables.setAside()).hasSize(1);
    for (int reducer = 0; reducer < REDUCERS; reducer++) {
      assertThat(List.of(tables.offset(reducer, 0), tables.offset(reducer, 1))).containsOnly(4L);
    }
  }

  /** One more event for each shop, so that each group's stored state has to be found and merged. */
  private void assertCountingGoesOn(List<Reducer> reducers) {
    String event =
        """
        {"shop": %s, "item": "jam", "sold": "2024-03-01T23:00:00Z", "amount": 3, "price": 1, "score": 6}""";
    List<String> events = Stream.of("1", "2", "3", "null").map(event::formatted).toList();
    fold(reducers, 4, events);
    assertThat(rows("by_shop"))
        .containsExactlyInAnyOrder(
            "1 4 11 12.00 3.000 3.500 jam 4 tea jam 2 3",
            "2 2 9 1.30 5.500 0.250 jam 6 œuf jam 2 2",
            "3 2 5 5.00 5.000 1.000 jam 3 jam jam 1 2",
            "null 2 8 3.50 6.500 0.250 jam 5 jam tea 2 2");
    assertThat(rows("by_day"))
        .contains("1 2024-03-01 8", "2 2024-03-01 6", "3 2024-03-01 4", "null 2024-03-01 4");
    assertThatThrownBy(() -> fold(reducers, 4, events)).hasMessageContaining("offset 4");
  }

  private void fold(List<Reducer> reducers, long firstOffset, List<String> events) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    long offset = firstOffset;
    for (String event : events) {
      records.add(new ConsumerRecord<>("sales-1", 0, offset++, null, event.getBytes(UTF_8)));
    }
    new Fold(
            StreamPlan.of(family),
            REDUCERS,
            EventDecoders.create(source, family.inputs(), () -> null, Dialect.DUCKDB))
        .fold(
            new EventBatch(0, firstOffset, records, offset),
            (pack, to) -> reducers.get(to).reduce(pack));
  }

  private List<Reducer> emptyReducers() {
    List<Reducer> reducers = new ArrayList<>();
    for (int number = 0; number < REDUCERS; number++) {
      ReducerStore store = open(number);
      Changelog.sendBirth(store::restore, Map.of());
      reducers.add(reducer(number, store));
    }
    return reducers;
  }

  private ReducerStore open(int number) {
    ReducerStore store =
        new ReducerStore(
            directory.resolve("store-" + number), new MemoryBudget(1 << 24), (key, value) -> {});
    stores.add(store);
    return store;
  }

  private Reducer reducer(int number, ReducerStore store) {
    return new Reducer(
        StreamPlan.of(family),
        number,
        REDUCERS,
        store,
        record -> tables.apply(number, record),
        (pack, to) -> {});
  }

  private List<String> rows(String model) {
    return tables.rows(family.models().indexOf(model)).entrySet().stream()
        .map(
            row ->
                Stream.concat(row.getKey().stream(), row.getValue().stream())
                    .map(ReleasedRecordsTest::text)
                    .collect(Collectors.joining(" ")))
        .toList();
  }

  private static String text(Object value) {
    if (value instanceof Double number) {
      return String.format(Locale.ROOT, "%.3f", number);
    }
    return value instanceof BigDecimal money ? money.setScale(2).toString() : "" + value;
  }
}
