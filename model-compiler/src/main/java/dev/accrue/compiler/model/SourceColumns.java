package dev.accrue.compiler.model;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Node.DeclaredColumn;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.source.FieldPath;
import dev.accrue.compiler.source.Narrowing;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.yaml.Mapping;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A streamed source's columns, from its schema and its YAML, and where each takes its value. */
final class SourceColumns {
  private static final List<String> UNITS =
      Arrays.stream(EpochUnit.values()).map(EpochUnit::toString).toList();

  private final Node node;
  private final Dialect dialect;
  private final @Nullable List<Column> schema;
  private final List<Column> columns = new ArrayList<>();
  private final Map<String, Origin> origins = new HashMap<>();

  /** With a schema's columns, only those declarations count that have a {@code meta.accrue}. */
  SourceColumns(Node node, Dialect dialect, @Nullable List<Column> schema) {
    this.node = node;
    this.dialect = dialect;
    this.schema = schema;
    if (schema != null) {
      columns.addAll(schema);
    }
    for (DeclaredColumn column : node.columns()) {
      try {
        if (!settings(column).isEmpty() || (schema == null && !isField(node, column))) {
          add(column);
        }
      } catch (AccrueException e) {
        throw e.at(column.location());
      }
    }
  }

  List<Column> columns() {
    return columns;
  }

  Map<String, Origin> origins() {
    return origins;
  }

  /** Whether the YAML gives a type to any part of the value, so that JSON needs no schema. */
  static boolean declaresValue(Node node) {
    return node.columns().stream()
        .anyMatch(
            column ->
                column.dataType() != null
                    && settings(column).text("from", "value").strip().startsWith("value"));
  }

  /** dbt documents a struct's fields as columns named parent.field. */
  static boolean isField(Node node, DeclaredColumn column) {
    return node.columns().stream()
        .anyMatch(parent -> column.name().startsWith(parent.name() + "."));
  }

  private static Mapping settings(DeclaredColumn column) {
    Mapping beside = column.properties().mapping("meta").mapping("accrue");
    Mapping configured = column.properties().mapping("config").mapping("meta").mapping("accrue");
    return beside.toBuilder().putAll(configured).build().allowOnly(List.of("from", "unit"));
  }

  private void add(DeclaredColumn declared) {
    Mapping settings = settings(declared);
    String unitName = settings.choice("unit", "", UNITS);
    EpochUnit unit =
        unitName.isEmpty() ? null : EpochUnit.valueOf(unitName.toUpperCase(Locale.ROOT));
    String from = settings.text("from");
    Origin origin =
        from == null
            ? new Origin(Origin.Part.VALUE, List.of(declared.name()), unit)
            : Origin.parse(from, unit);
    Column column = new Column(declared.name(), type(declared, origin));
    if (declared.dataType() != null) {
      origin = origin.narrowed(Narrowing.of(dialect, declared.dataType()));
    }
    if (unit != null && !column.type().hasDate() && column.type().kind() != SqlType.Kind.TIME) {
      throw new AccrueException(
              ErrorCode.SOURCE_SCHEMA,
              "column '" + column.name() + "' has a unit, but is no date or time")
          .withHelp("give it a data_type such as timestamp");
    }
    if (schema != null || !origin.equals(Origin.field(column.name()))) {
      origins.put(column.name(), origin);
    }
    for (int i = 0; schema != null && i < schema.size(); i++) {
      if (schema.get(i).name().equalsIgnoreCase(column.name())) {
        columns.set(i, column);
        return;
      }
    }
    columns.add(column);
  }

  private SqlType type(DeclaredColumn column, Origin origin) {
    SqlType implied =
        switch (origin.part()) {
          case VALUE -> inSchema(origin);
          case KEY -> origin.path().isEmpty() ? SqlType.STRING : null;
          case HEADER, TOPIC -> SqlType.STRING;
          case TIMESTAMP -> SqlType.TIMESTAMP;
          case PARTITION -> SqlType.INT32;
          case OFFSET -> SqlType.INT64;
        };
    if (column.dataType() != null) {
      return TypeNames.parse(dialect, column.dataType());
    }
    if (implied == null) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          "column '" + column.name() + "' of " + node + " has no data_type");
    }
    return implied;
  }

  private @Nullable SqlType inSchema(Origin origin) {
    if (schema == null) {
      return null;
    }
    if (origin.path().isEmpty()) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "'value' needs a field's name where a schema gives the columns");
    }
    FieldPath path = FieldPath.through(schema, origin.path());
    return path.insideJson().isEmpty() ? path.type() : null;
  }
}
