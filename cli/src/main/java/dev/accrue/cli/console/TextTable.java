package dev.accrue.cli.console;

import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Aligned columns, with numbers to the right. The first rows given decide the widths. */
public final class TextTable {
  /** A longer value pushes its own row aside, rather than widening every row. */
  private static final int WIDEST_COLUMN = 72;

  private final PrintWriter out;
  private final List<String> header;
  private final int[] widths;
  private final boolean[] numeric;
  private boolean started;

  public TextTable(PrintWriter out, List<String> header) {
    this.out = out;
    this.header = List.copyOf(header);
    widths = header.stream().mapToInt(name -> width(text(name))).toArray();
    numeric = new boolean[widths.length];
  }

  /** A null is left blank. */
  public void print(List<? extends List<?>> rows) {
    if (!started) {
      started = true;
      rows.forEach(this::measure);
      printRow(header);
      printRow(IntStream.of(widths).mapToObj("-"::repeat).toList());
    }
    rows.forEach(this::printRow);
  }

  private void measure(List<?> row) {
    for (int column = 0; column < widths.length; column++) {
      Object value = row.get(column);
      widths[column] = Math.max(widths[column], Math.min(WIDEST_COLUMN, width(text(value))));
      numeric[column] |= value instanceof Number;
    }
  }

  private void printRow(List<?> row) {
    List<String> cells = new ArrayList<>();
    for (int column = 0; column < widths.length; column++) {
      String text = text(row.get(column));
      String padding = " ".repeat(Math.max(0, widths[column] - width(text)));
      cells.add(numeric[column] ? padding + text : text + padding);
    }
    out.println(String.join("  ", cells).stripTrailing());
  }

  private static int width(String text) {
    return text.codePointCount(0, text.length());
  }

  /** Control characters are spelt out: event data must not move the cursor or break a row. */
  private static String text(@Nullable Object value) {
    if (value == null) {
      return "";
    }
    String text = value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
    StringBuilder shown = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char next = text.charAt(i);
      if (next == '\n') {
        shown.append("\\n");
      } else if (Character.isISOControl(next)) {
        shown.append(String.format(Locale.ROOT, "\\x%02x", (int) next));
      } else {
        shown.append(next);
      }
    }
    return shown.toString();
  }
}
