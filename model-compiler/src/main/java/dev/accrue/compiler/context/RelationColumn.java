package dev.accrue.compiler.context;

import static java.util.stream.Collectors.joining;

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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * dbt's column object.
 *
 * @param dataType as the warehouse's catalog names it, with its size, as in {@code numeric(12,2)}
 */
public record RelationColumn(String name, String dataType, Dialect dialect) implements Instance {
  private static final Pattern TYPE = Pattern.compile("(.*?) *\\((\\d+)(?:, *(\\d+))?\\)");

  public static RelationColumn of(Column column, Dialect dialect) {
    return new RelationColumn(column.name(), catalogName(column.type(), dialect), dialect);
  }

  /** Macros compare with these names, letter case included. */
  public static String catalogName(SqlType type, Dialect dialect) {
    if (type.kind() == SqlType.Kind.OTHER) {
      return "other";
    }
    String written =
        dialect == Dialect.POSTGRES && type.kind() == SqlType.Kind.STRING && type.precision() > 0
            ? "varchar(" + type.precision() + ")"
            : TypeNames.write(dialect, type);
    if (type.isNested()) {
      return written;
    }
    return switch (dialect) {
      case BIGQUERY -> written.equals("bool") ? "BOOLEAN" : TextMethods.upper(written);
      case DUCKDB -> TextMethods.upper(written.replace("timestamptz", "timestamp with time zone"));
      case POSTGRES, REDSHIFT ->
          written
              .replaceFirst("^time(stamp)?$", "$0 without time zone")
              .replace("timestamptz", "timestamp with time zone")
              .replaceFirst("^varchar", "character varying")
              .replaceFirst("^decimal", "numeric");
    };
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
      case "data_type", "expanded_data_type" -> dataType;
      case "dtype" ->
          dialect == Dialect.BIGQUERY && type.isNested()
              ? nestedName(type)
              : hasSize ? sized.group(1) : dataType;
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
      case "can_expand_to" ->
          Invocable.of(
              a ->
                  isString
                      && a.get(0, "other_column") instanceof RelationColumn other
                      && other.length() > length());
      case "fields" -> new ArrayList<>(fields(type));
      case "flatten" -> Invocable.of(a -> new ArrayList<>(leaves().toList()));
      case "is_array" -> constant(type.kind() == SqlType.Kind.ARRAY);
      case "is_struct" -> constant(type.kind() == SqlType.Kind.STRUCT);
      case "literal" ->
          Invocable.of(a -> "cast(" + Printer.str(a.get(0, "value")) + " as " + dataType + ")");
      default -> new Factory(dialect).attribute(key);
    };
  }

  /** A text's size, for which dbt takes 256 if there is none; 0 for other types. */
  private int length() {
    SqlType type = TypeNames.parseOrOther(dialect, dataType);
    return type.kind() != SqlType.Kind.STRING ? 0 : type.precision() == 0 ? 256 : type.precision();
  }

  private static SqlType withoutArray(SqlType type) {
    return type.kind() == SqlType.Kind.ARRAY ? type.element() : type;
  }

  private String nestedName(SqlType type) {
    return withoutArray(type).isNested() ? "RECORD" : catalogName(type.element(), dialect);
  }

  private List<RelationColumn> fields(SqlType type) {
    return withoutArray(type).fields().stream().map(field -> of(field, dialect)).toList();
  }

  /** The innermost fields of a struct, each named by its path. */
  private Stream<RelationColumn> leaves() {
    List<RelationColumn> fields = fields(TypeNames.parseOrOther(dialect, dataType));
    return fields.isEmpty()
        ? Stream.of(this)
        : fields.stream()
            .flatMap(
                field ->
                    new RelationColumn(name + "." + field.name, field.dataType, dialect).leaves());
  }

  @Override
  public String toString() {
    return "<Column " + name + " (" + dataType + ")>";
  }

  private static Invocable constant(Object value) {
    return arguments -> value;
  }

  /** {@code api.Column}. */
  public record Factory(Dialect dialect) implements Instance, Invocable {
    @Override
    public Object call(Arguments a) {
      String sizes =
          Stream.of(
                  a.get(2, "char_size", None.NONE),
                  a.get(3, "numeric_precision", None.NONE),
                  a.get(4, "numeric_scale", None.NONE))
              .filter(size -> size instanceof Number)
              .map(Printer::str)
              .collect(joining(","));
      String type = a.text(1, "dtype");
      boolean isSized = !sizes.isEmpty() && type.matches("(?i).*(char|varying|numeric|decimal).*");
      return new RelationColumn(
          a.text(0, "column"), isSized ? type + "(" + sizes + ")" : type, dialect);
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
