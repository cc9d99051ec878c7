package dev.accrue.cli.demo;

import dev.accrue.cli.console.Console;
import dev.accrue.cli.console.ResultFormat;
import dev.accrue.cli.console.Words;
import dev.accrue.cli.monitor.Monitor;
import dev.accrue.cli.monitor.Report;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.stream.StreamStatus;
import dev.accrue.engine.workspace.Workspace;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The demo's figures and its query: redrawn in place on a terminal, and else printed now and then.
 */
public final class Dashboard implements AutoCloseable {
  private static final int SECONDS_BETWEEN_PRINTS = 5;
  private static final int HEADER_LINES = 2;
  private static final List<String> WAITING = List.of("Waiting for the first rows");

  private final Workspace workspace;
  private final Monitor monitor;
  private final Console console;
  private final String query;
  private final ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();

  private Dashboard(Workspace workspace, Monitor monitor, Console console, String query) {
    this.workspace = workspace;
    this.monitor = monitor;
    this.console = console;
    this.query = query;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until it is closed.
  public static Dashboard start(
      Workspace workspace, Monitor monitor, Console console, String query) {
    Dashboard dashboard = new Dashboard(workspace, monitor, console, query);
    int seconds = console.isTerminal() ? 1 : SECONDS_BETWEEN_PRINTS;
    dashboard.clock.scheduleAtFixedRate(dashboard::draw, seconds, seconds, TimeUnit.SECONDS);
    return dashboard;
  }

  private void draw() {
    Report.Figures report = monitor.report(null).figures();
    if (report.samples().isEmpty()) {
      return;
    }
    Report.Sample now = report.samples().get(report.samples().size() - 1);
    List<String> lines = new ArrayList<>();
    lines.add("");
    lines.add(
        String.join(
            "   ",
            Words.count(report.sources().stream().mapToLong(StreamStatus.Source::events).sum())
                + " events",
            Words.count(now.eventsPerSecond()) + " per second",
            "lag " + Words.count(now.lag()),
            "freshness " + Words.time(now.freshness())));
    lines.add("");
    lines.addAll(result());
    synchronized (this) {
      if (clock.isShutdown()) {
        return;
      }
      if (console.isTerminal()) {
        console.pin(lines);
      } else {
        console.line(String.join("\n", lines));
      }
    }
  }

  private List<String> result() {
    StringWriter table = new StringWriter();
    try {
      ResultFormat.TABLE.print(workspace, query, new PrintWriter(table));
      List<String> lines = table.toString().lines().toList();
      return lines.size() > HEADER_LINES ? lines : WAITING;
    } catch (AccrueException notYetPublished) {
      return WAITING;
    }
  }

  @Override
  public synchronized void close() {
    clock.shutdown();
    console.pin(List.of());
  }
}
