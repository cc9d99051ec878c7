package dev.accrue.engine.file;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where a CSV file's header is, and what separates its cells.
 *
 * @param matches how many of the names that the caller expects are in it
 * @param agreement how many of the rows just below it are as wide
 */
record Header(char separator, int line, List<String> cells, long matches, long agreement) {
  private static final String SEPARATORS = ",;\t|";
  private static final int SAMPLE_ROWS = 40;
  private static final Pattern VALUE = Pattern.compile("\\s*[-+]?\\d[-\\d.,:/ TZ+]*");

  static Header find(Path path, String name, @Nullable Character given, Collection<String> expected)
      throws IOException {
    Set<String> keys = expected.stream().map(TabularFile::key).collect(Collectors.toSet());
    List<Header> candidates = new ArrayList<>();
    AccrueException failure = null;
    for (char separator : (given == null ? SEPARATORS : given.toString()).toCharArray()) {
      List<Header> rows = new ArrayList<>();
      try (CsvRows csv = new CsvRows(path, name, separator, false)) {
        for (List<@Nullable String> row;
            rows.size() < SAMPLE_ROWS && (row = csv.nextFilled()) != null; ) {
          List<String> cells = row.stream().map(c -> Objects.requireNonNullElse(c, "")).toList();
          long matches = cells.stream().map(TabularFile::key).filter(keys::contains).count();
          rows.add(new Header(separator, csv.line(), cells, matches, 0));
        }
      } catch (AccrueException e) {
        // Quotes look broken under the wrong separator. A real fault shows again when it is read.
        failure = failure == null ? e : failure;
      }
      rows.removeIf(row -> row.line == 1 && String.join("", row.cells).matches("sep=.?"));
      if (!rows.isEmpty()) {
        candidates.add(choose(rows));
      }
    }
    if (candidates.isEmpty()) {
      throw failure != null
          ? failure
          : new AccrueException(ErrorCode.INPUT_FILE, Location.of(name), "the file is empty");
    }
    // Of equals, max takes the first, and the comma comes first.
    return Collections.max(
        candidates,
        Comparator.comparingLong(Header::matches)
            .thenComparingLong(header -> header.width() > 1 ? header.agreement : 0));
  }

  /** The first row, whatever it holds. */
  static Header first(Path path, String name, char separator) throws IOException {
    try (CsvRows csv = new CsvRows(path, name, separator, false)) {
      List<@Nullable String> row = csv.next();
      if (row == null || CsvRows.isBlank(row)) {
        throw new AccrueException(
            ErrorCode.INPUT_FILE, Location.of(name, 1), "the first line names no column");
      }
      return new Header(
          separator, 1, row.stream().map(c -> Objects.requireNonNullElse(c, "")).toList(), 0, 0);
    }
  }

  /** The row that has the expected names, or else the first that spans the table. */
  private static Header choose(List<Header> rows) {
    Header header = Collections.max(rows, Comparator.comparingLong(Header::matches));
    if (header.matches == 0) {
      int usual = rows.stream().map(Header::width).sorted().toList().get(rows.size() / 2);
      header =
          rows.stream()
              .filter(row -> row.width() >= usual && row.named() * 2 > row.width())
              .findFirst()
              .filter(row -> row.cells.stream().noneMatch(cell -> VALUE.matcher(cell).matches()))
              .orElse(rows.get(0));
    }
    int line = header.line;
    int size = header.cells.size();
    long agreement = rows.stream().filter(r -> r.line >= line && r.cells.size() == size).count();
    return new Header(header.separator, line, header.cells, header.matches, agreement);
  }

  /** The cells up to the last that isn't blank. */
  int width() {
    int width = cells.size();
    while (width > 0 && cells.get(width - 1).isBlank()) {
      width--;
    }
    return width;
  }

  private long named() {
    return cells.stream().filter(cell -> !cell.isBlank()).count();
  }

  /** Whether the file has a space after each separator, which is then no part of a value. */
  boolean isSpaced() {
    return width() > 1
        && !cells.get(0).startsWith(" ")
        && cells.subList(1, width()).stream().allMatch(cell -> cell.startsWith(" "));
  }
}
