package dev.accrue.engine.file;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.schemas.EventEncoder;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A CSV, JSON Lines or Avro container file, read as a source's events. */
public interface EventFile extends Closeable {
  /** The next event's body, or null at the end. A bad row is an error that names its place. */
  byte @Nullable [] next() throws IOException;

  /** About how many of the file's bytes have been read. */
  long position() throws IOException;

  /** Opens a file, which messages call {@code name}, in the format that its content shows. */
  static EventFile open(Path path, String name, EventEncoder encoder, Consumer<Diagnostic> warnings)
      throws IOException {
    String start = start(path, name);
    String lowerCase = path.toString().toLowerCase(Locale.ROOT);
    if (start.startsWith(AvroEvents.MAGIC)) {
      return new AvroEvents(path, name, encoder);
    }
    if (start.startsWith("\u001f\u008b")
        || start.startsWith("PK\3\4")
        || start.startsWith("PAR1")) {
      throw new AccrueException(
              ErrorCode.INPUT_FILE,
              Location.of(name),
              "the file is an archive, a workbook or Parquet")
          .withHelp("unpack it, or save it as CSV, JSON Lines or Avro");
    }
    if (lowerCase.endsWith(".avro")) {
      throw new AccrueException(
          ErrorCode.INPUT_FILE, Location.of(name), "the file is not an Avro container file");
    }
    boolean json =
        lowerCase.matches("(?s).*\\.(jsonl?|ndjson)")
            || (!lowerCase.matches("(?s).*\\.[ct]sv") && start.matches("(?s)\\W*[\\[{].*"));
    return json
        ? new JsonEvents(path, name, encoder, warnings)
        : new CsvEvents(path, name, encoder, warnings);
  }

  /** The schema in a file's header, if it is an Avro container file. */
  static Optional<Schema> avroSchema(Path path, String name) throws IOException {
    return start(path, name).startsWith(AvroEvents.MAGIC)
        ? Optional.of(AvroEvents.schemaOf(path, name))
        : Optional.empty();
  }

  private static String start(Path path, String name) throws IOException {
    TabularFile.requireFile(path, name);
    try (InputStream in = Files.newInputStream(path)) {
      return new String(in.readNBytes(16), StandardCharsets.ISO_8859_1);
    }
  }
}
