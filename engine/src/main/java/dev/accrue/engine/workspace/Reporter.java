package dev.accrue.engine.workspace;

import dev.accrue.compiler.diagnostic.Diagnostic;

/** Tells the user what is going on, apart from a command's results. Safe for many threads. */
public interface Reporter {
  void line(String text);

  void warn(Diagnostic warning);

  /** A failure that the command outlives, such as that of one model among many. */
  void error(Diagnostic error);

  /** Shows a task's progress until it is closed. A negative total means that it isn't known. */
  Progress progress(String task, long total);

  interface Progress extends AutoCloseable {
    void advance(long steps);

    @Override
    void close();
  }
}
