package dev.accrue.compiler.write;

import java.util.List;

/** Lays out SQL at one depth of indentation. Nothing is indented afterwards, so no literal is. */
record Lines(int depth) {
  private static final int WIDTH = 88;

  /** A line break and this depth's indentation. */
  String next() {
    return "\n" + "  ".repeat(depth);
  }

  Lines deeper() {
    return new Lines(depth + 1);
  }

  /** A clause: on one line if it is short, else with a line for each part. */
  String clause(String keyword, String separator, List<String> parts) {
    String line = keyword + " " + String.join(separator + " ", parts);
    if (parts.size() == 1 || (line.length() + 2 * depth <= WIDTH && !line.contains("\n"))) {
      return line;
    }
    String inner = deeper().next();
    return separator.equals(",")
        ? keyword + inner + String.join("," + inner, parts)
        : keyword + " " + String.join(inner + separator.strip() + " ", parts);
  }

  /** Parentheses around SQL that was laid out one level deeper. */
  String block(String sql) {
    return "(" + deeper().next() + sql + next() + ")";
  }
}
