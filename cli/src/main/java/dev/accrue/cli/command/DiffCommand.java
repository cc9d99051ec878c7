package dev.accrue.cli.command;

import dev.accrue.cli.console.DiffText;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.engine.diff.Diff;
import dev.accrue.engine.diff.ModelDiff;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "diff",
    description =
        "Shows the columns and rows that a change to the project would alter in production.",
    footer = {
      "  accrue diff --target dev --since 2025-06-01",
      "  accrue diff --target ci --base origin/main --format markdown"
    })
final class DiffCommand extends ProjectCommand {
  enum Format {
    TEXT,
    MARKDOWN,
    JSON
  }

  @Option(
      names = "--against",
      paramLabel = "TARGET",
      description = "Production's target. Default: prod.")
  private String against = "prod";

  @Option(
      names = "--base",
      paramLabel = "REVISION|DIR",
      description = "The project as production runs it. Default: the Git branch main.")
  private String base = "main";

  @Option(
      names = "--since",
      paramLabel = "DATE",
      description = "Read inputs that have an event_time only from this day on.")
  private @Nullable LocalDate since;

  @Option(
      names = "--samples",
      paramLabel = "N",
      description = "How many added, removed and changed rows to show of each model. Default: 5.")
  private int samples = 5;

  @Option(names = "--dry-run", description = "Only say which models change, and what they read.")
  private boolean dryRun;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text (default), markdown or json.")
  private Format format = Format.TEXT;

  @Override
  boolean takesTurns() {
    return true;
  }

  @Override
  int run(Workspace workspace, Context context) throws IOException, InterruptedException {
    ProjectOptions own = workspace.options();
    // A profile is seldom in Git, and has to mean the same to both versions.
    Path profiles =
        own.profilesDir() == null && Files.exists(own.dir().resolve("profiles.yml"))
            ? own.dir()
            : own.profilesDir();
    List<ModelDiff> models;
    try (BaseProject old = BaseProject.of(base, own.dir(), context)) {
      ProjectOptions production =
          new ProjectOptions(old.directory(), profiles, against, own.vars(), own.environment());
      models =
          new Diff(workspace, host(), new Diff.Request(production, since, samples, dryRun)).run();
    }
    if (format == Format.JSON) {
      context.printJson(models);
    } else {
      new DiffText(context.out(), format == Format.MARKDOWN).print(models, since);
    }
    return models.stream().anyMatch(model -> model.error() != null) ? ExitCode.FAILED : ExitCode.OK;
  }
}
