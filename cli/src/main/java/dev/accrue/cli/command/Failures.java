package dev.accrue.cli.command;

import com.google.common.base.Throwables;
import dev.accrue.cli.console.Logs;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.engine.workspace.Reporter;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts whatever ended a command into words. Stack traces go to the log. */
final class Failures {
  private static final Logger LOG = LoggerFactory.getLogger(Failures.class);

  private Failures() {}

  /** Something that a command does once it has started. */
  interface Task {
    void run() throws InterruptedException;
  }

  /** Runs a task whose failure is reported as that of a command that did start. */
  static int asExitCode(Task task, Reporter reporter) throws InterruptedException {
    try {
      task.run();
      return ExitCode.OK;
    } catch (RuntimeException e) {
      if (isInterruption(e)) {
        throw (InterruptedException) new InterruptedException().initCause(e);
      }
      reporter.error(describe(e));
      return ExitCode.FAILED;
    }
  }

  /** Whether this is only how the code that was running took Ctrl-C. */
  static boolean isInterruption(Throwable failure) {
    return Thread.interrupted()
        || Throwables.getCausalChain(failure).stream()
            .anyMatch(
                cause ->
                    cause instanceof InterruptedException
                        || cause instanceof CancellationException
                        || cause instanceof ClosedByInterruptException);
  }

  static Diagnostic describe(Throwable failure) {
    for (Throwable cause : Throwables.getCausalChain(failure)) {
      if (cause instanceof AccrueException known) {
        LOG.debug("the command failed", failure);
        return known.diagnostic();
      }
      if (cause instanceof FileSystemException file && file.getFile() != null) {
        return new Diagnostic(reason(file), Location.of(file.getFile()), null, ErrorCode.FILE);
      }
      if (cause instanceof OutOfMemoryError) {
        return new Diagnostic(
            "Java ran out of memory",
            null,
            "give it more: JAVA_OPTS=-Xmx8g",
            ErrorCode.OUT_OF_MEMORY);
      }
    }
    LOG.error("the command failed", failure);
    Throwable root = Throwables.getRootCause(failure);
    Path log = Logs.file();
    return new Diagnostic(
        root instanceof IOException && root.getMessage() != null
            ? root.getMessage()
            : "unexpected " + root,
        null,
        log == null ? null : "the details are in " + log,
        ErrorCode.UNEXPECTED);
  }

  private static String reason(FileSystemException failure) {
    if (failure instanceof NoSuchFileException) {
      return "no such file or directory";
    }
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (failure instanceof FileAlreadyExistsException) {
      return "a file of this name is in the way";
    }
    return Objects.requireNonNullElse(failure.getReason(), "this file can't be used");
  }
}
