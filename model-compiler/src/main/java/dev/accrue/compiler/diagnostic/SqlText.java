package dev.accrue.compiler.diagnostic;

import java.util.List;

/**
 * Rendered SQL that remembers where it came from, so that errors point at the file the user wrote.
 *
 * @param templateLines the template's line for each rendered line; empty if they are the same
 */
public record SqlText(String text, String file, List<Integer> templateLines) {
  public SqlText {
    templateLines = List.copyOf(templateLines);
  }

  public static SqlText of(String text, String file) {
    return new SqlText(text, file, List.of());
  }

  /** The place in the template of a rendered line, counted from 1. */
  public Location locate(int renderedLine) {
    if (templateLines.isEmpty() || renderedLine < 1) {
      return Location.of(file, renderedLine);
    }
    return Location.of(file, templateLines.get(Math.min(renderedLine, templateLines.size()) - 1));
  }
}
