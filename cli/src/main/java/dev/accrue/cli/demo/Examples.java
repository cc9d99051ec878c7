package dev.accrue.cli.demo;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The projects in the {@code examples} folder of the installation or the repository. */
public final class Examples {
  /** What running an example in its own folder leaves there. */
  private static final Set<String> LEFTOVERS = Set.of(Workspace.STATE_DIRECTORY, "target");

  private Examples() {}

  /** The folder of the example with this name, or of the one marked as the default. */
  public static Path find(@Nullable String name) throws IOException {
    List<Path> all = all();
    for (Path example : all) {
      if (name == null ? DemoFile.in(example).isDefault() : nameOf(example).equals(name)) {
        return example;
      }
    }
    throw new AccrueException(ErrorCode.USAGE, "there is no example named '" + name + "'")
        .withHelp("use one of " + String.join(", ", all.stream().map(Examples::nameOf).toList()));
  }

  public static String nameOf(Path example) {
    return example.getFileName().toString();
  }

  /** Copies an example to {@code directory}, unless that holds a demo already. */
  public static void install(Path example, Path directory) throws IOException {
    if (Files.exists(directory.resolve(DemoFile.NAME))) {
      return;
    }
    if (!children(Files.createDirectories(directory)).isEmpty()) {
      throw new AccrueException(
              ErrorCode.FILE, directory + " isn't empty, and has no " + DemoFile.NAME)
          .withHelp(
              "the demo makes up events, so give it a directory of its own with --project-dir");
    }
    copy(example, directory);
  }

  private static void copy(Path from, Path to) throws IOException {
    for (Path child : children(from)) {
      Path copy = to.resolve(nameOf(child));
      if (!Files.isDirectory(child)) {
        // Not Files.copy, which would carry over a read-only installation's permissions.
        Files.write(copy, Files.readAllBytes(child));
      } else if (!LEFTOVERS.contains(nameOf(child))) {
        copy(child, Files.createDirectories(copy));
      }
    }
  }

  private static List<Path> all() throws IOException {
    for (Path home = code(); home != null; home = home.getParent()) {
      Path examples = home.resolve("examples");
      if (Files.isDirectory(examples)) {
        return children(examples).stream()
            .filter(folder -> Files.exists(folder.resolve(DemoFile.NAME)))
            .toList();
      }
    }
    throw new AccrueException(ErrorCode.FILE, "this installation has no examples folder");
  }

  private static Path code() throws IOException {
    try {
      return Path.of(Examples.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IOException(e);
    }
  }

  private static List<Path> children(Path directory) throws IOException {
    try (Stream<Path> children = Files.list(directory)) {
      return children.sorted().toList();
    }
  }
}
