package dev.accrue.cli.command;

import dev.accrue.cli.console.Console;
import dev.accrue.cli.console.Json;
import dev.accrue.cli.console.TextTable;
import dev.accrue.cli.host.Invocation;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.workspace.Reporter;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A command's link to whoever asked for it.
 *
 * @param out for results, and nothing else
 * @param raw the bytes under {@code out} and the console, for handing the command to a host
 * @param forwardedTo the stream that runs this command for another process, if one does
 */
record Context(
    Invocation invocation,
    PrintWriter out,
    Console console,
    boolean verbose,
    Streams raw,
    @Nullable RunningStream forwardedTo) {
  /** Paths that name another file in each process. */
  private static final Pattern OF_THE_PROCESS =
      Pattern.compile("/dev/stdin|/(dev/fd|proc/self)/.*");

  record Streams(OutputStream out, OutputStream err) {}

  Reporter reporter() {
    return console;
  }

  /** A path from the command line, which is relative to the user's directory. */
  Path resolve(Path path) {
    Path resolved = invocation.resolve(path);
    if (forwardedTo != null && OF_THE_PROCESS.matcher(resolved.toString()).matches()) {
      throw new AccrueException(
              ErrorCode.STREAM_RUNNING,
              "the running stream carries out this command, and can't read your " + path)
          .withHelp("save it to a file first");
    }
    return resolved;
  }

  /** Prints records, maps and lists; the names of a record's components become snake_case. */
  void printJson(Object value) {
    out.println(Json.indented(value));
  }

  /** Prints aligned columns; a null is left blank. */
  void printTable(List<String> header, List<? extends List<?>> rows) {
    new TextTable(out, header).print(rows);
  }
}
