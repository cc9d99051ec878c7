package dev.accrue.engine.file;

import com.google.common.base.Strings;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A small table that is written as CSV inside another file. */
public final class CsvText {
  private CsvText() {}

  /** Each row's cells by the header's names. An empty cell is null, and blank lines are no rows. */
  public static List<Map<String, @Nullable String>> rows(String text, Location place) {
    List<Map<String, @Nullable String>> rows = new ArrayList<>();
    try (CsvRows csv = new CsvRows(text, place.file())) {
      List<@Nullable String> header = Objects.requireNonNullElse(csv.nextFilled(), List.of());
      for (List<@Nullable String> cells; (cells = csv.next()) != null; ) {
        if (cells.size() > header.size()) {
          throw new AccrueException(
              ErrorCode.INPUT_FILE,
              place,
              "row " + (rows.size() + 1) + " has more cells than the header");
        } else if (cells.size() > 1 || cells.get(0) != null) {
          Map<String, @Nullable String> row = new LinkedHashMap<>();
          for (int i = 0; i < header.size(); i++) {
            row.put(
                Strings.nullToEmpty(header.get(i)).strip(),
                i < cells.size() ? Strings.emptyToNull(cells.get(i)) : null);
          }
          rows.add(row);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }
}
