package dev.accrue.cli.command;

/** How a command ended. The first three are dbt's. */
public final class ExitCode {
  public static final int OK = 0;

  /** A model, a test or a check failed. */
  public static final int FAILED = 1;

  /** The command couldn't start: its arguments, the project or a connection is at fault. */
  public static final int NOT_STARTED = 2;

  /** As shells report Ctrl-C. */
  public static final int INTERRUPTED = 130;

  private ExitCode() {}
}
