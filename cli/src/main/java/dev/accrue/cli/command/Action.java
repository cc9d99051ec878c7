package dev.accrue.cli.command;

import java.io.IOException;

/** A command. Ctrl-C and SIGTERM reach it as an interrupt. */
interface Action {
  /** Returns an {@link ExitCode}. A failure that it throws is shown, and counts as not started. */
  int run(Context context) throws IOException, InterruptedException;
}
