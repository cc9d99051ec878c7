package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.jinja.Globals;
import dev.accrue.compiler.jinja.Rendering;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.yaml.Mapping;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Renders the Jinja in a YAML file's values. */
final class YamlTemplates {
  /** Keys whose Jinja is rendered when they are used, with more to see. */
  private static final Set<String> LATER =
      Set.of(
          "pre-hook",
          "post-hook",
          "pre_hook",
          "post_hook",
          "on-run-start",
          "on-run-end",
          "vars",
          "query-comment",
          "sql_header",
          "loaded_at_query",
          "tests",
          "data_tests",
          "constraints",
          "metrics");

  /** With keys below them, these are sections or folders of dbt_project.yml. */
  private static final Set<String> ALSO_FOLDERS =
      Set.of("tests", "data_tests", "constraints", "metrics");

  private final Rendering rendering;
  private final boolean holdsSecrets;

  YamlTemplates(Globals globals, boolean holdsSecrets) {
    this.holdsSecrets = holdsSecrets;
    rendering = new Rendering(globals);
  }

  Mapping render(Mapping mapping) {
    Mapping.Builder rendered = new Mapping.Builder(mapping.location());
    mapping.forEach(
        (key, value) -> {
          boolean waits =
              LATER.contains(key.startsWith("+") ? key.substring(1) : key)
                  && !(ALSO_FOLDERS.contains(key) && value instanceof Mapping);
          Location place = mapping.location(key);
          rendered.put(key, waits ? value : value(value, place), place);
        });
    return rendered.build();
  }

  @Nullable Object value(@Nullable Object value, Location place) {
    if (value instanceof Mapping mapping) {
      return render(mapping);
    } else if (value instanceof List<?> list) {
      return list.stream().map(item -> value(item, place)).toList();
    }
    return value instanceof String text && Template.hasJinja(text)
        ? Values.plain(rendering.evaluate(parse(text, place)))
        : value;
  }

  private Template parse(String text, Location place) {
    try {
      return Template.parse(text, place);
    } catch (AccrueException e) {
      // The parser quotes what it found, which may be part of a password.
      throw holdsSecrets
          ? new AccrueException(ErrorCode.JINJA_SYNTAX, place, "this value isn't valid Jinja")
              .withHelp("pass a value that holds {{, {% or {# through env_var()")
          : e;
    }
  }
}
