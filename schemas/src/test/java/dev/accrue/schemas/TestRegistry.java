package dev.accrue.schemas;

import dev.accrue.compiler.Containers;
import dev.accrue.schemas.registry.EmbeddedRegistry;
import dev.accrue.schemas.registry.SchemaRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;

/** One registry for all the tests in a JVM, and events written by Avro's own writer. */
public final class TestRegistry {
  private static TestRegistry shared;

  private final String url =
      Boolean.getBoolean(Containers.PROPERTY)
          ? ConfluentContainers.shared().registryUrl()
          : startEmbedded();
  private final SchemaRegistry client = SchemaRegistry.at(url);
  private final Map<List<String>, Integer> ids = new ConcurrentHashMap<>();

  private TestRegistry() {}

  private static String startEmbedded() {
    EmbeddedRegistry server = EmbeddedRegistry.start(TestDirectories.create("accrue-registry"));
    TestDirectories.closeAtExit(server);
    return server.url();
  }

  public static synchronized TestRegistry shared() {
    if (shared == null) {
      shared = new TestRegistry();
    }
    return shared;
  }

  public String url() {
    return url;
  }

  public SchemaRegistry client() {
    return client;
  }

  /** Registers the schema for the topic, and frames a record with these values of its fields. */
  public byte[] event(String topic, Schema schema, Object... values) {
    int id =
        ids.computeIfAbsent(
            List.of(topic, schema.toString()), key -> client.register(topic + "-value", schema));
    return frame(id, body(schema, record(schema, values)));
  }

  public static GenericData.Record record(Schema schema, Object... values) {
    GenericData.Record record = new GenericData.Record(schema);
    for (int field = 0; field < values.length; field++) {
      record.put(field, values[field]);
    }
    return record;
  }

  public static byte[] body(Schema schema, Object datum) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(schema)
          .write(datum, EncoderFactory.get().directBinaryEncoder(bytes, null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  public static byte[] frame(int id, byte[] body) {
    return ByteBuffer.allocate(5 + body.length).put((byte) 0).putInt(id).put(body).array();
  }
}
