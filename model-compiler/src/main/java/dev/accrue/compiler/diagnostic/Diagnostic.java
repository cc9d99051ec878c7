package dev.accrue.compiler.diagnostic;

import org.jspecify.annotations.Nullable;

/** An error or a warning: the cause, the place if there is one, and the remedy if one is known. */
public record Diagnostic(String reason, @Nullable Location location, @Nullable String help) {
  /** The text for a terminal, under a heading such as {@code error} or {@code warning}. */
  public String render(String severity) {
    return severity
        + ": "
        + reason
        + (location == null ? "" : "\n  --> " + location)
        + (help == null ? "" : "\n   = help: " + help);
  }

  @Override
  public String toString() {
    return (location == null ? "" : location + ": ")
        + reason
        + (help == null ? "" : " (" + help + ")");
  }
}
