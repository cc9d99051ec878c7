package dev.accrue.engine.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.schemas.value.Limits;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of a CSV file, each with the line on which it starts. */
final class CsvRows implements Closeable {
  private static final int MAX_CELLS = 20_000;
  private static final CsvFactory CSV =
      CsvFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Limits.MAX_EVENT_BYTES).build())
          .enable(CsvParser.Feature.EMPTY_UNQUOTED_STRING_AS_NULL)
          .build();

  private final Path path;
  private final String name;
  private final CsvParser parser;
  private int nextLine = 1;
  private int line;

  CsvRows(Path path, String name, char separator, boolean trim) throws IOException {
    this.path = path;
    this.name = name;
    Reader reader = Files.newBufferedReader(path);
    try {
      reader.mark(1);
      if (reader.read() != '\uFEFF') {
        reader.reset();
      }
    } catch (CharacterCodingException e) {
      reader.close();
      throw notUtf8();
    }
    parser =
        CSV.rebuild().configure(CsvParser.Feature.TRIM_SPACES, trim).build().createParser(reader);
    parser.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
  }

  CsvRows(String text, String name) throws IOException {
    this.path = Path.of(name);
    this.name = name;
    parser = CSV.createParser(text);
  }

  int line() {
    return line;
  }

  /** About how far into the file the last row was. */
  long position() {
    return parser.currentLocation().getCharOffset();
  }

  /** The next row that isn't blank; null at the end. */
  @Nullable List<@Nullable String> nextFilled() throws IOException {
    List<@Nullable String> cells;
    do {
      cells = next();
    } while (cells != null && isBlank(cells));
    return cells;
  }

  /** The next row's cells, in which an empty one without quotes is null; null at the end. */
  @Nullable List<@Nullable String> next() throws IOException {
    try {
      line = nextLine;
      return parser.nextToken() == null ? null : readRow();
    } catch (CharacterCodingException e) {
      throw notUtf8();
    } catch (JsonProcessingException e) {
      String cause = e.getOriginalMessage();
      throw new AccrueException(
              ErrorCode.INPUT_FILE,
              Location.of(name, line),
              cause.startsWith("Unexpected character")
                  ? "text follows a closing quote"
                  : "a quote is never closed, or a cell has over "
                      + Limits.MAX_EVENT_BYTES
                      + " characters")
          .withHelp("inside quotes, write a quote as \"\"");
    }
  }

  private List<@Nullable String> readRow() throws IOException {
    List<@Nullable String> cells = new ArrayList<>();
    long length = 0;
    for (JsonToken token; (token = parser.nextToken()) != JsonToken.END_ARRAY && token != null; ) {
      String cell = token == JsonToken.VALUE_NULL ? null : parser.getText();
      cells.add(cell);
      if (cell != null) {
        length += cell.length();
        nextLine += lineBreaks(cell);
      }
      if (cells.size() > MAX_CELLS || length > Limits.MAX_EVENT_BYTES) {
        throw new AccrueException(
            ErrorCode.INPUT_FILE,
            Location.of(name, line),
            "the row has over "
                + MAX_CELLS
                + " cells or "
                + Limits.MAX_EVENT_BYTES
                + " characters");
      }
    }
    nextLine++;
    return cells;
  }

  private static int lineBreaks(String cell) {
    int breaks = 0;
    for (int at = cell.indexOf('\n'); at >= 0; at = cell.indexOf('\n', at + 1)) {
      breaks++;
    }
    return breaks;
  }

  static boolean isBlank(List<@Nullable String> cells) {
    for (String cell : cells) {
      if (cell != null && !cell.isBlank()) {
        return false;
      }
    }
    return true;
  }

  private AccrueException notUtf8() throws IOException {
    // The reader decodes ahead of the parser, so the line has to be found anew.
    int bad = 1;
    try (Reader lenient =
        new BufferedReader(new InputStreamReader(Files.newInputStream(path), UTF_8))) {
      for (int c = lenient.read(); c >= 0 && c != '\uFFFD'; c = lenient.read()) {
        bad += c == '\n' ? 1 : 0;
      }
    }
    return new AccrueException(
            ErrorCode.INPUT_FILE, Location.of(name, bad), "the file is not UTF-8 text")
        .withHelp("save it as UTF-8 (\"CSV UTF-8\" in a spreadsheet)");
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }
}
