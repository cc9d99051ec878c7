package dev.accrue.engine.snapshot;

import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's configuration, checked.
 *
 * @param keys SQL expressions, as is {@code updatedAt}
 * @param checked the columns whose change makes a version; none for the timestamp strategy
 * @param validToCurrent what a current row has in place of NULL
 */
record SnapshotSettings(
    Mapping values,
    List<String> keys,
    @Nullable String updatedAt,
    List<String> checked,
    HardDeletes hardDeletes,
    @Nullable String validToCurrent,
    Dialect dialect) {
  /** What becomes of a row that the query no longer gives. */
  enum HardDeletes {
    IGNORE,
    INVALIDATE,
    NEW_RECORD
  }

  private static final List<String> META_COLUMNS =
      List.of("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", "dbt_is_deleted");

  static SnapshotSettings of(NodeConfig config) {
    Mapping values = config.values();
    boolean checks =
        values
            .choice("strategy", values.requiredText("strategy"), List.of("timestamp", "check"))
            .equals("check");
    List<String> checked = config.names("check_cols");
    if (values.texts("unique_key").isEmpty()) {
      throw values.wrong("unique_key", "given");
    } else if (checks == checked.isEmpty()) {
      throw values.wrong(
          "check_cols",
          checks ? "'all' or a list of columns" : "left out with the timestamp strategy");
    } else if (values.get("hard_deletes") != null
        && values.get("invalidate_hard_deletes") != null) {
      throw values.wrong("invalidate_hard_deletes", "left out when hard_deletes is given");
    }
    values.mapping("snapshot_meta_column_names").allowOnly(META_COLUMNS);
    String deletes =
        values.choice(
            "hard_deletes",
            values.flag("invalidate_hard_deletes", false) ? "invalidate" : "ignore",
            List.of("ignore", "invalidate", "new_record"));
    return new SnapshotSettings(
        values,
        values.texts("unique_key"),
        checks ? values.text("updated_at") : values.requiredText("updated_at"),
        checked,
        HardDeletes.valueOf(deletes.toUpperCase(Locale.ROOT)),
        values.text("dbt_valid_to_current"),
        config.dialect());
  }

  boolean checksAll() {
    return "all".equals(values.get("check_cols"));
  }

  boolean recordsDeletes() {
    return hardDeletes == HardDeletes.NEW_RECORD;
  }

  String id() {
    return name("dbt_scd_id");
  }

  String updated() {
    return name("dbt_updated_at");
  }

  String validFrom() {
    return name("dbt_valid_from");
  }

  String validTo() {
    return name("dbt_valid_to");
  }

  String isDeleted() {
    return name("dbt_is_deleted");
  }

  /** The columns that a snapshot adds, in dbt's order. */
  List<String> metaColumns() {
    return META_COLUMNS.stream().limit(recordsDeletes() ? 5 : 4).map(this::name).toList();
  }

  /** dbt writes these names without quotes. */
  private String name(String usual) {
    String name = values.mapping("snapshot_meta_column_names").text(usual, usual);
    return dialect.has(Capability.LOWER_CASE_NAMES) ? name.toLowerCase(Locale.ROOT) : name;
  }
}
