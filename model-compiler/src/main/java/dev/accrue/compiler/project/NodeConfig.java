package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.yaml.Mapping;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A node's configuration, with dbt's precedence applied.
 *
 * @param values every key, for those that have no method here
 * @param dialect the project's, which decides the defaults
 */
public record NodeConfig(Mapping values, Dialect dialect) {
  public Materialization materialization() {
    return switch (values.text("materialized", "view")) {
      case "view" -> Materialization.VIEW;
      case "table", "seed", "snapshot" -> Materialization.TABLE;
      case "incremental" -> Materialization.INCREMENTAL;
      case "ephemeral" -> Materialization.EPHEMERAL;
      case "materialized_view" -> Materialization.MATERIALIZED_VIEW;
      default -> Materialization.CUSTOM;
    };
  }

  /** The {@code incremental_strategy}, or the one that dbt's adapter takes without it. */
  public Strategy strategy() {
    List<String> known = Arrays.stream(Strategy.values()).map(Strategy::spelling).toList();
    if (!values.text("incremental_strategy", "default").equals("default")) {
      String given = values.choice("incremental_strategy", "", known);
      return Strategy.valueOf(given.replace('+', '_').toUpperCase(Locale.ROOT));
    }
    if (dialect == Dialect.BIGQUERY) {
      return Strategy.MERGE;
    }
    return uniqueKey().isEmpty() ? Strategy.APPEND : Strategy.DELETE_INSERT;
  }

  /** Column names, without quotes, or SQL expressions. */
  public List<String> uniqueKey() {
    return names("unique_key");
  }

  /** The static {@code partitions} of insert_overwrite, as SQL expressions. */
  public List<String> partitions() {
    return values.texts("partitions");
  }

  public List<String> incrementalPredicates() {
    return values.texts(values.containsKey("predicates") ? "predicates" : "incremental_predicates");
  }

  /** The model's own say, which beats {@code --full-refresh}. */
  public Optional<Boolean> fullRefresh() {
    return values.get("full_refresh") == null
        ? Optional.empty()
        : Optional.of(values.flag("full_refresh", false));
  }

  public @Nullable String eventTime() {
    return values.text("event_time");
  }

  public List<String> tags() {
    return values.texts("tags");
  }

  public Mapping meta() {
    return values.mapping("meta");
  }

  /** {@code meta.accrue}; empty if there is none. */
  public Mapping accrue() {
    return meta().mapping("accrue");
  }

  public Layout layout() {
    return new Layout(
        partitioning(),
        values.flag("require_partition_filter", false),
        names("cluster_by"),
        values.text("dist"),
        names("sort").stream().filter(name -> !name.equalsIgnoreCase("auto")).toList(),
        values
            .choice("sort_type", "compound", List.of("compound", "interleaved"))
            .equals("interleaved"));
  }

  /** A list of columns, which people also write as one text with commas. */
  public List<String> names(String key) {
    return values.texts(key).stream()
        .flatMap(text -> Arrays.stream(text.contains("(") ? new String[] {text} : text.split(",")))
        .map(name -> name.strip().replaceAll("^([\"`])([^\"`]+)\\1$", "$2"))
        .filter(name -> !name.isEmpty())
        .toList();
  }

  private Layout.@Nullable Partitioning partitioning() {
    if (!(values.get("partition_by") instanceof Mapping by)) {
      if (values.get("partition_by") != null && dialect == Dialect.BIGQUERY) {
        throw values.wrong("partition_by", "like {'field': 'day', 'data_type': 'date'}");
      }
      return null;
    }
    by.allowOnly(
        List.of(
            "field",
            "data_type",
            "granularity",
            "range",
            "copy_partitions",
            "time_ingestion_partitioning"));
    SqlType type =
        switch (by.choice("data_type", "date", List.of("date", "timestamp", "datetime", "int64"))) {
          case "date" -> SqlType.DATE;
          case "timestamp" -> SqlType.TIMESTAMP;
          case "datetime" -> SqlType.DATETIME;
          default -> SqlType.INT64;
        };
    String unit = by.choice("granularity", "day", List.of("hour", "day", "month", "year"));
    return new Layout.Partitioning(
        by.requiredText("field").replace("`", ""),
        type,
        Layout.Granularity.valueOf(unit.toUpperCase(Locale.ROOT)),
        type.isInteger() ? range(by.mapping("range")) : null);
  }

  private static Layout.Range range(Mapping range) {
    Layout.Range read =
        new Layout.Range(
            range.number("start", 0), range.number("end", 0), range.number("interval", 0));
    if (read.interval() <= 0 || read.end() <= read.start()) {
      throw new AccrueException(
          ErrorCode.PROJECT,
          range.location(),
          "an int64 partition needs a 'range' with start, end and interval");
    }
    return read;
  }
}
