package dev.accrue.compiler.project;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the command line says about a project.
 *
 * @param profilesDir if null: the project, then {@code $HOME/.dbt}
 * @param vars the YAML text of {@code --vars}
 * @param environment all that {@code env_var()} can see
 */
public record ProjectOptions(
    Path dir,
    @Nullable Path profilesDir,
    @Nullable String target,
    @Nullable String vars,
    Map<String, String> environment) {
  public ProjectOptions {
    dir = dir.toAbsolutePath().normalize();
    environment = Map.copyOf(environment);
  }

  public static ProjectOptions of(Path dir) {
    return new ProjectOptions(dir, null, null, null, Map.of());
  }

  @Override
  public String toString() {
    return dir.toString();
  }
}
