package dev.accrue.schemas;

import static dev.accrue.schemas.TestSource.column;
import static dev.accrue.schemas.TestSource.declared;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Longs;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Columns from other places than a field of their name, and records that aren't one event. */
class RecordsTest {
  private static final String JSON = "format: json";
  private static final String ID = column("id", "bigint", "");
  private static final Schema ORDER =
      TestSource.event(
          "{'name':'ts_ms','type':'long'}, {'name':'note','type':'string'},"
              + "{'name':'buyer','type':['null',{'type':'record','name':'B','fields':["
              + "{'name':'userId','type':'int'},{'name':'tags','type':{'type':'array','items':'string'}}]}]}");

  private static byte[] bytes(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }

  private static ConsumerRecord<byte[], byte[]> record(byte[] key, byte[] value) {
    RecordHeaders headers = new RecordHeaders();
    headers.add("x.tenant", bytes("old")).add("x.tenant", bytes("acme")).add("tries", bytes("3"));
    return new ConsumerRecord<>(
        "eu",
        2,
        40,
        1709287200123L,
        TimestampType.CREATE_TIME,
        0,
        0,
        key,
        value,
        headers,
        Optional.empty());
  }

  @Test
  void columnsComeFromTheKeyHeadersAndMetadata() {
    TestSource source =
        declared(
            JSON,
            column("k", "", "from: key")
                + ID
                + column("tenant", "", "from: header.x.tenant")
                + column("tries", "int", "from: header.tries")
                + column("absent", "int", "from: header.absent")
                + column("sent", "", "from: timestamp")
                + column("t", "", "from: topic")
                + column("p", "", "from: partition")
                + column("o", "", "from: offset"));

    assertThat(source.rows(record(bytes("u-1"), bytes("{'id': 7, 'k': 'no'}"))))
        .containsExactly("[u-1, 7, acme, 3, null, 2024-03-01T10:00:00.123Z, eu, 2, 40]");
    assertThat(TestRecords.add(source.decoder(), record(Longs.toByteArray(5), bytes("{}"))))
        .contains("field 'k'", "key_format");
  }

  @Test
  void aKeyMayBeBinaryOrHaveFields() {
    byte[] value = bytes("{'id': 7}");
    String field = ID + column("k", "bigint", "from: key.order_id");
    Schema key = TestSource.event("{'name':'orderId','type':'long'}");

    assertThat(
            declared(JSON + ", key_format: binary", ID + column("k", "bigint", "from: key"))
                .rows(record(Longs.toByteArray(-5), value)))
        .containsExactly("[7, -5]");
    assertThat(
            declared(JSON, field)
                .rows(record(bytes("{'schema': null, 'payload': {'order_id': 5}}"), value)))
        .containsExactly("[7, 5]");
    assertThat(declared(JSON, field).rows(record(null, value))).containsExactly("[7, null]");
    assertThat(
            declared(JSON + ", key_format: avro", field)
                .rows(record(TestSource.writtenRecord(key, 5L), value)))
        .containsExactly("[7, 5]");
    assertThat(
            declared(JSON + ", key_format: avro", ID + column("k", "", "from: key"))
                .rows(record(TestSource.written(TestSource.schema("'string'"), "a"), value)))
        .containsExactly("[7, a]");
  }

  @Test
  void aPathReachesIntoJson() {
    TestSource source =
        declared(
            JSON,
            column("order", "json", "")
                + column("sku", "text", "from: 'value.order.items[1].sku'")
                + column("dotted", "int", "from: 'value.\"a.b\"'")
                + column("inner", "int", "from: value.message.n")
                + column("born", "date", "unit: days"));

    assertThat(
            source.read(
                "{'a.b': 1, 'order': {'items': [{}, {'SKU': 'x'}]}, 'Message': '{\\'n\\': 2}', 'born': -1}"))
        .hasToString("[{\"items\":[{},{\"SKU\":\"x\"}]}, x, 1, 2, 1969-12-31]");
    assertThat(source.read("{'order': 5}")).hasToString("[5, null, null, null, null]");
    assertThat(source.refusal("{'message': {'n': 'x'}}")).contains("field 'message.n'");
  }

  @Test
  void aPathReachesIntoASchemaAndMayRetypeIt() {
    TestSource source =
        declared(
            "schema_file: o.avsc",
            column("ts_ms", "timestamptz", "unit: milliseconds")
                + column("user_id", "", "from: value.buyer.user_id")
                + column("tag", "", "from: 'value.buyer.tags[0]'")
                + column("n", "int", "from: value.note.n"),
            "o.avsc",
            ORDER.toString());
    Object buyer =
        TestRegistry.record(ORDER.getField("buyer").schema().getTypes().get(1), 3, List.of("new"));

    assertThat(source.read(TestSource.writtenRecord(ORDER, 5L, "{\"n\": 4}", buyer)))
        .hasToString("[1970-01-01T00:00:00.005Z, {\"n\": 4}, [3, [new]], 3, new, 4]");
    assertThat(source.read(TestSource.writtenRecord(ORDER, 5L, "", null)))
        .endsWith(null, null, null);
    assertThat(source.refusal(TestSource.writtenRecord(ORDER, 5L, "{\"n\": \"x\"}", null)))
        .contains("field 'n'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "from: buyer.id | names no part of a record",
        "from: value.buyer.usrId | did you mean 'userId'",
        "from: value.ts_ms.x | which has no 'x'",
        "from: key.id | has no data_type",
        "form: key | did you mean 'from'",
        "from: value.note, unit: seconds | is no date or time"
      })
  void aWrongOriginIsRefusedWhenTheProjectIsRead(String settings, String message) {
    assertThatThrownBy(
            () ->
                declared(
                    "schema_file: o.avsc", column("c", "", settings), "o.avsc", ORDER.toString()))
        .hasMessageContainingAll("sources.yml:1", message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "[{'id': 1}, {'id': 2, 's': '}]\\''}] | 0=1 1=2 | ",
        "[{'id': 1}] | 0=1 | ",
        "[] | | ",
        "{'id': 1}~{'id': 2}~~ | 0=1 1=2 | ",
        "[{'id': 1}, {'id': 'x'}, 3, [{'id': 4}]] | 0=1 3=4 | 1={'id': 'x'} 2=3",
        "{'id': 1}~{'id':~{'id': 3} | 0=1 2=3 | 1={'id':",
        "{'id':~{'id': 2} | 1=2 | 0={'id':",
        "[{'id': 1}, {'id': | | 0=[{'id': 1}, {'id':",
        "{~'a': [~{'id': 1}~ | | 0={~'a': [~{'id': 1}~"
      })
  void eachEventOfARecordIsJudgedAlone(String value, String valid, String invalid) {
    TestSource source = declared(JSON, ID);
    EventDecoder decoder =
        EventDecoders.create(
            source.source(), source.source().columnsWithPlace(), source.registry(), Dialect.DUCKDB);
    List<String> refused = new ArrayList<>();

    decoder.add(
        record(null, bytes(value.replace('~', '\n'))),
        new EventDecoder.Listener() {
          @Override
          public void invalid(int index, String reason, byte[] event) {
            refused.add(
                index + "=" + new String(event, UTF_8).replace('"', '\'').replace('\n', '~'));
          }
        });

    List<String> rows =
        decoder.take().rows().stream().map(row -> row.get(3) + "=" + row.get(0)).toList();
    assertThat(String.join(" ", rows)).isEqualTo(valid == null ? "" : valid);
    assertThat(String.join(" ", refused)).isEqualTo(invalid == null ? "" : invalid);
  }

  @Test
  void aRecordOfTooManyEventsIsOneDeadLetter() {
    assertThat(declared(JSON, ID).refusal("{}\n".repeat(10_001)))
        .isEqualTo("the record holds more than 10000 events");
  }

  @Test
  void aHeaderOrALandedValueThatLooksLikeAnEnvelopeIsNotOpened() {
    TestSource source = declared(JSON, ID + column("h", "struct(payload int)", "from: header.h"));
    var record = record(null, bytes("{'id': 1}"));
    record.headers().add("h", bytes("{'schema': null, 'payload': null}"));
    assertThat(source.rows(record)).containsExactly("[1, [null]]");

    Vector landed = new Vector(SqlType.STRING, 1);
    landed.addObject("{\"schema\":null,\"payload\":null}");
    assertThat(
            new ColumnConverter(source.source(), new Column("id", SqlType.JSON), Dialect.DUCKDB)
                .convert(landed)
                .get(0))
        .isEqualTo(landed.get(0));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "tinyint | -128 | 128",
        "utinyint | 255 | -1",
        "ubigint | 18446744073709551615 | 18446744073709551616",
        "uuid | null | 'abc'"
      })
  void aDeclaredTypeRefusesWhatTheWarehousesWould(String type, String fits, String refused) {
    TestSource source = declared(JSON, column("v", type, ""));
    assertThat(source.read("{'v': " + fits + "}")).hasToString("[" + fits + "]");
    assertThat(source.refusal("{'v': " + refused + "}")).contains("field 'v'");
  }

  @Test
  void aTombstoneIsWhatTheSourceSays() {
    String keyed = ID + column("k", "", "from: key");
    String changeLog = column("op", "text", "") + column("id", "int", "from: value.after.id");
    var tombstone = record(bytes("a"), null);

    assertThat(TestRecords.add(declared(JSON, keyed).decoder(), tombstone)).contains("tombstone");
    assertThat(declared(JSON, changeLog).rows(tombstone)).isEmpty();
    assertThat(
            declared(JSON, changeLog).rows(record(null, bytes("{'schema':null,'payload':null}"))))
        .isEmpty();
    assertThat(declared(JSON + ", tombstones: event", keyed).rows(tombstone))
        .containsExactly("[null, a]");
  }
}
