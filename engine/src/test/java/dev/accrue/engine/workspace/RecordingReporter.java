package dev.accrue.engine.workspace;

import dev.accrue.compiler.diagnostic.Diagnostic;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps what the user would have been told. */
public final class RecordingReporter implements Reporter {
  private final List<String> lines = new CopyOnWriteArrayList<>();

  /** Lines, warnings and errors in order, as a terminal shows them. */
  public List<String> lines() {
    return List.copyOf(lines);
  }

  public String text() {
    return String.join("\n", lines);
  }

  @Override
  public void line(String text) {
    lines.add(text);
  }

  @Override
  public void warn(Diagnostic warning) {
    lines.add(warning.render("warning"));
  }

  @Override
  public void error(Diagnostic error) {
    lines.add(error.render("error"));
  }

  @Override
  public Progress progress(String task, long total) {
    return new Progress() {
      @Override
      public void advance(long steps) {}

      @Override
      public void close() {}
    };
  }
}
