package dev.accrue.cli.command;

import picocli.CommandLine.Option;

/** Whether a command's result is for a person or for a program. */
final class FormatOption {
  enum Format {
    TABLE,
    JSON
  }

  @Option(names = "--format", paramLabel = "FORMAT", description = "table (default) or json.")
  private Format format = Format.TABLE;

  boolean isJson() {
    return format == Format.JSON;
  }
}
