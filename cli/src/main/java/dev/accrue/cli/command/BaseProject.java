package dev.accrue.cli.command;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The project before a change: a directory, or a Git revision that is unpacked for a while. */
final class BaseProject implements Closeable {
  private final Path directory;
  private final @Nullable Path temporary;

  private BaseProject(Path directory, @Nullable Path temporary) {
    this.directory = directory;
    this.temporary = temporary;
  }

  static BaseProject of(String base, Path project, Context context)
      throws IOException, InterruptedException {
    Path given = context.resolve(Path.of(base));
    if (Files.isRegularFile(given.resolve("dbt_project.yml"))) {
      return new BaseProject(given, null);
    }
    Path temporary = Files.createTempDirectory("accrue-base");
    try {
      return new BaseProject(unpack(base, project, temporary, context), temporary);
    } catch (IOException | InterruptedException | RuntimeException e) {
      MoreFiles.deleteRecursively(temporary, RecursiveDeleteOption.ALLOW_INSECURE);
      throw e;
    }
  }

  Path directory() {
    return directory;
  }

  private static Path unpack(String revision, Path project, Path temporary, Context context)
      throws IOException, InterruptedException {
    Path top = Path.of(git(revision, project, Map.of(), "rev-parse", "--show-toplevel"));
    Path files = temporary.resolve("files");
    // With an index of its own, the user's stays as it is. The whole repository, for local
    // packages.
    Map<String, String> index = Map.of("GIT_INDEX_FILE", temporary.resolve("index").toString());
    git(revision, top, index, "read-tree", "--end-of-options", revision);
    git(revision, top, index, "checkout-index", "--all", "--prefix=" + files + "/");
    Path directory = files.resolve(top.toRealPath().relativize(project.toRealPath()));
    if (!Files.isRegularFile(directory.resolve("dbt_project.yml"))) {
      throw new AccrueException(
          ErrorCode.USAGE, "the revision " + revision + " doesn't have this project");
    }
    Path packages = project.resolve("dbt_packages");
    if (Files.isDirectory(packages) && !Files.exists(directory.resolve("dbt_packages"))) {
      Files.createSymbolicLink(directory.resolve("dbt_packages"), packages);
      for (String name : List.of("packages.yml", "package-lock.yml", "dependencies.yml")) {
        if (Files.exists(project.resolve(name))
            && Files.exists(directory.resolve(name))
            && Files.mismatch(project.resolve(name), directory.resolve(name)) >= 0) {
          context
              .reporter()
              .warn(
                  new Diagnostic(
                      "both versions use the packages that are installed now, so a package's own changes don't show",
                      Location.of(name),
                      "install the old ones in a copy of the old project, and give its directory as --base"));
        }
      }
    }
    return directory;
  }

  private static String git(
      String revision, Path directory, Map<String, String> variables, String... arguments)
      throws IOException, InterruptedException {
    ProcessBuilder command =
        new ProcessBuilder(Stream.concat(Stream.of("git"), Stream.of(arguments)).toList())
            .directory(directory.toFile())
            .redirectErrorStream(true);
    command.environment().putAll(variables);
    String said;
    try {
      Process git = command.start();
      said = new String(git.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
      if (git.waitFor() == 0) {
        return said;
      }
    } catch (IOException e) {
      said = String.valueOf(e.getMessage());
    }
    throw new AccrueException(
            ErrorCode.USAGE,
            "'"
                + revision
                + "' is neither a project's directory nor a revision that Git can read: "
                + said)
        .withHelp("give what production runs as --base, such as origin/main");
  }

  @Override
  public void close() throws IOException {
    if (temporary != null) {
      MoreFiles.deleteRecursively(temporary, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }
}
