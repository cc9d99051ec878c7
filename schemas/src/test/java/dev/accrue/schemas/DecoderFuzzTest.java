package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.RandomData;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random schemas and data, whole and damaged, judged by Avro's and Jackson's own readers. For a
 * longer run, set {@code -Dfuzz.seeds}.
 */
class DecoderFuzzTest {
  private static final List<String> PRIMITIVES =
      List.of("boolean", "int", "long", "float", "double", "string", "bytes");

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("fuzz.seeds", 25));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void avroIsReadAsAvroReadsItOrRefused(long seed) throws IOException {
    Random random = new Random(seed);
    Schema schema = TestSource.schema(record(random, "R", 0));
    int id = TestSource.register(schema);
    TestSource source = TestSource.avro(schema);
    EventDecoder decoder = source.decoder();
    EventDecoder counter =
        EventDecoders.create(source.source(), List.of(), source.registry(), source.target());
    EventEncoder encoder = source.encoder();
    for (Object datum : new RandomData(schema, 10, seed)) {
      byte[] whole = TestRegistry.body(schema, datum);
      for (int turn = 0; turn < 40; turn++) {
        byte[] body = turn == 0 ? whole : damage(whole, random);
        byte[] event = TestRegistry.frame(id, body);
        String refusal = TestRecords.add(decoder, event);
        assertThat(TestRecords.add(counter, event)).isEqualTo(refusal);
        assertThat(turn == 0 ? refusal : null).isNull();
        Batch batch = decoder.take();
        assertThat(batch.size()).isEqualTo(refusal == null ? 1 : 0);
        if (refusal == null) {
          assertThat(plain(batch.row(0))).isEqualTo(plain(readByAvro(schema, body)));
          byte[] again = encoder.encode(batch.vectors(), 0, column -> true);
          assertThat(plain(readByAvro(schema, again))).isEqualTo(plain(batch.row(0)));
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void damagedJsonIsRefusedUnlessItIsStillJson(long seed) throws IOException {
    Random random = new Random(seed);
    Schema schema = TestSource.schema(record(random, "R", 0));
    TestSource avro = TestSource.avro(schema);
    TestSource source =
        TestSource.json(avro.source().columns().toArray(Column[]::new)).on(Dialect.POSTGRES);
    EventDecoder decoder = source.decoder();
    ObjectMapper strict =
        JsonMapper.builder().enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS).build();
    for (Object datum : new RandomData(schema, 5, seed)) {
      List<Object> row = avro.read(TestSource.written(schema, datum));
      Batch batch = Batch.ofRows(source.source().columns(), List.of(row));
      byte[] whole = source.encoder().encode(batch.vectors(), 0, column -> true);
      assertThat(plain(source.read(whole))).isEqualTo(plain(datum));
      for (int turn = 0; turn < 80; turn++) {
        byte[] event = damage(whole, random);
        boolean valid = TestRecords.add(decoder, event) == null;
        int rows = decoder.take().size();
        if (valid && event[0] != 0) {
          String text = new String(event, UTF_8).replaceFirst("\0+$", "");
          assertThat(strict.readerFor(JsonNode.class).<JsonNode>readValues(text).readAll())
              .hasSize(rows)
              .allMatch(JsonNode::isObject);
        }
      }
    }
  }

  private static String record(Random random, String name, int depth) {
    List<String> fields = new ArrayList<>();
    for (int i = random.nextInt(5); i >= 0; i--) {
      fields.add("{'name':'f" + i + "','type':" + type(random, name + i, depth + 1) + "}");
    }
    return "{'type':'record','name':'" + name + "','fields':" + fields + "}";
  }

  private static String type(Random random, String name, int depth) {
    String type =
        switch (random.nextInt(depth < 4 ? 0 : 3, 12)) {
          case 0 -> record(random, name, depth);
          case 1 -> "{'type':'array','items':" + type(random, name, depth + 1) + "}";
          case 2 -> "{'type':'map','values':" + type(random, name, depth + 1) + "}";
          case 3 -> "{'type':'enum','name':'" + name + "','symbols':['A','B','C']}";
          case 4 -> "{'type':'fixed','name':'" + name + "','size':3}";
          default -> "'" + PRIMITIVES.get(random.nextInt(PRIMITIVES.size())) + "'";
        };
    return random.nextInt(4) > 0
        ? type
        : random.nextBoolean() ? "['null'," + type + "]" : "[" + type + ",'null']";
  }

  static byte[] damage(byte[] whole, Random random) {
    int length = random.nextInt(4) == 0 ? random.nextInt(whole.length + 3) : whole.length;
    byte[] bytes = Arrays.copyOf(whole, length);
    for (int changes = random.nextInt(3); changes > 0 && length > 0; changes--) {
      int at = random.nextInt(length);
      switch (random.nextInt(3)) {
        case 0 -> bytes[at] = (byte) random.nextInt();
        case 1 -> bytes[at] = bytes[random.nextInt(length)];
        default -> Arrays.fill(bytes, at, Math.min(length, at + random.nextInt(10)), (byte) 0xfe);
      }
    }
    return bytes;
  }

  private static Object readByAvro(Schema schema, byte[] body) throws IOException {
    return new GenericDatumReader<>(schema)
        .read(null, DecoderFactory.get().binaryDecoder(body, null));
  }

  /** A value of either side in a form that equals can compare. */
  private static Object plain(Object value) {
    if (value instanceof GenericRecord record) {
      return record.getSchema().getFields().stream().map(f -> plain(record.get(f.pos()))).toList();
    } else if (value instanceof List<?> list) {
      return list.stream().map(DecoderFuzzTest::plain).toList();
    } else if (value instanceof Map<?, ?> map) {
      Map<String, Object> entries = new HashMap<>();
      map.forEach((key, item) -> entries.put(key.toString(), plain(item)));
      return entries;
    } else if (value instanceof ByteBuffer buffer) {
      return HexFormat.of().formatHex(Utils.toArray(buffer));
    } else if (value instanceof GenericFixed fixed) {
      return plain(fixed.bytes());
    } else if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof Float single) {
      return Double.toString(single.doubleValue());
    }
    return value == null ? null : value.toString();
  }
}
