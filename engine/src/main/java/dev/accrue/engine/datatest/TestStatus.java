package dev.accrue.engine.datatest;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How a test of the stream's last ended.
 *
 * @param onChangedRows whether it passed on the rows that had changed, with no look at the others
 * @param message why it couldn't run, if it couldn't
 */
public record TestStatus(
    String test,
    String model,
    DataTest.Status status,
    long failures,
    Instant testedAt,
    boolean onChangedRows,
    @Nullable String message) {
  /** Whether someone has to look at it. A test of severity {@code warn} isn't failing. */
  public boolean fails() {
    return status == DataTest.Status.FAIL || status == DataTest.Status.ERROR;
  }

  /** What it found, in words. */
  public String finding() {
    return "the test "
        + test
        + " of "
        + model
        + (message != null
            ? " can't run: " + message
            : " finds " + failures + (failures == 1 ? " row" : " rows"));
  }
}
