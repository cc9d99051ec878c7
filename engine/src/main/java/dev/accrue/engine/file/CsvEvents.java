package dev.accrue.engine.file;

import com.google.common.primitives.Longs;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.EventEncoder;
import dev.accrue.schemas.avro.AvroTypes;
import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Moments;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A CSV file whose header names a source's columns, in any order and spelling. */
final class CsvEvents implements EventFile {
  /**
   * Where a source's column comes from.
   *
   * @param cell the file's column, or -1
   * @param emptyIsText CSV has no other way to write "" for a field that can't be null
   */
  private record Origin(int cell, boolean emptyIsText, @Nullable EpochUnit unit) {}

  private final TabularFile file;
  private final EventEncoder encoder;
  private final List<Origin> origins = new ArrayList<>();
  private final List<Vector> row;

  CsvEvents(Path path, String name, EventEncoder encoder, Consumer<Diagnostic> warnings) {
    this.encoder = encoder;
    List<String> names = encoder.columns().stream().map(Column::name).toList();
    row = Batch.vectorsFor(encoder.columns(), 1);
    file = TabularFile.open(path, name, null, names);
    for (Column column : encoder.columns()) {
      Schema.Field field = AvroTypes.field(encoder.schema(), column.name());
      boolean required = field != null && !field.schema().isNullable();
      origins.add(
          new Origin(
              find(column.name(), names),
              required && column.type().kind() == SqlType.Kind.STRING,
              AvroTypes.epochUnit(field)));
    }
    try {
      checkHeader(names, warnings);
    } catch (AccrueException e) {
      file.close();
      throw e;
    }
  }

  private int find(String column, List<String> names) {
    List<String> header = file.header();
    int[] alike =
        IntStream.range(0, header.size())
            .filter(i -> !names.contains(header.get(i)))
            .filter(i -> TabularFile.key(header.get(i)).equals(TabularFile.key(column)))
            .toArray();
    return header.contains(column) ? header.indexOf(column) : alike.length == 1 ? alike[0] : -1;
  }

  private void checkHeader(List<String> names, Consumer<Diagnostic> warnings) {
    Location at = Location.of(file.location().file(), file.headerLine());
    List<String> extra = new ArrayList<>(file.header());
    origins.stream().filter(o -> o.cell >= 0).forEach(o -> extra.remove(file.header().get(o.cell)));
    if (extra.size() == file.header().size()) {
      throw new AccrueException(
              ErrorCode.INPUT_FILE, at, "the header names none of the source's columns")
          .withHelp("start the file with: " + String.join(",", names));
    }
    for (int column = 0; column < names.size(); column++) {
      if (origins.get(column).cell >= 0) {
        continue;
      }
      String missing = "the header has no column '" + names.get(column) + "'";
      Schema.Field field = AvroTypes.field(encoder.schema(), names.get(column));
      String misspelt = Suggestions.didYouMean(names.get(column), extra);
      if (misspelt != null
          || (field != null && !field.hasDefaultValue() && !field.schema().isNullable())) {
        throw new AccrueException(ErrorCode.INPUT_FILE, at, missing)
            .withHelp("it has " + String.join(", ", file.header()));
      }
      boolean defaulted = field != null && field.hasDefaultValue();
      warnings.accept(
          new Diagnostic(missing + ", so it is " + (defaulted ? "its default" : "NULL"), at, null));
    }
    if (!extra.isEmpty()) {
      warnings.accept(new Diagnostic("not in the source, and left out: " + extra, at, null));
    }
  }

  @Override
  public byte @Nullable [] next() {
    if (!file.next()) {
      return null;
    }
    try {
      for (int column = 0; column < origins.size(); column++) {
        row.get(column).truncate(0);
        add(origins.get(column), row.get(column));
      }
      return encoder.encode(row, 0, column -> origins.get(column).cell >= 0);
    } catch (InvalidValue e) {
      throw new AccrueException(ErrorCode.INPUT_FILE, file.location(), e.reason());
    }
  }

  private void add(Origin origin, Vector out) {
    String text = origin.cell < 0 ? null : file.text(origin.cell);
    if (text == null) {
      out.add(origin.cell >= 0 && origin.emptyIsText ? "" : null);
      return;
    }
    // Eight digits are a date.
    Long count = origin.unit == null || text.length() <= 8 ? null : Longs.tryParse(text);
    if (origin.unit == null || count == null) {
      file.addValue(origin.cell, out);
      return;
    }
    try {
      out.addLong(Moments.ofPlausibleCount(count, origin.unit));
    } catch (InvalidValue e) {
      throw e.in(file.header().get(origin.cell));
    }
  }

  @Override
  public long position() {
    return file.position();
  }

  @Override
  public void close() {
    file.close();
  }
}
