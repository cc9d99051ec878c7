package dev.accrue.compiler.project;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A project named {@code shop} in a test's directory. */
final class ProjectFiles {
  private final Path dir;

  ProjectFiles(Path dir) {
    this.dir = dir;
    settings("");
  }

  ProjectFiles settings(String yaml) {
    return write("dbt_project.yml", "name: shop\nprofile: shop\n" + yaml);
  }

  ProjectFiles write(String file, String text) {
    try {
      Files.createDirectories(dir.resolve(file).getParent());
      Files.writeString(dir.resolve(file), text);
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Project load() {
    return load(null, null, Map.of());
  }

  Project load(String target, String vars, Map<String, String> environment) {
    return Project.load(new ProjectOptions(dir, null, target, vars, environment));
  }

  /** The node's SQL, with each run of white space as one space. */
  String sql(String node) {
    Project project = load();
    return project
        .render(project.node(node), false, WarehouseAccess.NONE)
        .text()
        .strip()
        .replaceAll("\\s+", " ");
  }
}
