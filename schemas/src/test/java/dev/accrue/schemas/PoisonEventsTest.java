package dev.accrue.schemas;

import static dev.accrue.schemas.TestSource.avro;
import static dev.accrue.schemas.TestSource.event;
import static dev.accrue.schemas.TestSource.holding;
import static dev.accrue.schemas.TestSource.writtenRecord;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.schemas.registry.SchemaRegistry;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PoisonEventsTest {
  private static final Schema TEXT = holding("'string'");

  @ParameterizedTest
  @CsvSource({
    "'', cut short",
    "000000, cut short",
    "7f000000010261, byte 0x7f",
    "7b7d, format: json",
    "00ffffffff0261, can't be a schema id",
    "010000000100000000000000000000000000000261, byte 0x01"
  })
  void badFramingIsRefused(String hex, String reason) {
    assertThat(avro(TEXT).refusal(HexFormat.of().parseHex(hex))).contains(reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'string' | feffffffffffffff7f | a length of",
        "'string' | 01 | a length of -1",
        "'string' | 04c080 | not valid UTF-8",
        "'string' | 026100 | 1 bytes follow",
        "'long' | 80 | cut short",
        "'long' | ffffffffffffffffff7f | more than 64 bits",
        "'int' | 8080808010 | out of range",
        "'boolean' | 02 | not a boolean",
        "['null','long'] | 04 | branch or symbol 2",
        "{'type':'array','items':'null'} | feffffff0f00 | more nested values",
        "{'type':'array','items':'long'} | ffffffffffffffffff0100 | more nested values",
        "{'type':'map','values':'long'} | c801 | cut short"
      })
  void badBodyIsRefused(String type, String hex, String reason) {
    int id = TestSource.register(holding(type));
    assertThat(avro(holding(type)).refusal(TestRegistry.frame(id, HexFormat.of().parseHex(hex))))
        .contains(reason, "schema " + id);
  }

  @Test
  void deepNestingInAFieldThatNobodyReadsIsRefused() {
    Schema writer = event("{'name':'next','type':['null','Event']},{'name':'v','type':'string'}");
    byte[] body = HexFormat.of().parseHex("02".repeat(1_000_000));
    assertThat(avro(TEXT).refusal(TestRegistry.frame(TestSource.register(writer), body)))
        .contains("100 deep");
  }

  @Test
  void schemaThatSpellsOutToBillionsOfEmptyRecordsIsRefused() {
    String type = "{'type':'record','name':'R0','fields':[]}";
    for (int n = 1; n < 40; n++) {
      type =
          "{'type':'record','name':'R"
              + n
              + "','fields':[{'name':'a','type':"
              + type
              + "},{'name':'b','type':'R"
              + (n - 1)
              + "'}]}";
    }
    Schema writer = event("{'name':'tree','type':" + type + "},{'name':'v','type':'string'}");
    assertThat(avro(TEXT).refusal(TestRegistry.frame(TestSource.register(writer), new byte[1])))
        .contains("more nested values");
    assertThatThrownBy(() -> avro(writer)).hasMessageContaining("more than 10000 fields");
  }

  @Test
  void eventOverTheLimitIsRefused() {
    assertThat(avro(TEXT).refusal(writtenRecord(TEXT, "x".repeat(4 << 20))))
        .contains("the limit is 4194304");
  }

  @Test
  void refusedEventLeavesNoPartOfItsRow() {
    Schema pair = event("{'name':'a','type':'long'},{'name':'b','type':'string'}");
    byte[] first = writtenRecord(pair, 1L, "one");
    byte[] second = writtenRecord(pair, 2L, "two");
    EventDecoder decoder = avro(pair).decoder();
    assertThat(TestRecords.add(decoder, Arrays.copyOf(first, first.length - 1)))
        .contains("field 'b'");
    assertThat(TestRecords.add(decoder, second)).isNull();
    assertThat(decoder.take().rows()).containsExactly(List.of(2L, "two"));
  }

  @Test
  void unknownSchemaIdStopsUnlessToldOtherwise() {
    byte[] event = TestRegistry.frame(987_654, new byte[1]);
    assertThatThrownBy(() -> avro(TEXT).refusal(event))
        .isInstanceOf(AccrueException.class)
        .isNotInstanceOf(OutageException.class)
        .hasMessageContaining("schema 987654");
    SchemaRegistry lenient =
        new SchemaRegistry(
            Map.of("url", TestRegistry.shared().url(), "on_unknown_id", "dead_letter"));
    assertThat(avro(TEXT).with(lenient).refusal(event)).contains("doesn't know schema 987654");
  }
}
