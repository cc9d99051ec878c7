package dev.accrue.engine.differential;

import java.util.List;
import java.util.Map;

/** BigQuery's spellings of the templates and types that the other dialects share. */
final class BigQueryText {
  /** Patterns with their replacements. */
  private static final List<Map.Entry<String, String>> TEMPLATES =
      List.of(
          Map.entry("double precision", "float64"),
          Map.entry(" as text\\)", " as string)"),
          Map.entry(" as (integer|bigint)\\)", " as int64)"),
          Map.entry("^timestamptz", "timestamp"),
          Map.entry("^(\\d\\.\\d\\d)$", "numeric '$1'"),
          Map.entry("^\\(\\$T % 3\\)", "mod(\\$T, 3)"),
          Map.entry("^split_part.*", "split(\\$T, '-')[safe_offset(1)]"),
          Map.entry("^md5.*", "to_hex(md5(\\$T))"),
          Map.entry("^concat.*", "concat(\\$T, cast(\\$INT as string))"),
          Map.entry("dow from", "dayofweek from"),
          Map.entry("\\$TEXT ilike", "lower(\\$TEXT) like"),
          Map.entry("date_trunc\\('(hour|day)', \\$T\\)", "timestamp_trunc(\\$T, $1)"),
          Map.entry("date_trunc\\('month', \\$INSTANT\\)", "timestamp_trunc(\\$INSTANT, month)"),
          Map.entry("date_trunc\\('(\\w+)', \\$T\\)", "date_trunc(\\$T, $1)"),
          Map.entry("^cast\\(\\$T \\+ interval.*", "date_add(\\$T, interval 1 month)"),
          Map.entry("^cast\\(\\$INSTANT at time zone (\\S+) as date\\)", "date(\\$INSTANT, $1)"),
          Map.entry("^\\(\\$T - interval.*", "timestamp_sub(\\$T, interval 90 minute)"),
          Map.entry("^bool_", "logical_"),
          Map.entry("\\?", ""));

  private BigQueryText() {}

  static String template(String shared) {
    String text = shared;
    for (Map.Entry<String, String> each : TEMPLATES) {
      text = text.replaceAll(each.getKey(), each.getValue());
    }
    return text;
  }

  static String type(String shared) {
    return switch (shared) {
      case "text" -> "string";
      case "bigint", "integer" -> "int64";
      case "double precision" -> "float64";
      case "timestamptz" -> "timestamp";
      default -> shared.replaceFirst("\\(.*", "");
    };
  }
}
