package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Undefined;
import java.util.ArrayList;
import java.util.List;

/** Rendered text, with the template's line for each of its lines. */
final class Output {
  private final StringBuilder text = new StringBuilder();
  private final List<Integer> lines = new ArrayList<>(List.of(1));
  private boolean lineIsBlank = true;
  private int pieces;
  private Object last = "";

  /** Adds the template's own text, which starts on this line. */
  void text(String more, int line) {
    append(more, line, 1);
    last = more;
  }

  /** Adds a value, all of whose lines come from this one. */
  void value(Object value, int line) {
    append(Printer.str(value), line, 0);
    last = value;
  }

  private void append(String more, int firstLine, int step) {
    Limits.checkCharacters(text.length() + more.length());
    pieces++;
    text.append(more);
    int line = firstLine;
    for (int i = 0; i < more.length(); i++) {
      if (more.charAt(i) == '\n') {
        line += step;
        lines.add(line);
        lineIsBlank = true;
      } else if (lineIsBlank && more.charAt(i) > ' ') {
        lines.set(lines.size() - 1, line);
        lineIsBlank = false;
      }
    }
  }

  SqlText asSql(String file) {
    return new SqlText(toString(), file, lines);
  }

  /** The value itself if it is all that was printed, else the text. */
  Object asValue() {
    return pieces == 1 && !(last instanceof Undefined) ? last : toString();
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
