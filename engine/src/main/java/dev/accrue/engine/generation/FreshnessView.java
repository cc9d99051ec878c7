package dev.accrue.engine.generation;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Tells those who query the tables when each was last written, and up to which offsets. */
final class FreshnessView {
  private static final String NAME = "freshness";

  private FreshnessView() {}

  /** One at a time, or of two families that begin to serve together one could be left out. */
  static synchronized void replace(Workspace workspace, Control control) {
    Dialect dialect = workspace.warehouse().dialect();
    List<String> rows = new ArrayList<>();
    for (Standing standing : control.generations()) {
      if (standing.phase() == Phase.SERVING) {
        Generation generation = standing.generation();
        for (Rollup rollup : generation.family().rollups()) {
          rows.add(row(dialect, generation, rollup, control.published(generation).select()));
        }
      }
    }
    TableName view = TableName.of(workspace.controlSchema(), NAME);
    if (rows.isEmpty()) {
      workspace.warehouse().drop(view);
    } else {
      workspace
          .warehouse()
          .replace(view, new Definition.View(String.join("\nunion all\n", rows), true));
    }
  }

  private static String row(Dialect dialect, Generation generation, Rollup rollup, String entry) {
    UnaryOperator<String> text = value -> Literals.write(dialect, SqlType.STRING, value);
    return "select %s as model, %s as table_schema, %s as table_name, %s as topic, cast(%s as %s) as published_at, %s as offsets from (%s) as entry"
        .formatted(
            text.apply(rollup.model()),
            text.apply(rollup.table().name().schema()),
            text.apply(rollup.table().name().name()),
            text.apply(generation.topic()),
            dialect == Dialect.BIGQUERY ? "json_value(state, '$.at')" : field(dialect, "at"),
            TypeNames.write(dialect, SqlType.TIMESTAMP),
            field(dialect, "reducers"),
            entry);
  }

  private static String field(Dialect dialect, String name) {
    return switch (dialect) {
      case BIGQUERY -> "json_query(state, '$." + name + "')";
      case REDSHIFT -> "json_extract_path_text(state, '" + name + "')";
      case POSTGRES -> "json_extract_path_text(cast(state as json), '" + name + "')";
      case DUCKDB -> "json_extract_string(state, '$." + name + "')";
    };
  }
}
