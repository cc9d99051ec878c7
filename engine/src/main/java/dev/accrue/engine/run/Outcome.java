package dev.accrue.engine.run;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.project.Node;
import dev.accrue.warehouse.Work;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What became of one node.
 *
 * @param message a few words, such as how many rows were written
 * @param rows those written, or those that a test found
 * @param problem why it failed, if it did
 */
public record Outcome(
    Node node,
    Status status,
    String message,
    long rows,
    long bytesBilled,
    Duration took,
    @Nullable Diagnostic problem) {
  /** dbt's words for it. */
  public enum Status {
    SUCCESS,
    PASS,
    WARN,
    FAIL,
    ERROR,
    SKIPPED;

    public boolean isFailure() {
      return this == FAIL || this == ERROR;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static Outcome of(Node node, Status status, String message, Work work) {
    return new Outcome(node, status, message, work.rows(), work.bytesBilled(), Duration.ZERO, null);
  }

  static Outcome skipped(Node node, String reason) {
    return of(node, Status.SKIPPED, reason, Work.NONE);
  }

  static String rows(long count) {
    return String.format(Locale.ROOT, "%,d row%s", count, count == 1 ? "" : "s");
  }

  /** Times the work, and turns its failure into an outcome. */
  static Outcome attempt(Node node, Supplier<Outcome> work) {
    long start = System.nanoTime();
    try {
      Outcome done = work.get();
      return new Outcome(
          node, done.status, done.message, done.rows, done.bytesBilled, since(start), done.problem);
    } catch (AccrueException e) {
      return new Outcome(
          node, Status.ERROR, "", 0, 0, since(start), e.at(node.location()).diagnostic());
    }
  }

  private static Duration since(long nanos) {
    return Duration.ofNanos(System.nanoTime() - nanos);
  }
}
