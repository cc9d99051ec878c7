package dev.accrue.schemas.avro;

import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.schemas.value.SchemaLimits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The columns that an Avro schema gives. */
public final class AvroTypes {
  static final SqlType DURATION =
      SqlType.struct(
          List.of(
              new Column("months", SqlType.INT64),
              new Column("days", SqlType.INT64),
              new Column("milliseconds", SqlType.INT64)));

  private final Deque<String> enclosing = new ArrayDeque<>();
  private final SchemaLimits limits = new SchemaLimits();

  private AvroTypes() {}

  /** A record's fields; a column for each type of a union; or else one column, "value". */
  public static List<Column> columns(Schema schema) {
    SqlType type = of(schema);
    return spreads(schema) ? type.fields() : List.of(new Column("value", type));
  }

  /** The field of a top-level record that gives a column; null for any other schema. */
  public static Schema.@Nullable Field field(@Nullable Schema schema, String column) {
    return schema != null && isRecord(schema) ? schema.getField(column) : null;
  }

  /** Null unless the field is a timestamp. */
  public static @Nullable EpochUnit epochUnit(Schema.@Nullable Field field) {
    List<Schema> branches = field == null ? List.of() : branches(field.schema());
    AvroKind kind = branches.size() == 1 ? AvroKind.of(branches.get(0)) : AvroKind.NULL;
    if (!SqlType.TIMESTAMP.equals(kind.type()) && !SqlType.DATETIME.equals(kind.type())) {
      return null;
    }
    return kind.unit();
  }

  /** Whether a top-level schema's parts are columns. */
  static boolean spreads(Schema schema) {
    List<Schema> branches = branches(schema);
    return branches.size() > 1
        || branches.stream().anyMatch(one -> isRecord(one) && !one.getFields().isEmpty());
  }

  static SqlType of(Schema schema) {
    return new AvroTypes().type(schema, 0);
  }

  /** The types other than null that a value may have. */
  static List<Schema> branches(Schema schema) {
    return (schema.isUnion() ? schema.getTypes() : List.of(schema))
        .stream().filter(branch -> branch.getType() != Schema.Type.NULL).toList();
  }

  /** The field that holds a branch, in the struct that stands for a union of several. */
  static String branchName(Schema union, Schema branch) {
    return switch (branch.getType()) {
      case RECORD, ENUM, FIXED -> {
        long namesakes =
            branches(union).stream()
                .filter(other -> other.getName().equalsIgnoreCase(branch.getName()))
                .count();
        yield namesakes == 1 ? branch.getName() : branch.getFullName().replace('.', '_');
      }
      default -> branch.getName() + "_value";
    };
  }

  public static boolean isRecord(Schema schema) {
    return schema.getType() == Schema.Type.RECORD;
  }

  private SqlType type(Schema schema, int depth) {
    limits.addField();
    AvroKind kind = AvroKind.of(schema);
    boolean nests = kind == AvroKind.RECORD || kind == AvroKind.ARRAY || kind == AvroKind.MAP;
    if (nests && depth >= SchemaLimits.MAX_DEPTH) {
      return SqlType.JSON;
    }
    return switch (kind) {
      case DECIMAL -> {
        LogicalTypes.Decimal decimal = (LogicalTypes.Decimal) schema.getLogicalType();
        yield SqlType.decimal(decimal.getPrecision(), decimal.getScale());
      }
      case ARRAY -> SqlType.array(type(schema.getElementType(), depth + 1));
      case MAP -> SqlType.map(SqlType.STRING, type(schema.getValueType(), depth + 1));
      case RECORD -> record(schema, depth);
      case UNION -> union(schema, depth);
      default -> Objects.requireNonNull(kind.type());
    };
  }

  private SqlType record(Schema schema, int depth) {
    // No struct can hold itself, and some warehouses have no struct without fields.
    if (enclosing.contains(schema.getFullName()) || schema.getFields().isEmpty()) {
      return SqlType.JSON;
    }
    enclosing.push(schema.getFullName());
    List<Column> columns = new ArrayList<>();
    for (Schema.Field field : schema.getFields()) {
      columns.add(new Column(field.name(), type(field.schema(), depth + 1)));
    }
    enclosing.pop();
    return SchemaLimits.struct(schema.getName(), columns);
  }

  private SqlType union(Schema schema, int depth) {
    List<Schema> branches = branches(schema);
    if (branches.size() <= 1) {
      return branches.isEmpty() ? SqlType.STRING : type(branches.get(0), depth);
    }
    return SqlType.struct(
        branches.stream()
            .map(branch -> new Column(branchName(schema, branch), type(branch, depth + 1)))
            .toList());
  }
}
