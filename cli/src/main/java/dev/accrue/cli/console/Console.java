package dev.accrue.cli.console;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Secrets;
import dev.accrue.engine.workspace.Reporter;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.List;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Standard error. On a terminal, a few lines at the bottom can be redrawn in place. */
public final class Console implements Reporter {
  private static final int BAR_WIDTH = 79;
  private static final String WRAP_OFF = "\033[?7l";
  private static final String WRAP_ON = "\033[?7h";

  private final PrintWriter err;
  private final boolean terminal;
  private final LogFormat format;
  private List<String> pinned = List.of();

  public Console(PrintWriter err, boolean terminal, LogFormat format) {
    this.err = err;
    this.terminal = terminal && format == LogFormat.TEXT;
    this.format = format;
  }

  public LogFormat format() {
    return format;
  }

  public boolean isTerminal() {
    return terminal;
  }

  @Override
  public void line(String text) {
    print("INFO", Secrets.hide(text), Secrets.hide(text), null);
  }

  @Override
  public void warn(Diagnostic warning) {
    print("WARN", warning.render("warning"), warning.toString(), null);
  }

  @Override
  public void error(Diagnostic error) {
    print("ERROR", error.render("error"), error.toString(), error.code());
  }

  private synchronized void print(
      String level, String text, String message, @Nullable ErrorCode code) {
    List<String> kept = pinned;
    pin(List.of());
    err.println(
        format == LogFormat.JSON
            ? Logs.json(Instant.now(), level, "accrue", message, code, null)
            : text);
    pin(kept);
    err.flush();
  }

  /** Replaces the lines at the bottom of a terminal. Anywhere else it shows nothing. */
  public synchronized void pin(List<String> lines) {
    if (!terminal || (pinned.isEmpty() && lines.isEmpty())) {
      return;
    }
    String erase = pinned.isEmpty() ? "" : "\033[" + pinned.size() + "F\033[J";
    pinned = List.copyOf(lines);
    // A line that wrapped would throw off the count of lines to erase.
    err.print(erase + WRAP_OFF);
    lines.forEach(err::println);
    err.print(WRAP_ON);
    err.flush();
  }

  @Override
  public Progress progress(String task, long total) {
    ProgressBar bar =
        new ProgressBarBuilder()
            .setTaskName(task)
            .setInitialMax(total < 0 ? -1 : total)
            .setStyle(ProgressBarStyle.ASCII)
            .setUpdateIntervalMillis(200)
            .setConsumer(new DelegatingProgressBarConsumer(text -> pin(List.of(text)), BAR_WIDTH))
            .build();
    return new Progress() {
      @Override
      public void advance(long steps) {
        bar.stepBy(steps);
      }

      @Override
      public void close() {
        bar.close();
        pin(List.of());
      }
    };
  }
}
