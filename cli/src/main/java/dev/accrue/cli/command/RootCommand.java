package dev.accrue.cli.command;

import dev.accrue.cli.console.LogFormat;
import dev.accrue.cli.host.Invocation;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options and the look of the help that all commands share. */
@Command(
    name = "accrue",
    description = "Keeps the rollups of a dbt project fresh from Kafka, exactly once.",
    scope = ScopeType.INHERIT,
    versionProvider = RootCommand.Version.class,
    abbreviateSynopsis = true,
    sortOptions = false,
    usageHelpWidth = 100,
    descriptionHeading = "%n",
    parameterListHeading = "%n",
    optionListHeading = "%nOptions:%n",
    commandListHeading = "%nCommands:%n",
    footerHeading = "%nExamples:%n",
    footer = {
      "  accrue demo",
      "  accrue init my_project",
      "  accrue stream --project-dir my_project"
    })
final class RootCommand {
  private static final int LAST = 200;

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      scope = ScopeType.INHERIT,
      order = LAST,
      description = "text (default), or json: all logs on standard error, one object a line.")
  private @Nullable LogFormat logFormat;

  @Option(
      names = "--debug",
      scope = ScopeType.INHERIT,
      order = LAST + 1,
      description = "Log more, the libraries' progress included.")
  private boolean verbose;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      order = LAST + 2,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--version",
      versionHelp = true,
      order = LAST + 3,
      description = "Show the version.")
  boolean version;

  LogFormat logFormat(Invocation invocation) {
    if (logFormat != null) {
      return logFormat;
    }
    return "json".equalsIgnoreCase(invocation.environment().get("ACCRUE_LOG_FORMAT"))
        ? LogFormat.JSON
        : LogFormat.TEXT;
  }

  boolean verbose() {
    return verbose;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = RootCommand.class.getPackage().getImplementationVersion();
      return new String[] {"accrue " + (version == null ? "(unpackaged)" : version)};
    }
  }
}
