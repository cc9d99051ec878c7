package dev.accrue.compiler.project;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.python.TextMethods;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.compiler.yaml.Yaml;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * The project, or a package that it installed.
 *
 * @param root the project's directory, to which every shown path is relative
 * @param settings its {@code dbt_project.yml}
 */
record DbtPackage(String name, Path dir, Path root, Mapping settings) {
  static final String FILE = "dbt_project.yml";

  /**
   * A file under one of the package's paths.
   *
   * @param folders between that path and the file
   */
  record SourceFile(Path path, String shown, List<String> folders) {
    String stem() {
      return com.google.common.io.Files.getNameWithoutExtension(shown);
    }

    boolean is(String extension) {
      return TextMethods.lower(shown).endsWith("." + extension);
    }

    String text() {
      return read(path, shown);
    }
  }

  /** The files with these extensions under the paths that a key such as model-paths lists. */
  List<SourceFile> files(String key, String defaultPath, String... extensions) {
    Predicate<Path> ignored = ignored();
    Map<Path, SourceFile> files = new LinkedHashMap<>();
    for (String folder : settings.get(key) == null ? List.of(defaultPath) : settings.texts(key)) {
      Path top = dir.resolve(folder).normalize();
      for (Path path : walk(top)) {
        List<String> parts = Splitter.on('/').splitToList(shown(top, path));
        SourceFile file =
            new SourceFile(path, shown(root, path), parts.subList(0, parts.size() - 1));
        // Editors and notebooks leave copies under names that start with a dot.
        if (Arrays.stream(extensions).anyMatch(file::is)
            && parts.stream().noneMatch(part -> part.startsWith(".") || part.startsWith("~"))
            && !ignored.test(dir.relativize(path))) {
          files.putIfAbsent(path, file);
        }
      }
    }
    return List.copyOf(files.values());
  }

  /** The same under every path that may hold property files and docs. */
  List<SourceFile> filesAnywhere(String... extensions) {
    Map<Path, SourceFile> files = new LinkedHashMap<>();
    for (String kind : List.of("model", "seed", "snapshot", "analysis", "macro", "test", "docs")) {
      String folder = kind.equals("analysis") ? "analyses" : kind + "s";
      if (kind.equals("docs")
          && !(settings.containsKey("docs-paths") && extensions[0].equals("md"))) {
        continue;
      }
      files(kind + "-paths", folder, extensions)
          .forEach(file -> files.putIfAbsent(file.path, file));
    }
    return List.copyOf(files.values());
  }

  private List<Path> walk(Path top) {
    if (!Files.isDirectory(top)) {
      return List.of();
    }
    try (Stream<Path> paths =
        Files.find(
            top, 100, (path, about) -> about.isRegularFile(), FileVisitOption.FOLLOW_LINKS)) {
      return paths.sorted().toList();
    } catch (IOException | UncheckedIOException e) {
      throw new AccrueException(
          ErrorCode.FILE, Location.of(shown(root, top)), "can't list it: " + e.getMessage());
    }
  }

  /** What {@code .dbtignore} leaves out. As in git, the last pattern that matches decides. */
  private Predicate<Path> ignored() {
    Path file = dir.resolve(".dbtignore");
    Predicate<Path> ignored = path -> false;
    for (String line :
        Files.exists(file) ? read(file, shown(root, file)).lines().toList() : List.<String>of()) {
      String pattern = line.strip().replaceFirst("^!", "").replaceFirst("/$", "");
      if (!pattern.isEmpty() && !pattern.startsWith("#")) {
        String anchored = pattern.contains("/") ? pattern.replaceFirst("^/", "") : "**/" + pattern;
        String glob = anchored.replaceAll("[{}]", "\\\\$0").replace("**/", "{,**/}") + "{,/**}";
        try {
          PathMatcher matcher = dir.getFileSystem().getPathMatcher("glob:" + glob);
          Predicate<Path> matches = matcher::matches;
          ignored = line.startsWith("!") ? ignored.and(matches.negate()) : ignored.or(matches);
        } catch (PatternSyntaxException e) {
          throw new AccrueException(
              ErrorCode.PROJECT, Location.of(shown(root, file)), "bad pattern '" + line + "'");
        }
      }
    }
    return ignored;
  }

  static String shown(Path from, Path path) {
    return from.relativize(path).toString().replace(java.io.File.separatorChar, '/');
  }

  /** Empty if there is no such file. */
  static Mapping readYaml(Path path, String shown) {
    return Files.exists(path)
        ? Yaml.mapping(read(path, shown), shown)
        : Mapping.empty(Location.of(shown));
  }

  private static String read(Path path, String shown) {
    try {
      String text = Files.readString(path);
      return text.startsWith("\uFEFF") ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      throw new AccrueException(ErrorCode.PROJECT, Location.of(shown), "the file isn't UTF-8 text")
          .withHelp("save it as UTF-8");
    } catch (IOException e) {
      throw new AccrueException(ErrorCode.FILE, Location.of(shown), "can't read the file: " + e);
    }
  }
}
