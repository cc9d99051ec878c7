package dev.accrue.schemas;

import static dev.accrue.schemas.TestSource.avro;
import static dev.accrue.schemas.TestSource.event;
import static dev.accrue.schemas.TestSource.holding;
import static dev.accrue.schemas.TestSource.logical;
import static dev.accrue.schemas.TestSource.schema;
import static dev.accrue.schemas.TestSource.writtenRecord;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class AvroTypesTest {
  private static final String LIST =
      "{'type':'record','name':'Node','fields':[{'name':'n','type':'int'},"
          + "{'name':'next','type':['null','Node']}]}";

  static Stream<Arguments> types() {
    String suit = "{'type':'enum','name':'Suit','symbols':['CLUBS','HEARTS']}";
    String money =
        "{'type':'fixed','name':'M','size':2,'logicalType':'decimal','precision':4,'scale':1}";
    String uuid = "{'type':'fixed','name':'U','size':16,'logicalType':'uuid'}";
    String duration = "{'type':'fixed','name':'D','size':12,'logicalType':'duration'}";
    String point = "{'type':'record','name':'P','fields':[{'name':'x','type':['int','null']}]}";
    String decimal = "{'type':'bytes','logicalType':'decimal','precision':6,'scale':2}";
    return Stream.of(
        arguments("'boolean'", true, "boolean", true),
        arguments("'int'", Integer.MIN_VALUE, "int32", (long) Integer.MIN_VALUE),
        arguments("'long'", Long.MIN_VALUE, "int64", Long.MIN_VALUE),
        arguments("'float'", 1.5f, "float32", 1.5),
        arguments("'double'", Double.NaN, "float64", Double.NaN),
        arguments("'string'", "çay 🍵", "string", "çay 🍵"),
        arguments("'bytes'", buffer("00ff"), "bytes", new byte[] {0, -1}),
        arguments("'null'", null, "string", null),
        arguments("['null','long']", null, "int64", null),
        arguments("['long','null']", 7L, "int64", 7L),
        arguments(suit, new GenericData.EnumSymbol(schema(suit), "HEARTS"), "string", "HEARTS"),
        arguments(decimal, buffer("cfc7"), "decimal(6,2)", new BigDecimal("-123.45")),
        arguments(money, fixed(money, "ffff"), "decimal(4,1)", new BigDecimal("-0.1")),
        arguments(
            logical("bytes", "big-decimal"),
            buffer("020f02"),
            "decimal(38,9)",
            new BigDecimal("1.500000000")),
        arguments(logical("int", "date"), -1, "date", LocalDate.of(1969, 12, 31)),
        arguments(logical("int", "time-millis"), 1001, "time", LocalTime.parse("00:00:01.001")),
        arguments(logical("long", "time-micros"), 7L, "time", LocalTime.parse("00:00:00.000007")),
        arguments(
            logical("long", "timestamp-millis"),
            -1L,
            "timestamp",
            Instant.parse("1969-12-31T23:59:59.999Z")),
        arguments(
            logical("long", "timestamp-micros"),
            7L,
            "timestamp",
            Instant.parse("1970-01-01T00:00:00.000007Z")),
        arguments(
            logical("long", "timestamp-nanos"),
            -1L,
            "timestamp",
            Instant.parse("1969-12-31T23:59:59.999999Z")),
        arguments(
            logical("long", "local-timestamp-millis"),
            1000L,
            "datetime",
            LocalDateTime.parse("1970-01-01T00:00:01")),
        arguments(
            logical("long", "local-timestamp-nanos"),
            2000L,
            "datetime",
            LocalDateTime.parse("1970-01-01T00:00:00.000002")),
        arguments(logical("long", "unheard-of"), 5L, "int64", 5L),
        arguments(logical("string", "date"), "today", "string", "today"),
        arguments(logical("string", "uuid"), "x", "string", "x"),
        arguments(
            uuid,
            fixed(uuid, "123e4567e89b12d3a456426614174000"),
            "string",
            "123e4567-e89b-12d3-a456-426614174000"),
        arguments(
            duration,
            fixed(duration, "0100000002000000ffffffff"),
            "struct<months int64, days int64, milliseconds int64>",
            List.of(1L, 2L, 4294967295L)),
        arguments(point, TestRegistry.record(schema(point), 3), "struct<x int32>", List.of(3L)),
        arguments(
            "{'type':'array','items':['null','long']}",
            asList(1L, null),
            "array<int64>",
            asList(1L, null)),
        arguments(
            "{'type':'map','values':'double'}",
            Map.of("a", 0.5),
            "map<string, float64>",
            Map.of("a", 0.5)),
        arguments(
            "['null','long','string']",
            "s",
            "struct<long_value int64, string_value string>",
            asList(null, "s")),
        arguments(
            LIST,
            chain(3),
            "struct<n int32, next json>",
            List.of(3L, "{\"n\":2,\"next\":{\"n\":1,\"next\":null}}")));
  }

  @ParameterizedTest
  @MethodSource("types")
  void valueIsReadAndWrittenAgain(String type, Object datum, String column, Object expected) {
    TestSource source = avro(holding(type));
    assertThat(source.source().columns().get(0).type()).hasToString(column);
    assertThat(source.read(writtenRecord(holding(type), datum)).get(0)).isEqualTo(expected);

    Batch row = Batch.ofRows(source.source().columns(), List.of(asList(expected)));
    byte[] body = source.encoder().encode(row.vectors(), 0, any -> true);
    byte[] event = TestRegistry.frame(TestSource.register(holding(type)), body);
    assertThat(source.read(event).get(0)).isEqualTo(expected);
  }

  @Test
  void schemaOfOnlyBytesHasNoLength() {
    Schema bytes = schema("'bytes'");
    byte[] event = TestRegistry.frame(TestSource.register(bytes), new byte[] {9, 8});
    assertThat(avro(bytes).read(event).get(0)).isEqualTo(new byte[] {9, 8});
  }

  @Test
  void valuesThatNoWarehouseHoldsAreRefused() {
    Schema millis = holding(logical("long", "timestamp-millis"));
    assertThat(avro(millis).refusal(writtenRecord(millis, 1_700_000_000_000_000L)))
        .contains("field 'v'", "years 1 to 9999");
    Schema time = holding(logical("int", "time-millis"));
    assertThat(avro(time).refusal(writtenRecord(time, 86_400_000))).contains("out of range");
    Schema list = holding(LIST);
    assertThat(avro(list).refusal(writtenRecord(list, chain(150)))).contains("100 deep");
  }

  @Test
  void validityDependsOnTheTarget() {
    Schema text = holding("'string'");
    byte[] nul = writtenRecord(text, "a\0b");
    assertThat(avro(text).on(Dialect.DUCKDB).refusal(nul)).isNull();
    assertThat(avro(text).on(Dialect.POSTGRES).read(nul)).containsExactly("a\uFFFDb");
    assertThat(avro(text).on(Dialect.REDSHIFT).refusal(writtenRecord(text, "x".repeat(65_535))))
        .isNull();
    assertThat(avro(text).on(Dialect.REDSHIFT).refusal(writtenRecord(text, "é".repeat(32_768))))
        .contains("65535 bytes");

    Schema array = holding("{'type':'array','items':['null','long']}");
    assertThat(avro(array).on(Dialect.BIGQUERY).refusal(writtenRecord(array, asList(1L, null))))
        .contains("NULL in an array");

    Schema wide = holding("{'type':'bytes','logicalType':'decimal','precision':60,'scale':0}");
    byte[] huge = writtenRecord(wide, buffer("7f" + "00".repeat(19)));
    assertThat(avro(wide).on(Dialect.POSTGRES).refusal(huge)).isNull();
    assertThat(avro(wide).on(Dialect.DUCKDB).refusal(huge)).contains("decimal(38,0)");
  }

  @Test
  void fieldsThatSqlCannotTellApartAreRefused() {
    assertThatThrownBy(() -> avro(event("{'name':'id','type':'int'},{'name':'ID','type':'int'}")))
        .hasMessageContaining("differ only in letter case: ID");
  }

  private static Object chain(int length) {
    Schema node = schema(LIST);
    Object head = null;
    for (int n = 1; n <= length; n++) {
      head = TestRegistry.record(node, n, head);
    }
    return head;
  }

  private static ByteBuffer buffer(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex));
  }

  private static Object fixed(String type, String hex) {
    return new GenericData.Fixed(schema(type), HexFormat.of().parseHex(hex));
  }
}
