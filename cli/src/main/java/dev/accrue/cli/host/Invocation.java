package dev.accrue.cli.host;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a command knows of the process that asked for it.
 *
 * @param terminal whether standard error is one
 */
public record Invocation(
    List<String> arguments, Path directory, Map<String, String> environment, boolean terminal) {
  public static final String PROJECT_OPTION = "--project-dir";
  public static final String PROJECT_VARIABLE = "DBT_PROJECT_DIR";

  public Invocation {
    arguments = List.copyOf(arguments);
    environment = Map.copyOf(environment);
  }

  public Invocation with(String variable, String value) {
    Map<String, String> changed = new HashMap<>(environment);
    changed.put(variable, value);
    return new Invocation(arguments, directory, changed, terminal);
  }

  public Path resolve(Path path) {
    return directory.resolve(path).normalize();
  }

  /** As dbt finds it: the one given, else the nearest project at or above the working directory. */
  public Path projectDirectory(@Nullable String given) {
    String named = given != null ? given : environment.get(PROJECT_VARIABLE);
    if (named != null) {
      return resolve(Path.of(named));
    }
    for (Path folder = directory; folder != null; folder = folder.getParent()) {
      if (Files.exists(folder.resolve("dbt_project.yml"))) {
        return folder;
      }
    }
    return directory;
  }

  /** The project's directory, for a caller that hasn't parsed the arguments. */
  Path projectDirectory() {
    for (int i = 0; i < arguments.size(); i++) {
      String argument = arguments.get(i);
      if (argument.equals(PROJECT_OPTION) && i + 1 < arguments.size()) {
        return projectDirectory(arguments.get(i + 1));
      }
      if (argument.startsWith(PROJECT_OPTION + "=")) {
        return projectDirectory(argument.substring(PROJECT_OPTION.length() + 1));
      }
    }
    return projectDirectory(null);
  }

  /** Leaves out the environment and the arguments, which may hold secrets. */
  @Override
  public String toString() {
    return "a command in " + directory;
  }
}
