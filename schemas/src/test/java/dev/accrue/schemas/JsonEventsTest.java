package dev.accrue.schemas;

import static dev.accrue.schemas.TestSource.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonEventsTest {
  private static TestSource holding(String type) {
    return json(new Column("v", TypeNames.parse(Dialect.POSTGRES, type)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "bigint | 9007199254740993 | 9007199254740993",
        "bigint | '12' | 12",
        "bigint | 12.0 | 12",
        "numeric(38,9) | 12345678901234567890.123456789 | 12345678901234567890.123456789",
        "numeric(4,2) | 1e1 | 10.00",
        "float8 | 0.1 | 0.1",
        "float8 | NaN | NaN",
        "numeric(4,2) | 59.96999999999999 | 59.97",
        "numeric(4,2) | -1.005 | -1.01",
        "numeric(4,2) | '0.30000000000000004' | 0.30",
        "text | 'a\\ud83d' | a\uFFFD",
        "json | {'k\\u0001': '\\ud83d'} | {\"k\\u0001\":\"\uFFFD\"}",
        "date | 20240301 | 2024-03-01",
        "date | 19783 | 2024-03-01",
        "date | [2024, 3, 1] | 2024-03-01",
        "time | [10, 0, 1] | 10:00:01",
        "boolean | false | false",
        "text | 1.10 | 1.10",
        "text | {'a': [1]} | {\"a\":[1]}",
        "jsonb | {'a': 0.10000000000000000001} | {\"a\":0.10000000000000000001}",
        "jsonb | 'x' | \"x\"",
        "date | '2024-02-29' | 2024-02-29",
        "time | '10:00:01.5' | 10:00:01.500",
        "timestamp | '2024-03-01 10:00:00' | 2024-03-01T10:00",
        "timestamptz | '2024-03-01' | 2024-03-01T00:00:00Z",
        "timestamptz | '2024-03-01T10:00:00.1234567-0330' | 2024-03-01T13:30:00.123456Z",
        "timestamptz | '2024-03-01 10:00:00 Asia/Kolkata' | 2024-03-01T04:30:00Z"
      })
  void valueIsReadAsItsColumnsType(String type, String value, String expected) {
    assertThat(holding(type).read("{'v': " + value + "}").get(0)).hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "bigint | 9223372036854775808 | out of range",
        "integer | 2147483648 | out of range",
        "bigint | 1.5 | not a valid int64",
        "bigint | 1e999999999 | not a valid int64",
        "bigint | [1] | an array is not a valid int64",
        "numeric(4,2) | 99.995 | out of range",
        "float8 | 1e400 | out of range",
        "varchar(2) | 'abc' | longer than 2",
        "jsonb | [NaN] | not a JSON number",
        "date | '2023-02-29' | not a valid date",
        "timestamptz | 170000000 | no known unit",
        "timestamptz | 19783 | no known unit",
        "timestamptz | '3/1/2024 10:00:00 AM' | ambiguous",
        "timestamptz | 'Fri Mar 01 10:00:00 CST 2024' | not a valid timestamp",
        "timestamptz | [2024, 13, 1] | an array is not",
        "date | 1709287200 | time of day",
        "timestamptz | '0001-01-01T00:00:00+01:00' | out of range",
        "bigint | 1, 'v': 2 | appears twice"
      })
  void valueThatDoesNotFitIsRefusedByName(String type, String value, String reason) {
    assertThat(holding(type).refusal("{'v': " + value + "}")).contains("field 'v'", reason);
  }

  @Test
  void fieldsComeInAnyOrderAndCaseAndMayBeMissing() {
    TestSource source =
        json(
            new Column("id", SqlType.INT64),
            new Column("Title", SqlType.STRING),
            new Column("n", SqlType.INT64));
    assertThat(source.read("{'other': {'n': 1}, 'TITLE': 'x', 'id': 2}"))
        .containsExactly(2L, "x", null);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'2024-03-01T11:00:00+01:00[Europe/Paris]'",
        "'2024-03-01T11:00+01:00[Europe/Paris]'",
        "'2024-03-01T10:00:00Z[UTC]'",
        "'2024-03-01T10:00:00.000+0000'",
        "'Fri Mar 01 11:00:00 CET 2024'",
        "'Fri Mar 01 02:00:00 PST 2024'",
        "'Mar 1, 2024, 10:00:00\u202fAM'",
        "'2024-03-01 10:00:00.0'",
        "[2024, 3, 1, 10, 0]",
        "{'epochSecond': 1709287200, 'nano': 0}",
        "'2024-03-01 11:00:00 +0100 CET m=+0.000012346'",
        "'2024-03-01 10:00:00 +0000 UTC'",
        "'2024-03-01 07:00:00 -0300 -03'",
        "'Fri Mar  1 10:00:00 UTC 2024'",
        "'Fri Mar 01 11:00:00 +0100 2024'",
        "'Fri Mar  1 10:00:00 2024'",
        "'2024-03-01 10:00:00,000'",
        "'2024-03-01T10:00:00+00:00Z'",
        "'2024-03-01T11:00:00.0000000+01:00'",
        "'/Date(1709287200000+0100)/'",
        "'2024-03-01 10:00:00Z'",
        "'Fri Mar 01 2024 11:00:00 GMT+0100 (Central European Standard Time)'",
        "'Fri, 01 Mar 2024 10:00:00 GMT'",
        "'20240301T100000Z'",
        "20240301100000",
        "1709287200",
        "1709287200.0000001",
        "1.7092872E9",
        "'1709287200000'",
        "1709287200000000",
        "1709287200000000999"
      })
  void timesAreReadAsEachLanguageWritesThem(String time) {
    assertThat(holding("timestamptz").read("{'v': " + time + "}"))
        .containsExactly(Instant.parse("2024-03-01T10:00:00Z"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"bigint", "float8", "numeric(4,2)", "boolean", "date", "timestamptz", "int[]"})
  void emptyTextIsNullOutsideText(String type) {
    assertThat(holding(type).read("{'v': ''}")).containsOnlyNulls();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "'userId': 1 | 1",
        "'User-ID': 1 | 1",
        "'_user_id': 1 | ",
        "'userId': 2, 'user_id': 1 | 1",
        "'user_id': 1, 'userId': 2 | 1",
        "'userId': {'a': [{'b': 'x'}]}, 'USER_ID': 1 | 1",
        "'userId': 2, 'UserId': 3, 'user_id': 1 | 1"
      })
  void theMostAlikeNameFillsAColumn(String fields, Long expected) {
    EventDecoder decoder =
        json(new Column("user_id", SqlType.INT64), new Column("n", SqlType.INT64)).decoder();
    byte[] event = ("{" + fields + ", 'n': 7}").replace('\'', '"').getBytes(UTF_8);
    for (int turn = 0; turn < 2; turn++) {
      assertThat(TestRecords.add(decoder, event)).isNull();
    }
    assertThat(decoder.take().rows()).containsExactly(asList(expected, 7L), asList(expected, 7L));
  }

  @Test
  void bytesThatSayNothingDoNotCostTheEvent() {
    TestSource source = holding("text").on(Dialect.POSTGRES);
    assertThat(source.read("\uFEFF{'v': 'a\\u0000\tb'}\0")).containsExactly("a\uFFFD\tb");
    assertThat(source.read("{\"v\": \"a\u00f0\u009f\"}".getBytes(ISO_8859_1)))
        .containsExactly("a\uFFFD");
  }

  @Test
  void jsonIsHeldAsPostgresPrintsIt() {
    // What PostgreSQL 15 prints for the same text cast to jsonb.
    assertThat(
            holding("jsonb")
                .on(Dialect.POSTGRES)
                .read("{'v': {'bb':1.0E7,'c':[1.50,-0,1e-3,{}],'a':1,'a':'x\\u001f'}}"))
        .containsExactly("{\"a\": \"x\\u001f\", \"c\": [1.50, 0, 0.001, {}], \"bb\": 10000000}");
  }

  @Test
  void columnsThatNoEventFillsAreTold() {
    EventDecoder decoder =
        json(new Column("id", SqlType.INT64), new Column("amuont", SqlType.INT64)).decoder();
    TestRecords.add(decoder, "{\"id\": null, \"amount\": 2}".getBytes(UTF_8));
    TestRecords.add(decoder, "{\"ping\": 1}".getBytes(UTF_8));
    assertThat(decoder.coverage())
        .isEqualTo(new Coverage(2, 1, List.of("amuont"), List.of("amount", "ping")));
  }

  @Test
  void nestedValuesAreTyped() {
    SqlType item =
        SqlType.struct(List.of(new Column("n", SqlType.INT64), new Column("s", SqlType.STRING)));
    TestSource source =
        json(
            new Column("a", SqlType.array(item)),
            new Column("m", SqlType.map(SqlType.STRING, SqlType.FLOAT64)));
    assertThat(source.read("{'a': [{'n': 1}, null], 'm': {'k': 2}}"))
        .containsExactly(asList(asList(1L, null), null), Map.of("k", 2.0));
    assertThat(source.refusal("{'a': [{'n': 'x'}]}")).contains("field 'a.n'");
  }

  @Test
  void whatIsNoSingleObjectIsRefused() {
    TestSource source = holding("text");
    assertThat(source.refusal("")).contains("not a JSON object");
    assertThat(source.refusal("[1, 2]")).contains("not a JSON object");
    assertThat(source.refusal("{'v': 'x")).contains("cut short");
    assertThat(source.refusal("{} x")).contains("more follows");
    assertThat(source.refusal("{v: 1}")).contains("not valid JSON");
    assertThat(source.refusal("{'x': " + "[".repeat(100_000))).contains("100 deep");
    assertThat(source.refusal("{\"v\": \"é\"}".getBytes(ISO_8859_1))).contains("not UTF-8");
  }

  @Test
  void anEventIsJudgedTheSameWhateverCameBefore() {
    String padding = " ".repeat(20_000);
    List<String> good = List.of("{'v': #}", " {'w': [{}], 'V': #}\r\n", "{'v': #}" + padding);
    List<String> bad =
        List.of(
            "",
            "{'v': #",
            "{'v': #} 1",
            "{'v': #}" + padding + "{",
            "{'w': 'x",
            "{'v': #,,}",
            "{'v': []}",
            "#");
    TestSource source = holding("bigint");
    EventDecoder decoder = source.decoder();
    Random random = new Random(5);
    List<List<Long>> expected = new ArrayList<>();
    for (long number = 0; number < 2000; number++) {
      List<String> kind = random.nextInt(3) == 0 ? bad : good;
      String event = kind.get(random.nextInt(kind.size())).replace("#", Long.toString(number));
      byte[] bytes = event.replace('\'', '"').getBytes(UTF_8);

      String reason = TestRecords.add(decoder, bytes);

      assertThat(reason).as(event).isEqualTo(kind.equals(good) ? null : source.refusal(bytes));
      if (kind.equals(good)) {
        expected.add(List.of(number));
      }
    }
    assertThat(decoder.take().rows()).isEqualTo(expected);
  }

  @Test
  void prefixOfTheJsonSchemaSerializerIsPassedOver() {
    assertThat(holding("bigint").read(TestRegistry.frame(3, "{\"v\": 7}".getBytes(UTF_8))))
        .containsExactly(7L);
  }

  @Test
  void isoMomentsAgreeWithTheJdk() {
    Random random = new Random(20_240_301);
    EventDecoder decoder = holding("timestamptz").decoder();
    for (int i = 0; i < 5000; i++) {
      Instant moment =
          Instant.ofEpochSecond(
              random.nextLong(-62_000_000_000L, 253_000_000_000L),
              random.nextInt(3) == 0 ? 0 : random.nextInt(1_000_000_000));
      OffsetDateTime local =
          moment.atOffset(ZoneOffset.ofTotalSeconds(random.nextInt(-72, 73) * 900));
      byte[] event =
          ("{\"v\":\"" + DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(local) + "\"}")
              .getBytes(UTF_8);
      assertThat(TestRecords.add(decoder, event)).isNull();
      assertThat(decoder.take().row(0))
          .as("%s", local)
          .containsExactly(moment.truncatedTo(ChronoUnit.MICROS));
    }
  }
}
