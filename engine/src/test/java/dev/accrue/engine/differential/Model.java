package dev.accrue.engine.differential;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An invented model, or a source.
 *
 * @param sql its SELECT, with {@code @name} for each relation that it reads
 * @param keys columns that tell its rows apart, if any do
 * @param depth how many models lie between it and the sources
 */
record Model(
    String name, String config, String sql, List<Field> fields, List<Field> keys, int depth) {
  private static final Pattern RELATION = Pattern.compile("@(\\w+)");

  static final Model EVENTS = new Model("events", "", "", Events.FIELDS, List.of(), 0);

  /** A table that something else writes. */
  static final Model PEOPLE =
      new Model(
          "people",
          "",
          "",
          List.of(new Field("who", Field.Kind.INT), new Field("team", Field.Kind.TEXT)),
          List.of(),
          0);

  String sql(UnaryOperator<String> relation) {
    return RELATION
        .matcher(sql)
        .replaceAll(use -> Matcher.quoteReplacement(relation.apply(use.group(1))));
  }

  List<String> parents() {
    return RELATION.matcher(sql).results().map(use -> use.group(1)).distinct().toList();
  }

  boolean isStored() {
    return !config.contains("'ephemeral'");
  }

  String file() {
    return "{{ config("
        + config
        + ") }}\n"
        + sql(
            name ->
                name.matches("m\\d+")
                    ? "{{ ref('" + name + "') }}"
                    : "{{ source('shop', '" + name + "') }}");
  }
}
