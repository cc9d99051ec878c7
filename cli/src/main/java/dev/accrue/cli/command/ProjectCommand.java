package dev.accrue.cli.command;

import dev.accrue.cli.console.Logs;
import dev.accrue.cli.host.CommandClient;
import dev.accrue.cli.host.Host;
import dev.accrue.cli.host.Invocation;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command on a project. It runs in whichever process hosts the project's embedded services. */
abstract class ProjectCommand implements Action {
  static final String TARGET_VARIABLE = "DBT_TARGET";

  /** Puts these options after a command's own in its help. */
  private static final int LAST = 100;

  @Option(
      names = Invocation.PROJECT_OPTION,
      paramLabel = "DIR",
      order = LAST,
      description = "The dbt project. Default: the nearest one at or above this directory.")
  private @Nullable String projectDir;

  @Option(
      names = "--profiles-dir",
      paramLabel = "DIR",
      order = LAST + 1,
      description = "Where profiles.yml is. Default: the project, then ~/.dbt.")
  private @Nullable Path profilesDir;

  @Option(
      names = {"-t", "--target"},
      paramLabel = "NAME",
      order = LAST + 2,
      description = "The profile's target, or 'local' for the built-in DuckDB.")
  private @Nullable String target;

  @Option(
      names = "--vars",
      paramLabel = "YAML",
      order = LAST + 3,
      description = "Values for var(), such as '{start: 2024-01-01}'.")
  private @Nullable String vars;

  private @Nullable Host host;

  abstract int run(Workspace workspace, Context context) throws IOException, InterruptedException;

  @Override
  public int run(Context context) throws IOException, InterruptedException {
    ProjectOptions options = options(context.invocation());
    RunningStream stream = context.forwardedTo();
    if (stream != null) {
      host = stream.host();
      Workspace workspace = new Workspace(options, host, context.reporter());
      if (!takesTurns()) {
        return warnAndRun(workspace, context);
      }
      stream.turn().acquire();
      try {
        return warnAndRun(workspace, context);
      } finally {
        stream.turn().release();
      }
    }
    try (Host own = new Host(options.dir(), context.reporter())) {
      host = own;
      Workspace workspace = new Workspace(options, own, context.reporter());
      // Before the log is opened, so that a directory with no project in it is left as it was.
      boolean embedded = Host.isNeededBy(workspace) && usesServices();
      Logs.open(workspace.stateDirectory(), context.console().format(), context.verbose());
      while (embedded && !own.tryLock()) {
        OptionalInt forwarded =
            CommandClient.forward(context.invocation(), context.raw().out(), context.raw().err());
        if (forwarded.isPresent()) {
          return forwarded.getAsInt();
        }
        own.pauseForLock();
      }
      return warnAndRun(workspace, context);
    }
  }

  private int warnAndRun(Workspace workspace, Context context)
      throws IOException, InterruptedException {
    workspace.project().warnings().forEach(context.reporter()::warn);
    return run(workspace, context);
  }

  /** Whether this command may run in a host that another process's command has reached. */
  boolean canBeForwardedTo(RunningStream other, Invocation invocation) throws IOException {
    return usesServices()
        && (other.hasStarted() || !waitsForStart())
        && other.host().serves(options(invocation).dir());
  }

  /** Whether it waits for others of its kind in a running stream, as it would without one. */
  boolean takesTurns() {
    return false;
  }

  /** Whether it waits while a stream is still starting. */
  boolean waitsForStart() {
    return true;
  }

  boolean usesServices() {
    return true;
  }

  /** The invocation whose variables stand in for the options that aren't given. */
  Invocation defaults(Invocation invocation) throws IOException {
    return invocation;
  }

  /** The host that the running command's services come from. */
  final Host host() {
    return Objects.requireNonNull(host);
  }

  final ProjectOptions options(Invocation given) throws IOException {
    Invocation invocation = defaults(given);
    String profiles =
        profilesDir != null
            ? profilesDir.toString()
            : invocation.environment().get("DBT_PROFILES_DIR");
    return new ProjectOptions(
        invocation.projectDirectory(projectDir),
        profiles == null ? null : invocation.resolve(Path.of(profiles)),
        target != null ? target : invocation.environment().get(TARGET_VARIABLE),
        vars,
        invocation.environment());
  }
}
