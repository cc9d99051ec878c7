package dev.accrue.compiler.context;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.TextMethods;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * dbt's column object.
 *
 * @param dataType with its size, as in {@code numeric(12, 2)}
 */
public record RelationColumn(String name, String dataType, Dialect dialect) implements Instance {
  private static final Pattern TYPE = Pattern.compile("(.*?) *\\((\\d+)(?:, *(\\d+))?\\)");

  public static RelationColumn of(Column column, Dialect dialect) {
    String type =
        column.type().kind() == SqlType.Kind.OTHER
            ? "other"
            : TypeNames.write(dialect, column.type());
    // Each warehouse's catalog has its own letter case, and macros compare with it.
    boolean upper = dialect == Dialect.BIGQUERY || dialect == Dialect.DUCKDB;
    return new RelationColumn(
        column.name(),
        upper && !column.type().isNested() ? TextMethods.upper(type) : type,
        dialect);
  }

  @Override
  public @Nullable Object attribute(String key) {
    Matcher sized = TYPE.matcher(dataType);
    boolean hasSize = sized.matches();
    Object size = hasSize ? Long.valueOf(sized.group(2)) : None.NONE;
    SqlType type = TypeNames.parseOrOther(dialect, dataType);
    boolean isString = type.kind() == SqlType.Kind.STRING;
    boolean isDecimal = type.kind() == SqlType.Kind.DECIMAL;
    return switch (key) {
      case "name", "column" -> name;
      case "quoted" -> dialect.quote(name);
      case "data_type" -> dataType;
      case "dtype" -> hasSize ? sized.group(1) : dataType;
      case "char_size" -> isString ? size : None.NONE;
      case "numeric_precision" -> isDecimal ? size : None.NONE;
      case "numeric_scale" -> isDecimal && hasSize ? (Object) (long) type.scale() : None.NONE;
      case "mode" -> type.kind() == SqlType.Kind.ARRAY ? "REPEATED" : "NULLABLE";
      case "is_string" -> constant(isString);
      case "is_integer" -> constant(type.isInteger());
      case "is_float" -> constant(type.isFloat());
      case "is_numeric" -> constant(isDecimal);
      case "is_number" -> constant(type.isNumeric());
      case "string_size" -> constant(hasSize ? size : 256L);
      case "literal" ->
          Invocable.of(a -> "cast(" + Printer.str(a.get(0, "value")) + " as " + dataType + ")");
      default -> null;
    };
  }

  private static Invocable constant(Object value) {
    return arguments -> value;
  }

  /** {@code api.Column}. */
  public record Factory(Dialect dialect) implements Instance, Invocable {
    @Override
    public Object call(Arguments a) {
      return new RelationColumn(a.text(0, "column"), a.text(1, "dtype"), dialect);
    }

    @Override
    public @Nullable Invocable attribute(String name) {
      return switch (name) {
        case "create", "from_description" ->
            a -> new RelationColumn(a.text(0, "name"), translate(a.text(1, "dtype")), dialect);
        case "translate_type" -> a -> translate(a.text(0, "dtype"));
        case "string_type" ->
            a ->
                dialect == Dialect.BIGQUERY
                    ? "STRING"
                    : "character varying(" + a.number(0, "size") + ")";
        case "numeric_type" ->
            a ->
                a.text(0, "dtype")
                    + (dialect == Dialect.BIGQUERY || a.get(1, "precision") == None.NONE
                        ? ""
                        : "(" + a.get(1, "precision") + "," + a.get(2, "scale") + ")");
        default -> null;
      };
    }

    private String translate(String type) {
      Map<String, String> labels =
          dialect == Dialect.BIGQUERY
              ? Map.of("TEXT", "STRING", "FLOAT", "FLOAT64", "INTEGER", "INT64", "BIGINT", "INT64")
              : Map.of("STRING", "TEXT");
      return labels.getOrDefault(TextMethods.upper(type), type);
    }
  }
}
