package dev.accrue.schemas;

import static dev.accrue.schemas.TestSource.declared;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import com.google.protobuf.UnknownFieldSet;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.protobuf.ProtoFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Events are written, and in the fuzzing also read, by protobuf-java's own DynamicMessage. */
class ProtobufEventsTest {
  private static final String HEAD =
      """
      syntax = "proto3";
      package shop;
      import "google/protobuf/timestamp.proto";
      import "google/protobuf/duration.proto";
      import "google/protobuf/wrappers.proto";
      import "google/protobuf/struct.proto";
      import "google/type/date.proto";
      import "google/type/timeofday.proto";
      import "confluent/type/decimal.proto";
      import "validate/validate.proto";
      """;

  private static final String TYPES =
      "enum Color { NONE = 0; RED = 1; } message Item { string sku = 1; int32 n = 2; }";

  private static TestSource source(String fields) {
    return declared(
        "schema_file: e.proto", "", "e.proto", HEAD + "message Event {" + fields + "}" + TYPES);
  }

  private static Message message(TestSource source, String text) throws IOException {
    DynamicMessage.Builder message =
        DynamicMessage.newBuilder(SourceSchemas.messageOf(source.source()));
    TextFormat.merge(text, message);
    return message.buildPartial();
  }

  private static byte[] event(TestSource writer, String text) throws IOException {
    return Bytes.concat(writer.encoder().prefix(), message(writer, text).toByteArray());
  }

  private static String asJson(TestSource source, byte[] event) {
    return ValueText.format(SqlType.struct(source.source().columns()), source.read(event))
        .replace('"', '\'');
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          int32 v = 1 [(validate.rules).int32.gt = 0]; | v: -7 | -7
          int32 v = 1; | | 0
          optional int32 v = 1; | | null
          optional int32 v = 1; | v: 0 | 0
          sint64 v = 1; | v: -9007199254740993 | -9007199254740993
          fixed32 v = 1; | v: 4294967295 | 4294967295
          uint64 v = 300; | v: 18446744073709551615 | 18446744073709551615
          string v = 1; | | ''
          Color v = 1; | | 'NONE'
          Color v = 1; | v: 9 | '9'
          Item v = 1; | | null
          Item v = 1; | v {} | {'sku':'','n':0}
          repeated Item v = 1; | v {n: 1} v {sku: "a"} | [{'sku':'','n':1},{'sku':'a','n':0}]
          repeated double v = 1; | | []
          map<int32, Color> v = 1; | v {key: 0} v {key: 2 value: RED} | {'0':'NONE','2':'RED'}
          oneof o { int32 v = 1; string w = 2; } | w: "" | null,'w':''
          google.protobuf.Timestamp v = 1; | v {seconds: -1 nanos: 5000} | '1969-12-31T23:59:59.000005Z'
          google.protobuf.Duration v = 1; | v {seconds: -1 nanos: -500000000} | -1.500000000
          google.protobuf.Int64Value v = 1; | | null
          google.protobuf.Int64Value v = 1; | v {} | 0
          google.protobuf.Struct v = 1; | v {fields {key: "a" value {list_value {values {number_value: 2}}}}} | {'a':[2]}
          google.type.Date v = 1; | v {year: 2024 month: 2 day: 29} | '2024-02-29'
          google.type.TimeOfDay v = 1; | v {hours: 10} | '10:00:00'
          confluent.type.Decimal v = 1; | v {value: "\\377" scale: 2} | -0.010000000
          Event v = 1; int32 n = 2; | v {v {n: 2}} | {'v':{'v':null,'n':2},'n':0},'n':0
          """)
  void aFieldGivesItsColumnAndIsWrittenBack(String fields, String text, String expected)
      throws IOException {
    TestSource source = source(fields);
    byte[] event = event(source, text == null ? "" : text);
    assertThat(asJson(source, event)).isEqualTo("{'v':" + expected + "}");

    Batch row = Batch.ofRows(source.source().columns(), List.of(source.read(event)));
    EventEncoder encoder = source.encoder();
    assertThat(
            asJson(
                source,
                Bytes.concat(encoder.prefix(), encoder.encode(row.vectors(), 0, column -> true))))
        .isEqualTo("{'v':" + expected + "}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          int64 v = 1; | int32 old_name = 1; bool more = 2; | old_name: -3 more: true | {'v':-3}
          int32 v = 1; | sint64 v = 1; | v: -3 | {'v':-3}
          int32 v = 1; | int64 v = 1; | v: 4294967297 | field 'v': 4294967297 is out of range
          int64 v = 1; | uint64 v = 1; | v: 18446744073709551615 | 18446744073709551615 is out of range
          int32 v = 1; optional string w = 2; | int32 x = 3; | x: 1 | {'v':0,'w':null}
          optional int32 v = 1; | int32 v = 1; | | {'v':0}
          repeated int32 v = 1; | int32 v = 1; | v: 4 | {'v':[4]}
          int32 v = 1; | repeated int32 v = 1; | v: 4 | field 'v': written as repeated int32
          string v = 1; | int32 v = 1; | v: 4 | written as int32, which can't be read as string (schema
          Item v = 1; | google.protobuf.Timestamp v = 1; | v {} | written as google.protobuf.Timestamp
          Color v = 1; | enum C { NIL = 0; R = 1; BLUE = 2; } C v = 1; | v: BLUE | {'v':'BLUE'}
          Color v = 1; | enum C { NIL = 0; R = 1; } C v = 1; | v: R | {'v':'RED'}
          google.protobuf.Timestamp v = 1; | google.protobuf.Timestamp v = 1; | v {seconds: 1709287200123} | out of range
          """)
  void anotherVersionIsReadRightlyOrRefused(
      String own, String written, String text, String expected) throws IOException {
    TestSource source = source(own);
    byte[] event = event(source(written), text == null ? "" : text);
    String refusal = source.refusal(event);
    assertThat(refusal == null ? asJson(source, event) : refusal).contains(expected);
  }

  @Test
  void importsAndMessageIndexesGoThroughTheRegistry() throws IOException {
    String[] files = {
      "proto/shop/e.proto",
      "syntax = 'proto3'; import 'common/money.proto'; message A { int32 a = 1; }"
          + " message B { map<string, string> m = 1; message C { common.Money price = 1; } }",
      "proto/common/money.proto",
      "syntax = 'proto3'; package common; message Money { int64 cents = 1; }"
    };
    TestSource inner =
        declared("topic: indexed, schema_file: proto/shop/e.proto, message: B.C", "", files);
    byte[] event = event(inner, "price {cents: 5}");

    assertThat(HexFormat.of().formatHex(event, 5, 8)).isEqualTo("040200");
    assertThat(asJson(declared("topic: indexed, message: C", ""), event))
        .isEqualTo("{'price':{'cents':5}}");
    assertThat(declared("topic: indexed", "").refusal(event)).contains("written as message B.C");
  }

  @Test
  void plainProtobufNeedsNoRegistryAndKeepsProto2sRules() throws IOException {
    String proto =
        "message E { required int32 id = 1; optional string s = 2 [default = 'x']; optional bool b = 3;"
            + " repeated group G = 4 { optional int32 n = 5; } }";
    TestSource source =
        declared("schema_file: e.proto, framing: none", "", "e.proto", proto).with(null);

    assertThat(asJson(source, event(source, "id: 1 G {n: 2}")))
        .isEqualTo("{'id':1,'s':'x','b':null,'g':[{'n':2}]}");
    assertThat(source.refusal(new byte[0])).contains("field 'id'", "required");
    assertThat(
            declared("schema_file: e.proto", "", "e.proto", proto).refusal(event(source, "id: 1")))
        .contains("framing: none");
  }

  @Test
  void limitsHold() throws IOException {
    TestSource source =
        source("Event v = 1; repeated Item items = 2; google.protobuf.Value any = 3;");
    byte[] prefix = source.encoder().prefix();
    ByteString deep = ByteString.EMPTY;
    for (int i = 0; i < 3000; i++) {
      deep =
          UnknownFieldSet.newBuilder()
              .addField(1, UnknownFieldSet.Field.newBuilder().addLengthDelimited(deep).build())
              .build()
              .toByteString();
    }

    assertThat(source.refusal(Bytes.concat(prefix, deep.toByteArray()))).contains("100 deep");
    assertThat(source.refusal(Bytes.concat(prefix, HexFormat.of().parseHex("7b".repeat(100_000)))))
        .contains("100 deep");
    assertThat(
            source.refusal(Bytes.concat(prefix, HexFormat.of().parseHex("1200".repeat(300_000)))))
        .contains("nested values");
    assertThat(source.refusal(Bytes.concat(prefix, HexFormat.of().parseHex("12ffffffff07"))))
        .contains("field 'items'", "cut short");
    assertThat(source.refusal(Bytes.concat(prefix, HexFormat.of().parseHex("1005"))))
        .contains("field 'items'", "not encoded as");
  }

  @Test
  void aBadFileIsRefusedWithItsPlace() {
    assertThatThrownBy(() -> source("\nint32 v 1;")).hasMessageContainingAll("e.proto", ":12:");
    assertThatThrownBy(() -> source("validate.Rules v = 1;"))
        .hasMessageContaining("validate/validate.proto can't be found");
    assertThatThrownBy(() -> ProtoFiles.link("message A {".repeat(50_000), name -> null))
        .hasMessageContaining("100 deep");
  }

  @Test
  void onlyAddingAFieldKeepsWhatWasRead() {
    var before = source("Color c = 1;").source();
    assertThat(
            SourceSchemas.onlyAddsOptionalFields(
                before, source("/* said */ Color c = 1; int32 n = 2;").source()))
        .isTrue();
    assertThat(
            SourceSchemas.onlyAddsOptionalFields(before, source("optional Color c = 1;").source()))
        .isFalse();
    assertThat(SourceSchemas.onlyAddsOptionalFields(before, source("Color c = 2;").source()))
        .isFalse();
  }

  @ParameterizedTest
  @MethodSource("dev.accrue.schemas.DecoderFuzzTest#seeds")
  void damagedMessagesAreReadAsProtobufReadsThemOrRefused(long seed) throws IOException {
    TestSource source =
        source(
            "sint32 a = 1; repeated int64 b = 2; Item c = 3; oneof o { bytes d = 4; Item e = 5; fixed64 f = 6; }"
                + " map<sint32, Item> g = 7; repeated float h = 8; optional bool i = 9; repeated Item j = 10; sfixed32 k = 1000;");
    Descriptor type = SourceSchemas.messageOf(source.source());
    List<String> parts =
        List.of(
            "a: -5",
            "b: [1, -1, 300]",
            "c {n: 2}",
            "c {sku: 'x'}",
            "d: 'ab'",
            "e {n: 1}",
            "e {sku: 'y'}",
            "f: 7",
            "g {key: 1 value {n: 3}}",
            "g {key: -1}",
            "h: [0.5, -2]",
            "i: false",
            "j {} j {n: -1}",
            "k: -9");
    byte[] prefix = source.encoder().prefix();
    EventDecoder decoder = source.decoder();
    Random random = new Random(seed);
    for (int turn = 0; turn < 300; turn++) {
      // Messages that are joined make one, whose later fields replace or extend the earlier.
      byte[] body = {};
      for (int part = random.nextInt(10); part > 0; part--) {
        body =
            Bytes.concat(
                body, message(source, parts.get(random.nextInt(parts.size()))).toByteArray());
      }
      boolean damaged = turn % 3 > 0;
      body = damaged ? DecoderFuzzTest.damage(body, random) : body;

      String refusal = TestRecords.add(decoder, Bytes.concat(prefix, body));

      Batch rows = decoder.take();
      assertThat(damaged ? null : refusal).isNull();
      assertThat(rows.size()).isEqualTo(refusal == null ? 1 : 0);
      try {
        Object expected = plain(DynamicMessage.parseFrom(type, body));
        if (refusal == null) {
          assertThat(plain(rows.row(0))).as(HexFormat.of().formatHex(body)).isEqualTo(expected);
        }
      } catch (InvalidProtocolBufferException e) {
        // Damage inside a value that a later one replaces is never read.
        assertThat(damaged).isTrue();
      }
    }
  }

  private static Object plain(Object value) {
    if (value instanceof Message message) {
      List<Object> fields = new ArrayList<>();
      for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
        Object plain =
            field.hasPresence() && !message.hasField(field) ? null : plain(message.getField(field));
        if (field.isMapField()) {
          Map<Object, Object> map = new TreeMap<>();
          for (Object entry : (List<?>) plain) {
            Object item = ((List<?>) entry).get(1);
            map.put(((List<?>) entry).get(0), item == null ? List.of("", "0") : item);
          }
          plain = map;
        }
        fields.add(
            field.getType() == FieldDescriptor.Type.FIXED64 && plain != null
                ? Long.toUnsignedString(Long.parseLong((String) plain))
                : plain);
      }
      return fields;
    } else if (value instanceof List<?> list) {
      return list.stream().map(ProtobufEventsTest::plain).toList();
    } else if (value instanceof Map<?, ?> map) {
      Map<Object, Object> entries = new TreeMap<>();
      map.forEach((key, item) -> entries.put(key, plain(item)));
      return entries;
    } else if (value instanceof ByteString bytes) {
      return plain(bytes.toByteArray());
    } else if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof Float single) {
      return Double.toString(single.doubleValue());
    }
    return value == null ? null : value.toString();
  }
}
