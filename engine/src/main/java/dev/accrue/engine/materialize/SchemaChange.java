package dev.accrue.engine.materialize;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.TableSql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What {@code on_schema_change} makes of new rows whose columns differ from their table's.
 *
 * @param widenings statements that make text columns long enough, outside any transaction
 * @param statements those that change the table's columns
 * @param written the table's columns that the new rows fill, each with its name among the new rows
 */
record SchemaChange(List<String> widenings, List<String> statements, Map<Column, String> written) {
  static SchemaChange of(Dialect dialect, TableSpec table, Columns fresh, NodeConfig config) {
    Columns old = new Columns(table.columns());
    String mode = config.values().text("on_schema_change", "ignore");
    boolean syncs = mode.equals("sync_all_columns");
    boolean appends = syncs || mode.equals("append_new_columns");
    List<Column> added = fresh.missingFrom(old);
    List<Column> removed = old.missingFrom(fresh);
    List<Column> retyped = new ArrayList<>();
    String alter = "alter table " + dialect.quote(table.name());
    SchemaChange change =
        new SchemaChange(new ArrayList<>(), new ArrayList<>(), new LinkedHashMap<>());
    for (Column column : old.all()) {
      Column now = fresh.find(column.name()).orElse(null);
      if (now == null) {
        continue;
      }
      Column asNow = new Column(column.name(), now.type());
      boolean bothText =
          column.type().kind() == SqlType.Kind.STRING && now.type().kind() == SqlType.Kind.STRING;
      int length = column.type().precision();
      if (bothText
          && length > 0
          && (now.type().precision() == 0 || now.type().precision() > length)
          && dialect.has(Capability.TEXT_LENGTHS)) {
        change.widenings.add(
            alter
                + " alter column "
                + dialect.quote(column.name())
                + " type "
                + TypeNames.write(dialect, now.type()));
      } else if (!bothText && !column.type().equals(now.type())) {
        retyped.add(asNow);
      }
      change.written.put(syncs ? asNow : column, now.name());
    }
    boolean differs = !added.isEmpty() || !removed.isEmpty() || !retyped.isEmpty();
    if ((mode.equals("fail") && differs) || (!appends && !removed.isEmpty())) {
      throw new AccrueException(
              ErrorCode.TABLE_MISMATCH,
              config.values().location("on_schema_change"),
              "the model's columns differ from its table's"
                  + listed("new", added)
                  + listed("gone", removed)
                  + listed("of another type", retyped))
          .withHelp(
              "run with --full-refresh, or set on_schema_change to append_new_columns or sync_all_columns");
    }
    for (Column column : appends ? added : List.<Column>of()) {
      change.statements.add(TableSql.addColumn(dialect, table.name(), column));
      change.written.put(column, column.name());
    }
    if (syncs) {
      removed.forEach(
          column -> change.statements.add(alter + " drop column " + dialect.quote(column.name())));
      retyped.forEach(column -> change.statements.addAll(retype(dialect, table, alter, column)));
    }
    return change;
  }

  private static String listed(String what, List<Column> columns) {
    return columns.isEmpty()
        ? ""
        : "; " + what + ": " + String.join(", ", Lists.transform(columns, Column::name));
  }

  private static List<String> retype(
      Dialect dialect, TableSpec table, String alter, Column column) {
    String name = dialect.quote(column.name());
    String type = TypeNames.write(dialect, column.type());
    String value = "cast(" + name + " as " + type + ")";
    if (dialect.has(Capability.RETYPES_IN_PLACE)) {
      return List.of(alter + " alter column " + name + " type " + type + " using " + value);
    }
    String copy = dialect.quote(column.name() + "__accrue_new");
    return List.of(
        alter + " add column " + copy + " " + type,
        "update "
            + dialect.quote(table.name())
            + " set "
            + copy
            + " = "
            + value
            + " where "
            + Partitions.everyRow(dialect, table, ""),
        alter + " drop column " + name,
        alter + " rename column " + copy + " to " + name);
  }
}
