package dev.accrue.compiler.project;

import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Json;
import dev.accrue.compiler.yaml.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads hooks, which are written as SQL, as {@code {sql: ...}}, or as a list of either. */
final class Hooks {
  private Hooks() {}

  static List<Template> of(Mapping settings, String key) {
    List<Template> hooks = new ArrayList<>();
    for (Object hook : settings.list(key)) {
      // dbt's before_begin() and its like hand over their dict as JSON.
      Object read =
          hook instanceof String text && text.strip().startsWith("{\"")
              ? Json.read(text).orElse(text)
              : hook;
      Object sql = read instanceof Map<?, ?> map ? map.get("sql") : read;
      if (sql instanceof String text) {
        hooks.add(Template.parse(text, settings.location(key)));
      } else if (hook != null) {
        throw settings.wrong(key, "SQL, or a list of SQL statements");
      }
    }
    return hooks;
  }
}
