package dev.accrue.engine.file;

import static dev.accrue.schemas.TestSource.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.schemas.TestSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventFileTest {
  private static final Schema ORDER =
      event(
          "{'name':'order_id','type':'long'},{'name':'at','type':"
              + TestSource.logical("long", "timestamp-millis")
              + "},{'name':'note','type':['string','null'],'default':'none'}");
  private static final List<String> ORDERS =
      List.of(
          "{\"order_id\": 1, \"at\": 1709287200000, \"note\": \"none\"}",
          "{\"order_id\": 2, \"at\": 1709287200500, \"note\": \"none\"}");

  @TempDir Path directory;
  private final List<Diagnostic> warnings = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "order_id,at\n1,2024-03-01 10:00:00\n2,2024-03-01T11:00:00.5+01:00\n",
        "At;Order ID;note\n1709287200000;1;none\n1709287200500;2;none\n",
        "{'order_id':1,'at':'2024-03-01T10:00:00Z'}\n\n{'order_id':2,'at':1709287200500}",
        "\uFEFF[\n {'order_id': 1, 'x': '}\\'',\n  'at': 1709287200000},\n {'ORDER_ID': '2', 'at': 1709287200500}\n]\n"
      })
  void textFilesGiveEventsThatAvroReads(String text) throws IOException {
    assertThat(orders(write(text))).isEqualTo(ORDERS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "order_id,at/1,2024-03-01/,2024-03-01 | orders:3: field 'order_id': it has no value",
        "order_id,at/1,2024-03-01 10:00:00.0001 | orders:2: field 'at': 2024-03-01T10:00:00.000100Z has more digits",
        "order_id,at/1,1709287200 | orders:2: field 'at': 1709287200 doesn't look like the milliseconds",
        "order_id/1 | orders:1: the header has no column 'at'",
        "order_id,at,nite/1,2024-03-01,x | the header has no column 'note'",
        "1,2024-03-01 | names none of the source's columns",
        "{'order_id':1,'at':'2024-03-01'}//{'order_id':1,'at':/{'order_id':1} | orders:3: ",
        "{'order_id':1,'at':'2024-03-01'}/oops | orders:2: this is not a JSON object",
        "[{'order_id':1,'at':'2024-03-01'}, | ends inside its array"
      })
  void badRowIsNamed(String text, String message) {
    assertThatThrownBy(() -> orders(write(text.replace('/', '\n')))).hasMessageContaining(message);
  }

  @Test
  void columnsThatOnlyOneSideHasGetAWarning() throws IOException {
    orders(write("order_id,at,colour\n1,2024-03-01,red\n"));
    assertThat(warnings.toString()).contains("no column 'note', so it is its default", "colour");
  }

  @Test
  void jsonGoesToAJsonTopicAsItIs() throws IOException {
    TestSource source = TestSource.json(new Column("n", SqlType.INT64));
    assertThat(bodies(source, write("{'n': 1, 'more': 1.10}\r\n")))
        .containsExactly("{\"n\": 1, \"more\": 1.10}".getBytes(UTF_8));
  }

  @Test
  void jsonForAnotherSourceIsRefused() {
    TestSource source = TestSource.json(new Column("n", SqlType.INT64));
    assertThatThrownBy(() -> bodies(source, write("{'payload': {'n': 1}}")))
        .hasMessageContaining("no object has any of the source's columns");
  }

  @Test
  void rowThatTheWarehouseCouldNotHoldIsABadRow() {
    TestSource source = TestSource.json(new Column("s", SqlType.STRING)).on(Dialect.REDSHIFT);
    assertThatThrownBy(() -> bodies(source, write("s\nfine\n" + "x".repeat(70_000) + "\n")))
        .hasMessageContaining("orders:3: field 's': redshift can't hold");
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "deflate", "snappy", "zstandard", "bzip2", "xz"})
  void containerFileIsReadInEveryCodec(String codec) throws IOException {
    Schema other =
        TestSource.schema(
            "{'type':'record','name':'Export','fields':[{'name':'order_id','type':'int'},{'name':'at','type':"
                + TestSource.logical("long", "timestamp-micros")
                + "}]}");
    Path converted =
        container(other, codec, new Object[][] {{1, 1709287200000000L}, {2, 1709287200500000L}});
    assertThat(orders(converted)).isEqualTo(ORDERS);
    Path same =
        container(
            ORDER,
            codec,
            new Object[][] {{1L, 1709287200000L, "none"}, {2L, 1709287200500L, "none"}});
    assertThat(orders(same)).isEqualTo(ORDERS);
  }

  @Test
  void containerFileThatIsCutShortIsRefused() throws IOException {
    Path file = container(ORDER, "null", new Object[][] {{1L, 0L, "a"}, {2L, 0L, "b"}});
    byte[] whole = Files.readAllBytes(file);
    for (int cut : new int[] {1, 17, 21, whole.length - 10}) {
      Files.write(file, Arrays.copyOf(whole, whole.length - cut));
      assertThatThrownBy(() -> orders(file)).hasMessageContaining("cut short");
    }
  }

  @Test
  void containerFileWithAnAbsurdBlockSizeIsRefused() throws IOException {
    Path file = container(ORDER, "null", new Object[][] {});
    byte[] header = Files.readAllBytes(file);
    byte[] marker = Arrays.copyOfRange(header, header.length - 16, header.length);
    Files.write(file, Bytes.concat(header, HexFormat.of().parseHex("02e0ffffff0f"), marker));
    assertThatThrownBy(() -> orders(file)).isInstanceOf(AccrueException.class);
  }

  private Path container(Schema schema, String codec, Object[][] records) throws IOException {
    Path file = directory.resolve("export.avro");
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
      writer.setCodec(CodecFactory.fromString(codec)).create(schema, file.toFile());
      for (Object[] values : records) {
        writer.append(TestRegistry.record(schema, values));
        writer.sync();
      }
    }
    return file;
  }

  private Path write(String text) throws IOException {
    return Files.writeString(directory.resolve("orders"), text.replace('\'', '"'));
  }

  private List<String> orders(Path file) throws IOException {
    List<String> records = new ArrayList<>();
    for (byte[] body : bodies(TestSource.avro(ORDER), file)) {
      records.add(
          new GenericDatumReader<>(ORDER)
              .read(null, DecoderFactory.get().binaryDecoder(body, null))
              .toString());
    }
    return records;
  }

  private List<byte[]> bodies(TestSource source, Path file) throws IOException {
    List<byte[]> bodies = new ArrayList<>();
    try (EventFile events = EventFile.open(file, "orders", source.encoder(), warnings::add)) {
      for (byte[] body; (body = events.next()) != null; ) {
        bodies.add(body);
      }
    }
    return bodies;
  }
}
