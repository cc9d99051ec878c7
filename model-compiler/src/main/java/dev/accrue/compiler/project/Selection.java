package dev.accrue.compiler.project;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.yaml.Mapping;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** dbt's {@code --select} and {@code --exclude}. With nothing selected, all is. */
public record Selection(List<String> select, List<String> exclude) {
  public static final Selection ALL = new Selection(List.of(), List.of());

  private static final Pattern CRITERION =
      Pattern.compile("(@)?(?:(\\d{0,9})\\+)?(?:([\\w.]+):)?(.+?)(?:\\+(\\d{0,9}))?");
  private static final List<String> METHODS =
      List.of(
          "fqn",
          "tag",
          "path",
          "file",
          "source",
          "package",
          "config",
          "resource_type",
          "test_type",
          "test_name",
          "unit_test",
          "group");

  /** The selected nodes, parents first. A test comes with any node that it reads. */
  public List<Node> nodes(Project project, Consumer<Diagnostic> warnings) {
    Set<Node> selected =
        select.isEmpty() ? new HashSet<>(project.nodes()) : union(select, project, warnings);
    selected.removeAll(union(exclude, project, warnings));
    return project.nodes().stream().filter(selected::contains).toList();
  }

  private static Set<Node> union(
      List<String> arguments, Project project, Consumer<Diagnostic> warnings) {
    Set<Node> union = new HashSet<>();
    for (String term :
        Splitter.on(CharMatcher.whitespace())
            .omitEmptyStrings()
            .split(String.join(" ", arguments))) {
      Splitter.on(',')
          .omitEmptyStrings()
          .splitToStream(term)
          .map(criterion -> matching(criterion, project, warnings))
          .reduce(Sets::intersection)
          .ifPresent(union::addAll);
    }
    return union;
  }

  private static Set<Node> matching(
      String criterion, Project project, Consumer<Diagnostic> warnings) {
    Matcher parts = CRITERION.matcher(criterion);
    if (!parts.matches()) {
      throw new AccrueException(ErrorCode.USAGE, "can't read the selector '" + criterion + "'");
    }
    String value = parts.group(4);
    String method = Objects.requireNonNullElse(parts.group(3), defaultMethod(value));
    List<Node> direct = project.nodes().stream().filter(test(method, value, project)).toList();
    if (direct.isEmpty()) {
      Stream<String> known =
          project.nodes().stream()
              .flatMap(
                  n -> method.equals("tag") ? n.config().tags().stream() : Stream.of(n.name()));
      warnings.accept(
          new Diagnostic(
              "the selector '" + criterion + "' matches nothing",
              null,
              Suggestions.didYouMean(value, known.toList())));
    }
    boolean at = parts.group(1) != null;
    Set<Node> found =
        Graph.reach(direct, project::children, at ? Integer.MAX_VALUE : steps(parts.group(5)));
    found.addAll(
        Graph.reach(
            at ? found : direct, project::parents, at ? Integer.MAX_VALUE : steps(parts.group(2))));
    found.addAll(
        found.stream()
            .flatMap(node -> project.children(node).stream())
            .filter(node -> node.kind().isTest())
            .toList());
    return found;
  }

  private static int steps(@Nullable String depth) {
    return depth == null ? 0 : depth.isEmpty() ? Integer.MAX_VALUE : Integer.parseInt(depth);
  }

  private static String defaultMethod(String value) {
    return value.contains("/") ? "path" : value.matches("(?i).*\\.(sql|py|csv)") ? "file" : "fqn";
  }

  private static Predicate<Node> test(String method, String value, Project project) {
    Predicate<String> like = glob(value);
    if (method.startsWith("config.")) {
      return node ->
          settingMatches(node.config().values(), method.substring("config.".length()), value);
    }
    return switch (method) {
      case "fqn" -> {
        Predicate<String> within = like.or(glob(value + ".*"));
        yield node ->
            node.kind() != Node.Kind.SOURCE
                && (like.test(node.name())
                    || (node.properties().containsKey("v")
                        && within.test(node.id().substring(node.id().indexOf('.', 6) + 1)))
                    || within.test(String.join(".", node.fqn()))
                    || within.test(String.join(".", node.fqn().subList(1, node.fqn().size()))));
      }
      case "source" -> {
        Predicate<String> within = like.or(glob(value + ".*"));
        yield node ->
            node.kind() == Node.Kind.SOURCE
                && (within.test(node.name()) || like.test(node.packageName() + "." + node.name()));
      }
      case "path" -> {
        String path =
            project
                .dir()
                .relativize(project.dir().resolve(value).normalize())
                .toString()
                .replace('\\', '/');
        Predicate<String> within = glob(path).or(glob(path.isEmpty() ? "*" : path + "/*"));
        yield node -> within.test(node.location().file());
      }
      case "file" ->
          node -> {
            String file = node.location().file().replaceFirst(".*/", "");
            return like.test(file) || like.test(file.replaceFirst("\\.\\w+$", ""));
          };
      case "tag" -> node -> node.config().tags().stream().anyMatch(like);
      case "package" ->
          node ->
              like.test(node.packageName())
                  || (value.equals("this") && node.packageName().equals(project.name()));
      case "group" -> node -> like.test(node.config().values().text("group", ""));
      case "resource_type" -> node -> node.kind().resourceType().equals(value);
      case "test_name" ->
          node -> node.check() != null && like.test(node.check().test().replaceFirst(".*\\.", ""));
      case "test_type" ->
          node ->
              node.kind() == Node.Kind.UNIT_TEST
                  ? value.equals("unit")
                  : node.kind() == Node.Kind.TEST
                      && List.of("data", node.check() == null ? "singular" : "generic")
                          .contains(value);
      case "unit_test" ->
          node ->
              node.kind() == Node.Kind.UNIT_TEST
                  && (like.test(node.name()) || like.test(node.packageName() + "." + node.name()));
      default ->
          throw new AccrueException(
                  ErrorCode.USAGE, "selecting by '" + method + ":' is not supported")
              .withHelp(
                  Objects.requireNonNullElse(
                      Suggestions.didYouMean(method, METHODS),
                      "use " + String.join(", ", METHODS)));
    };
  }

  private static boolean settingMatches(Mapping settings, String path, String value) {
    int dot = path.indexOf('.');
    if (dot >= 0) {
      return settings.get(path.substring(0, dot)) instanceof Mapping inner
          && settingMatches(inner, path.substring(dot + 1), value);
    }
    return settings.list(path).stream()
        .anyMatch(item -> value.equalsIgnoreCase(String.valueOf(item)));
  }

  private static Predicate<String> glob(String pattern) {
    return Pattern.compile(Pattern.quote(pattern).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))
        .asMatchPredicate();
  }
}
