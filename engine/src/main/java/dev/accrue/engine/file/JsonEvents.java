package dev.accrue.engine.file;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.type.Column;
import dev.accrue.schemas.EventEncoder;
import dev.accrue.schemas.json.JsonRows;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.RowBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A file of JSON objects. For a JSON topic they go as they are, unknown fields and all. */
final class JsonEvents implements EventFile {
  private static final int MAX_WARNINGS = 10;

  private final String name;
  private final EventEncoder encoder;
  private final Consumer<Diagnostic> warnings;
  private final InputStream in;
  private final JsonObjects objects;
  private final JsonRows json;
  private final RowBuffer row;
  private final Set<String> unknownFields = new HashSet<>();
  private boolean sawColumn;

  JsonEvents(Path path, String name, EventEncoder encoder, Consumer<Diagnostic> warnings)
      throws IOException {
    this.name = name;
    this.encoder = encoder;
    this.warnings = warnings;
    List<Column> columns = encoder.columns();
    row = new RowBuffer(columns, List.of(), encoder.limits());
    json = encoder.jsonReader(this::warnOfUnknown);
    in = Files.newInputStream(path);
    objects = new JsonObjects(in);
  }

  @Override
  public byte @Nullable [] next() throws IOException {
    try {
      byte[] object = objects.next();
      if (object == null) {
        requireSomeColumn();
        return null;
      }
      encoder.limits().checkEventSize(object.length);
      if (!json.read(object, 0, object.length, row.vectors())) {
        throw new InvalidValue("the envelope's payload is null");
      }
      sawColumn = sawColumn || json.lastHadAny();
      byte[] body =
          encoder.writesJson()
              ? encoder.checkRead(object)
              : encoder.encode(Arrays.asList(row.vectors()), 0, json::lastHad);
      row.commit();
      return body;
    } catch (InvalidValue e) {
      throw new AccrueException(ErrorCode.INPUT_FILE, location(), e.reason());
    }
  }

  /** Every value would be NULL, so this is the wrong file or the wrong source. */
  private void requireSomeColumn() {
    if (!sawColumn && !unknownFields.isEmpty()) {
      throw new AccrueException(
          ErrorCode.INPUT_FILE, Location.of(name), "no object has any of the source's columns");
    }
  }

  private void warnOfUnknown(String field) {
    if (unknownFields.size() < MAX_WARNINGS && unknownFields.add(field)) {
      List<String> names = encoder.columns().stream().map(Column::name).toList();
      warnings.accept(
          new Diagnostic(
              "the source has no column '" + field + "', so no model sees it",
              location(),
              Suggestions.didYouMean(field, names)));
    }
  }

  private Location location() {
    return Location.of(name, objects.line());
  }

  @Override
  public long position() {
    return objects.position();
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
