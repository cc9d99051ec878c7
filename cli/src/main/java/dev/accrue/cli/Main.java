package dev.accrue.cli;

import dev.accrue.cli.command.Commands;
import dev.accrue.cli.host.CommandClient;
import dev.accrue.cli.host.Invocation;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;

/** Runs a command, in the project's running stream if there is one, and else here. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    Invocation invocation =
        new Invocation(
            List.of(arguments),
            Path.of("").toAbsolutePath(),
            System.getenv(),
            Boolean.getBoolean("accrue.terminal"));
    OutputStream out = new FileOutputStream(FileDescriptor.out);
    OutputStream err = new FileOutputStream(FileDescriptor.err);
    // First, so that a forwarded command loads neither the parser nor any library.
    OptionalInt forwarded = CommandClient.forward(invocation, out, err);
    if (forwarded.isPresent()) {
      System.exit(forwarded.getAsInt());
    }
    Signals.interruptOnStop(Thread.currentThread());
    System.exit(Commands.run(invocation, out, err));
  }
}
