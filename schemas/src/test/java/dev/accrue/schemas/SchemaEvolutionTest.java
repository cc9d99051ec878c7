package dev.accrue.schemas;

import static dev.accrue.schemas.TestSource.avro;
import static dev.accrue.schemas.TestSource.event;
import static dev.accrue.schemas.TestSource.holding;
import static dev.accrue.schemas.TestSource.logical;
import static dev.accrue.schemas.TestSource.schema;
import static dev.accrue.schemas.TestSource.written;
import static dev.accrue.schemas.TestSource.writtenRecord;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.junit.jupiter.api.Test;

/** Events come from Avro's own writer, with another schema than the source's. */
class SchemaEvolutionTest {
  private static final String ID = "{'name':'id','type':'long'}";
  private static final String OPENED = "{'type':'record','name':'Opened','fields':[" + ID + "]}";
  private static final String CLOSED = "{'type':'record','name':'Closed','fields':[" + ID + "]}";

  @Test
  void fieldsThatTheWriterAddedOrMovedDoNotDisturb() {
    Schema writer =
        event(
            "{'name':'tags','type':{'type':'map','values':{'type':'array','items':'string'}}},"
                + "{'name':'b','type':'string'},"
                + ID);
    assertThat(
            avro(event(ID + ",{'name':'b','type':'string'}"))
                .read(writtenRecord(writer, Map.of("k", List.of("x", "y")), "text", 7L)))
        .containsExactly(7L, "text");
  }

  @Test
  void fieldThatTheWriterLacksTakesItsDefaultOrNull() {
    Schema reader =
        event(
            ID
                + ",{'name':'at','default':1000,'type':"
                + logical("long", "timestamp-millis")
                + "},{'name':'note','type':['null','string']}");
    assertThat(avro(reader).read(writtenRecord(event(ID), 7L)))
        .containsExactly(7L, Instant.ofEpochSecond(1), null);
  }

  @Test
  void missingFieldWithoutUsableDefaultIsRefusedByName() {
    byte[] event = writtenRecord(event(ID), 7L);
    assertThat(avro(event(ID + ",{'name':'price','type':'long'}")).refusal(event))
        .contains("field 'price'", "no default");
    assertThat(avro(event(ID + ",{'name':'price','type':'long','default':'x'}")).refusal(event))
        .contains("field 'price'", "default doesn't fit");
  }

  @Test
  void aliasesWorkFromEitherSide() {
    Schema renamed = event("{'name':'key','type':'long','aliases':['id'],'default':0}");
    assertThat(avro(renamed).read(writtenRecord(event(ID), 7L))).containsExactly(7L);
    assertThat(avro(event(ID)).read(writtenRecord(renamed, 8L))).containsExactly(8L);
  }

  @Test
  void numbersWidenAndNarrowOnlyWithoutLoss() {
    assertThat(read("'int'", 7, "'long'")).isEqualTo(7L);
    assertThat(read("'long'", 7L, "'double'")).isEqualTo(7.0);
    assertThat(read("'float'", 0.1f, "'double'")).isEqualTo((double) 0.1f);
    assertThat(read("'long'", 7L, "'int'")).isEqualTo(7L);
    assertThat(refusal("'long'", 1L << 40, "'int'")).contains("out of range for int32");
    assertThat(refusal("'double'", 1.5, "'long'")).contains("field 'v': written as double");
    assertThat(refusal("'string'", "7", "'long'")).contains("written as string");
  }

  @Test
  void timesAreConvertedFromTheWritersUnit() {
    String micros = logical("long", "timestamp-micros");
    assertThat(read(logical("long", "timestamp-millis"), 5000L, micros))
        .isEqualTo(Instant.ofEpochSecond(5));
    assertThat(refusal("'long'", 5000L, micros)).contains("written as long");
    assertThat(refusal(micros, 5000L, "'long'")).contains("written as timestamp-micros");
    assertThat(refusal(logical("long", "local-timestamp-micros"), 5L, micros))
        .contains("local-timestamp-micros");
    assertThat(refusal(logical("int", "date"), 5, micros)).contains("written as date");
  }

  @Test
  void decimalsAreConvertedFromTheWritersScale() {
    ByteBuffer unscaled = ByteBuffer.wrap(new byte[] {125});
    assertThat(read(decimal(2), unscaled, decimal(4))).isEqualTo(new BigDecimal("1.2500"));
    assertThat(refusal(decimal(2), unscaled, decimal(1))).contains("1.25 has more decimal places");
    assertThat(refusal("'bytes'", unscaled, decimal(2))).contains("written as bytes");
  }

  @Test
  void newEnumSymbolIsTheReadersDefaultOrItself() {
    String writer = "{'type':'enum','name':'E','symbols':['NEW','A']}";
    Object symbol = new GenericData.EnumSymbol(schema(writer), "NEW");
    String reader = "{'type':'enum','name':'E','symbols':['A','OTHER']";
    assertThat(read(writer, symbol, reader + ",'default':'OTHER'}")).isEqualTo("OTHER");
    assertThat(read(writer, symbol, reader + "}")).isEqualTo("NEW");
  }

  @Test
  void branchThatDoesNotFitSpoilsOnlyItsOwnEvents() {
    assertThat(read("['null','long','string']", 7L, "'long'")).isEqualTo(7L);
    assertThat(read("['null','long','string']", null, "'long'")).isNull();
    assertThat(refusal("['null','long','string']", "x", "'long'")).contains("written as string");
  }

  @Test
  void nestedRecordsEvolveToo() {
    String writer = "{'type':'record','name':'In','fields':[{'name':'old','type':'int'}]}";
    String reader =
        "{'type':'record','name':'In','fields':[{'name':'tag','type':'string','default':'-'},"
            + "{'name':'new','type':'long','aliases':['old']}]}";
    Object inner = TestRegistry.record(schema(writer), 4);
    assertThat(read(writer, inner, "['null'," + reader + "]")).isEqualTo(List.of("-", 4L));
    assertThat(refusal(writer, inner, reader.replace("'long'", "'string'")))
        .contains("field 'v.new'");
  }

  @Test
  void anotherRecordTypeWithTheSameFieldsIsRefusedByName() {
    assertThat(avro(schema(OPENED)).refusal(writtenRecord(schema(CLOSED), 7L)))
        .contains("record Closed", "record Opened");
    Schema moved = schema(OPENED.replace("'name':'Opened'", "'name':'v2.Opened'"));
    assertThat(avro(schema(OPENED)).read(writtenRecord(moved, 7L))).containsExactly(7L);
  }

  @Test
  void unionOfRecordTypesGivesEachItsColumn() {
    Schema both = schema("[" + OPENED + "," + CLOSED + "]");
    Object closed = TestRegistry.record(schema(CLOSED), 7L);
    assertThat(avro(both).read(written(both, closed))).containsExactly(null, List.of(7L));
    assertThat(avro(both).read(written(schema(CLOSED), closed))).containsExactly(null, List.of(7L));
    assertThat(avro(schema(CLOSED)).read(written(both, closed))).containsExactly(7L);
    assertThat(avro(both).refusal(writtenRecord(event(ID), 7L))).contains("record Event");
  }

  @Test
  void onlyOptionalFieldsAndDescriptionsLeaveOldEventsAsTheyWereRead() {
    assertThat(readsAlike(ID + ",{'name':'n','type':'int','default':5}")).isTrue();
    assertThat(readsAlike("{'name':'id','type':'long','doc':'The key.'}")).isTrue();
    assertThat(readsAlike(ID + ",{'name':'n','type':'int'}")).isFalse();
    assertThat(readsAlike("{'name':'id','type':'long','aliases':['key']}")).isFalse();
    assertThat(readsAlike("{'name':'id','type':'long','default':0}")).isFalse();
  }

  private static boolean readsAlike(String newFields) {
    return SourceSchemas.onlyAddsOptionalFields(
        avro(event(ID)).source(), avro(event(newFields)).source());
  }

  private static String decimal(int scale) {
    return "{'type':'bytes','logicalType':'decimal','precision':8,'scale':" + scale + "}";
  }

  private static Object read(String writer, Object datum, String reader) {
    return avro(holding(reader)).read(writtenRecord(holding(writer), datum)).get(0);
  }

  private static String refusal(String writer, Object datum, String reader) {
    return avro(holding(reader)).refusal(writtenRecord(holding(writer), datum));
  }
}
