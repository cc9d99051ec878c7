package dev.accrue.schemas;

import static dev.accrue.schemas.TestSource.column;
import static dev.accrue.schemas.TestSource.declared;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.SqlType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * debezium-orders.tsv has the keys and values that Debezium 3.7.1 gave, with Connect's
 * JsonConverter, for a table in PostgreSQL 15: a snapshot's row, two inserts, an update, a delete
 * and its tombstone.
 */
class ConnectEventsTest {
  private static final TestSource ORDERS =
      declared(
          "format: json",
          column("op", "text", "")
              + column("id", "int", "from: key.id")
              + column(
                  "after",
                  "struct(total decimal(10,2), rate decimal(9,3), due date, slot time, placed timestamp, placed_ms timestamp,"
                      + " paid timestamptz, device uuid, props json, tags text[], note blob)",
                  ""));

  private static List<ConsumerRecord<byte[], byte[]>> captured() throws IOException {
    return Resources.readLines(Resources.getResource("debezium-orders.tsv"), UTF_8).stream()
        .map(line -> line.split("\t", -1))
        .map(
            parts ->
                new ConsumerRecord<>(
                    "orders",
                    0,
                    0,
                    parts[0].getBytes(UTF_8),
                    parts[1].isEmpty() ? null : parts[1].getBytes(UTF_8)))
        .toList();
  }

  private static String asJson(TestSource source, List<Object> row) {
    return ValueText.format(SqlType.struct(source.source().columns()), row).replace('"', '\'');
  }

  @Test
  void debeziumsChangesAreWhatPostgresHeld() throws IOException {
    EventDecoder decoder = ORDERS.decoder();
    for (ConsumerRecord<byte[], byte[]> record : captured()) {
      assertThat(TestRecords.add(decoder, record)).isNull();
    }
    Batch rows = decoder.take();

    assertThat(rows.rows())
        .extracting(row -> row.get(0) + "" + row.get(1))
        .containsExactly("r1", "c2", "c3", "u1", "d3");
    assertThat(asJson(ORDERS, rows.row(1)))
        .contains("'total':-0.01,'rate':null,'due':'2024-02-29'");
    assertThat(asJson(ORDERS, rows.row(3)))
        .contains(
            "{'total':21.49,'rate':0.075,'due':'1969-12-31','slot':'10:00:01.5','placed':'2024-03-01T10:00:00.123456',"
                + "'placed_ms':'2024-03-01T10:00:00.123','paid':'2024-03-01T10:00:00.250Z',"
                + "'device':'3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a5f','props':{'a':[true],'bb':1.50},'tags':['x','y'],'note':'AP8='}");
  }

  @ParameterizedTest
  @MethodSource("dev.accrue.schemas.DecoderFuzzTest#seeds")
  void aDamagedEnvelopeIsJudgedTheSameWhateverCameBefore(long seed) throws IOException {
    Random random = new Random(seed);
    ConsumerRecord<byte[], byte[]> whole = captured().get(3);
    EventDecoder warm = ORDERS.decoder();
    for (int turn = 0; turn < 40; turn++) {
      TestRecords.add(warm, whole);
      warm.take();
      var damaged =
          new ConsumerRecord<>(
              "orders",
              0,
              0,
              DecoderFuzzTest.damage(whole.key(), random),
              DecoderFuzzTest.damage(whole.value(), random));
      var record =
          turn % 4 == 0
              ? damaged
              : new ConsumerRecord<>("orders", 0, 0, whole.key(), damaged.value());
      EventDecoder fresh = ORDERS.decoder();

      assertThat(TestRecords.add(warm, record)).isEqualTo(TestRecords.add(fresh, record));
      assertThat(warm.take().rows().stream().map(row -> asJson(ORDERS, row)).toList())
          .isEqualTo(fresh.take().rows().stream().map(row -> asJson(ORDERS, row)).toList());
    }
  }

  @Test
  void anEnvelopeIsOpenedOnlyIfThatIsAllThereIs() {
    TestSource source = declared("format: json", column("id", "int", ""));
    assertThat(source.read("{'payload': {'id': 1}, 'schema': {'type': 'struct'}}"))
        .containsExactly(1L);
    assertThat(source.read("{'schema': {}, 'payload': {'id': 1}, 'id': 2}")).containsExactly(2L);
    assertThat(
            declared("format: json", column("payload", "json", ""))
                .read("{'schema': null, 'payload': {'id': 1}}"))
        .containsExactly("{\"id\":1}");
  }

  @Test
  void avroFieldsMeanWhatTheirConnectNamesSay() {
    String fields =
        "{'name':'due','type':{'type':'int','connect.name':'io.debezium.time.Date'}},"
            + "{'name':'placed','type':['null',{'type':'long','connect.name':'io.debezium.time.MicroTimestamp'}]},"
            + "{'name':'paid','type':{'type':'string','connect.name':'io.debezium.time.ZonedTimestamp'}},"
            + "{'name':'props','type':{'type':'string','connect.name':'io.debezium.data.Json'}}";
    Schema schema =
        TestSource.event(
            fields
                + ",{'name':'rate','type':{'type':'record','name':'D','connect.name':'io.debezium.data.VariableScaleDecimal',"
                + "'fields':[{'name':'scale','type':'int'},{'name':'value','type':'bytes'}]}}");
    Object rate =
        TestRegistry.record(schema.getField("rate").schema(), 3, ByteBuffer.wrap(new byte[] {75}));
    byte[] event =
        TestSource.writtenRecord(
            schema, -1, 1709287200123456L, "2024-03-01T11:00:00+01:00", "{\"a\": 1}", rate);
    TestSource source = TestSource.avro(schema);

    assertThat(asJson(source, source.read(event)))
        .isEqualTo(
            "{'due':'1969-12-31','placed':'2024-03-01T10:00:00.123456','paid':'2024-03-01T10:00:00Z','props':{'a':1},'rate':0.075000000}");
    Batch row = Batch.ofRows(source.source().columns(), List.of(source.read(event)));
    byte[] again =
        TestRegistry.frame(
            TestSource.register(schema), source.encoder().encode(row.vectors(), 0, column -> true));
    assertThat(source.read(again)).isEqualTo(source.read(event));

    TestSource plain = TestSource.avro(TestSource.event(fields.replace("connect.name", "other")));
    assertThat(plain.read(event)).startsWith(-1L, 1709287200123456L, "2024-03-01T11:00:00+01:00");
  }
}
