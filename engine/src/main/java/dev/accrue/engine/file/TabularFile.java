package dev.accrue.engine.file;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.IsoMoments;
import dev.accrue.schemas.value.Scalars;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A UTF-8 CSV file as people save it, read row by row: with commas, semicolons, tabs or bars; a
 * byte-order mark, a title above the header, blank rows and empty columns; dates and numbers in a
 * locale's spelling. Every failure is an {@link AccrueException} that names the line.
 */
public final class TabularFile implements AutoCloseable {
  /** What exports write for a missing value, in a column that isn't text. */
  private static final Set<String> MISSING = Set.of("", "null", "\\n", "na", "n/a", "none");

  private final Path path;
  private final String name;
  private final Header header;
  private final boolean verbatim;
  private final CsvRows rows;
  private final List<String> names = new ArrayList<>();

  /** The cell that holds each named column. */
  private final List<Integer> positions = new ArrayList<>();

  private final List<@Nullable String> headerCells;
  private ColumnHabits @Nullable [] habits;
  private List<@Nullable String> cells = List.of();

  private TabularFile(Path path, String name, Header header, boolean verbatim) throws IOException {
    this.verbatim = verbatim;
    this.path = path;
    this.name = name;
    this.header = header;
    rows = new CsvRows(path, name, header.separator(), !verbatim && header.isSpaced());
    do {
      cells = Objects.requireNonNull(rows.next());
    } while (rows.line() < header.line());
    headerCells = cells;
    Set<String> seen = new HashSet<>();
    for (int position = 0; position < cells.size(); position++) {
      String column = tidy(Objects.requireNonNullElse(cells.get(position), ""));
      if (verbatim) {
        column = unique(column.isEmpty() ? letterName(position) : column);
      } else if (column.isEmpty()) {
        continue;
      }
      if (!seen.add(column.toLowerCase(Locale.ROOT))) {
        rows.close();
        throw new AccrueException(
            ErrorCode.INPUT_FILE, location(), "the header has '" + column + "' twice");
      }
      names.add(column);
      positions.add(position);
    }
  }

  /**
   * Opens a file and finds its header.
   *
   * @param name what messages call the file
   * @param separator null to find it out
   * @param expected names that the header is known to have, if any
   */
  public static TabularFile open(
      Path path, String name, @Nullable Character separator, Collection<String> expected) {
    requireFile(path, name);
    try {
      return new TabularFile(path, name, Header.find(path, name, separator, expected), false);
    } catch (IOException e) {
      throw unreadable(name, e);
    }
  }

  /**
   * Opens a file to be read with no guessing, as dbt reads a seed: the first line is the header,
   * every other line is a row, and the cells that a short row lacks are null.
   */
  public static TabularFile verbatim(Path path, String name, char separator) {
    requireFile(path, name);
    try {
      return new TabularFile(path, name, Header.first(path, name, separator), true);
    } catch (IOException e) {
      throw unreadable(name, e);
    }
  }

  /** What dbt calls a column without a name: a to z, then aa, bb and so on. */
  private static String letterName(int position) {
    return Character.toString('a' + position % 26).repeat(position / 26 + 1);
  }

  private String unique(String column) {
    String free = column;
    for (int n = 2; names.contains(free); n++) {
      free = column + "_" + n;
    }
    return free;
  }

  static void requireFile(Path path, String name) {
    if (!Files.isRegularFile(path)) {
      throw new AccrueException(
          ErrorCode.INPUT_FILE,
          Location.of(name),
          Files.exists(path) ? "this is not a plain file" : "there is no such file");
    }
  }

  /** What two spellings of a column's name, such as "User ID" and user_id, have in common. */
  public static String key(String column) {
    return column.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}]", "");
  }

  /** The columns' names, without the spaces around them. */
  public List<String> header() {
    return List.copyOf(names);
  }

  public char separator() {
    return header.separator();
  }

  /** What stands above the header, such as a title, was passed over. */
  public int headerLine() {
    return header.line();
  }

  /** Moves to the next row, or returns false at the end. */
  public boolean next() {
    try {
      List<@Nullable String> row;
      do {
        row = verbatim ? rows.next() : rows.nextFilled();
      } while (row != null && !verbatim && isNote(row));
      cells = row == null ? List.of() : row;
      if (row != null) {
        checkWidth();
      }
      return row != null;
    } catch (IOException e) {
      throw unreadable(name, e);
    }
  }

  /** Where the current row starts. */
  public Location location() {
    return Location.of(name, rows.line());
  }

  /** About how many bytes have been read. */
  public long position() {
    return rows.position();
  }

  /** A cell of the current row as it is written; null if it is empty and has no quotes. */
  public @Nullable String text(int column) {
    int position = positions.get(column);
    return position < cells.size() ? cells.get(position) : null;
  }

  /** Whether the current row lacks cells, or has nothing in any. */
  public boolean isIncomplete() {
    return cells.size() < names.size() || CsvRows.isBlank(cells);
  }

  /** Whether the header has a cell with nothing in it. */
  public boolean hasUnnamedColumn() {
    return header.cells().stream().anyMatch(String::isBlank);
  }

  /** A cell of the current row, as the Java class that the type's kind names. */
  public @Nullable Object value(int column, SqlType type) {
    Vector value = new Vector(type, 1);
    addValue(column, value);
    return value.get(0);
  }

  /** Adds a cell of the current row to a vector, read as the vector's type. */
  public void addValue(int column, Vector out) {
    SqlType type = out.type();
    String cell = text(column);
    try {
      if (cell == null || type.kind() == SqlType.Kind.STRING) {
        out.add(cell == null ? null : ValueText.parse(type, cell));
        return;
      }
      String text = tidy(cell);
      if (isMissing(text)) {
        out.addNull();
      } else if (!type.hasDate() || !IsoMoments.add(text.toCharArray(), 0, text.length(), out)) {
        out.add(Scalars.parse(type, respell(column, type, text)));
      }
    } catch (AccrueException e) {
      if (e.diagnostic().location() != null) {
        throw e;
      }
      throw new AccrueException(
              ErrorCode.INPUT_FILE,
              location(),
              "column '" + names.get(column) + "': " + e.diagnostic().reason())
          .withHelp(e.diagnostic().help());
    }
  }

  @Override
  public void close() {
    try {
      rows.close();
    } catch (IOException e) {
      throw unreadable(name, e);
    }
  }

  private static boolean isMissing(String text) {
    return text.isEmpty()
        || (text.length() <= 4 && text.charAt(0) > '9' && MISSING.contains(lowerCase(text)))
        || text.equals("#N/A");
  }

  private static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }

  private String respell(int column, SqlType type, String text) {
    if (type.hasDate() && ColumnHabits.isYearLast(text)) {
      return habits(column).date(text);
    }
    if (!type.isNumeric()) {
      return text;
    }
    String number = text.replace('\u2212', '-');
    return ColumnHabits.isLocalNumber(number)
        ? habits(column).number(number, type.isInteger())
        : number;
  }

  /** Reads the file once more, the first time that any cell is in doubt. */
  private ColumnHabits habits(int column) {
    if (habits == null) {
      ColumnHabits[] learnt = new ColumnHabits[names.size()];
      Arrays.setAll(learnt, i -> new ColumnHabits(header.separator()));
      try (TabularFile again = new TabularFile(path, name, header, verbatim)) {
        while (again.next()) {
          for (int i = 0; i < learnt.length; i++) {
            learnt[i].learn(tidy(Objects.requireNonNullElse(again.text(i), "")));
          }
        }
      } catch (IOException e) {
        throw unreadable(name, e);
      }
      habits = learnt;
    }
    return habits[column];
  }

  /** A comment line, or the header again, as in files that were joined. */
  private boolean isNote(List<@Nullable String> row) {
    String first = row.get(0);
    return names.size() > 1
        && first != null
        && ((row.size() == 1 && first.startsWith("#")) || row.equals(headerCells));
  }

  private void checkWidth() {
    boolean fits =
        verbatim
            ? cells.size() <= names.size()
            : cells.size() > positions.get(positions.size() - 1);
    for (int i = 0; fits && cells.size() > positions.size() && i < cells.size(); i++) {
      String cell = cells.get(i);
      // A data frame's export starts with its row numbers, under no name.
      fits = cell == null || cell.isBlank() || i == 0 || positions.contains(i);
    }
    if (!fits) {
      throw new AccrueException(
              ErrorCode.INPUT_FILE,
              location(),
              "the row has "
                  + cells.size()
                  + (cells.size() == 1 ? " cell" : " cells")
                  + ", but the header on line "
                  + header.line()
                  + " names "
                  + names.size())
          .withHelp("put quotes around a value that holds '" + header.separator() + "'");
    }
  }

  /** Without the spaces around it, no-break ones too. */
  public static String tidy(String text) {
    return text.replace('\u00a0', ' ').strip();
  }

  private static AccrueException unreadable(String name, IOException e) {
    return new AccrueException(ErrorCode.INPUT_FILE, "can't read the file: " + e.getMessage(), e)
        .at(Location.of(name));
  }
}
