package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import com.google.common.primitives.Bytes;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TextFormat;
import dev.accrue.compiler.type.Batch;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** One order as Avro, JSON and Protobuf. */
class SameInEveryFormatTest {
  /** A folder in which {@code npm install @confluentinc/schemaregistry} has been run. */
  private static final String CLIENT = "confluent.client";

  private static final List<Object> ORDER =
      List.of(7L, Instant.parse("2024-03-01T10:00:00.123Z"), List.of("a", "é"), List.of(-250L));
  private static final String COLUMNS = "[int64, timestamp, array<string>, struct<cents int64>]";

  private static final Schema AVRO =
      TestSource.event(
          "{'name':'id','type':'long'},{'name':'seen','type':{'type':'long','logicalType':'timestamp-millis'}},"
              + "{'name':'tags','type':{'type':'array','items':'string'}},"
              + "{'name':'price','type':{'type':'record','name':'Money','fields':[{'name':'cents','type':'long'}]}}");

  private static TestSource avro() {
    return TestSource.declared("schema_file: o.avsc", "", "o.avsc", AVRO.toString());
  }

  private static TestSource json() {
    String schema =
        "{'type':'object','properties':{'id':{'type':'integer'},'seen':{'type':'string','format':'date-time'},"
            + "'tags':{'type':'array','items':{'type':'string'}},'price':{'properties':{'cents':{'type':'integer'}}}}}";
    return TestSource.declared("schema_file: o.json", "", "o.json", schema.replace('\'', '"'));
  }

  private static TestSource protobuf() {
    return TestSource.declared(
        "schema_file: o.proto, message: Order",
        "",
        "o.proto",
        """
        syntax = "proto3";
        import "google/protobuf/timestamp.proto";
        import "same/money.proto";
        message First { map<string, int32> counts = 1; optional bool flag = 2; }
        message Outer {
          map<string, string> labels = 1;
          message Order { int64 id = 1; google.protobuf.Timestamp seen = 2; repeated string tags = 3; same.Money price = 4; }
        }
        """,
        "same/money.proto",
        "syntax = 'proto3'; package same; message Money { sint64 cents = 1; }");
  }

  private static void assertReads(TestSource source, ConsumerRecord<byte[], byte[]> record) {
    assertThat(source.source().columns().stream().map(column -> column.type()).toList())
        .hasToString(COLUMNS);
    assertThat(source.rows(record)).containsExactly(ORDER.toString());
  }

  @Test
  void eachFormatGivesTheSameColumnsAndRow() throws IOException {
    Object price = TestRegistry.record(AVRO.getField("price").schema(), -250L);
    assertReads(
        avro(),
        TestRecords.record(
            TestSource.writtenRecord(AVRO, 7L, 1709287200123L, List.of("a", "é"), price)));

    String text =
        "{'id': 7, 'seen': '2024-03-01T10:00:00.123Z', 'tags': ['a', 'é'], 'price': {'cents': -250}}";
    assertReads(json(), TestRecords.record(text.replace('\'', '"').getBytes(UTF_8)));

    TestSource protobuf = protobuf();
    DynamicMessage.Builder message =
        DynamicMessage.newBuilder(SourceSchemas.messageOf(protobuf.source()));
    TextFormat.merge(
        "id: 7 seen {seconds: 1709287200 nanos: 123000000} tags: ['a', 'é'] price {cents: -250}",
        message);
    assertReads(
        protobuf,
        TestRecords.record(
            Bytes.concat(protobuf.encoder().prefix(), message.build().toByteArray())));
  }

  @Test
  @EnabledIfSystemProperty(named = CLIENT, matches = ".+")
  void whatConfluentsClientRegistersAndWritesIsRead() throws Exception {
    List<String> events = confluentClient(List.of("write"));

    assertThat(events).hasSize(6);
    for (String event : events) {
      String[] parts = event.split(" ", -1);
      var record = TestRecords.record(HexFormat.of().parseHex(parts[1]));
      if (!parts[2].isEmpty()) {
        record.headers().add("__value_schema_id", HexFormat.of().parseHex(parts[2]));
      }
      String message = parts[0].endsWith("protobuf") ? ", message: Order" : "";
      assertReads(TestSource.declared("topic: " + parts[0] + message, ""), record);
    }
  }

  @Test
  @EnabledIfSystemProperty(named = CLIENT, matches = ".+")
  void confluentsClientReadsWhatProduceWrites() throws Exception {
    List<String> arguments = new ArrayList<>(List.of("read"));
    for (TestSource source : List.of(avro(), json(), protobuf())) {
      EventEncoder encoder = source.encoder();
      byte[] body =
          encoder.encode(
              Batch.ofRows(encoder.columns(), List.of(ORDER)).vectors(), 0, column -> true);
      arguments.addAll(
          List.of(
              source.source().topic(),
              source.source().format().name(),
              HexFormat.of().formatHex(Bytes.concat(encoder.prefix(), body))));
    }

    assertThat(confluentClient(arguments))
        .hasSize(3)
        .containsOnly("7 2024-03-01T10:00:00.123Z a,é -250");
  }

  private static List<String> confluentClient(List<String> arguments) throws Exception {
    String script = Path.of(Resources.getResource("confluent-client.js").toURI()).toString();
    List<String> command =
        new ArrayList<>(List.of("node", "--no-warnings", script, TestRegistry.shared().url()));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder
        .environment()
        .put("NODE_PATH", Path.of(System.getProperty(CLIENT), "node_modules").toString());
    builder.environment().put("NO_PROXY", "127.0.0.1");
    Process node = builder.start();
    String output = new String(node.getInputStream().readAllBytes(), UTF_8);
    assertThat(node.waitFor()).as(output).isZero();
    return output.lines().toList();
  }
}
