package dev.accrue.compiler.diagnostic;

import org.jspecify.annotations.Nullable;

/**
 * An error or a warning: the cause, the place if there is one, and the remedy if one is known. An
 * error also has a code.
 */
public record Diagnostic(
    String reason, @Nullable Location location, @Nullable String help, @Nullable ErrorCode code) {
  private static final int MAX_LINES = 40;

  /** Whatever a library has put in the reason, it holds no known secret and no flood of data. */
  public Diagnostic {
    reason = Excerpt.lines(Secrets.hide(reason), MAX_LINES, 2 * Excerpt.LINE);
    help = help == null ? null : Secrets.hide(help);
  }

  public Diagnostic(String reason, @Nullable Location location, @Nullable String help) {
    this(reason, location, help, null);
  }

  public Diagnostic withCode(ErrorCode code) {
    return new Diagnostic(reason, location, help, code);
  }

  public Diagnostic withReason(String reason) {
    return new Diagnostic(reason, location, help, code);
  }

  /** The text for a terminal, under a heading such as {@code error} or {@code warning}. */
  public String render(String severity) {
    return severity
        + ": "
        + reason
        + (location == null ? "" : "\n  --> " + location)
        + (help == null ? "" : "\n   = help: " + help)
        + (code == null || !severity.equals("error") ? "" : "\n   = code: " + code.id());
  }

  @Override
  public String toString() {
    return (location == null ? "" : location + ": ")
        + reason
        + (help == null ? "" : " (" + help + ")");
  }
}
