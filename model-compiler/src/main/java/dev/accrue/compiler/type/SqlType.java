package dev.accrue.compiler.type;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * The type of a value, apart from any dialect's name for it.
 *
 * @param precision a decimal's digits, or a string's declared length; 0 for no limit
 * @param fields a struct's fields, an array's element, or a map's key and value
 */
public record SqlType(Kind kind, int precision, int scale, List<Column> fields) {
  /** Each kind names the Java class of its values, as literals and {@link Vector#get} hold them. */
  public enum Kind {
    /** Boolean. */
    BOOLEAN,
    /** Long. */
    INT16,
    /** Long. */
    INT32,
    /** Long. */
    INT64,
    /** Double. */
    FLOAT32,
    /** Double. */
    FLOAT64,
    /** BigDecimal. */
    DECIMAL,
    /** String. */
    STRING,
    /** String, holding JSON text. */
    JSON,
    /** byte[]. */
    BYTES,
    /** LocalDate. */
    DATE,
    /** LocalTime, to the microsecond. */
    TIME,
    /** LocalDateTime, to the microsecond: a clock reading with no zone. */
    DATETIME,
    /** Instant, to the microsecond. */
    TIMESTAMP,
    /** {@link Interval}. */
    INTERVAL,
    /** List of elements. */
    ARRAY,
    /** Map. */
    MAP,
    /** List of the fields' values, in order. */
    STRUCT,
    /** The type of a bare NULL. */
    NULL,
    /** A warehouse's own type that Accrue only passes along; String. */
    OTHER
  }

  public static final SqlType BOOLEAN = of(Kind.BOOLEAN);
  public static final SqlType INT16 = of(Kind.INT16);
  public static final SqlType INT32 = of(Kind.INT32);
  public static final SqlType INT64 = of(Kind.INT64);
  public static final SqlType FLOAT32 = of(Kind.FLOAT32);
  public static final SqlType FLOAT64 = of(Kind.FLOAT64);
  public static final SqlType STRING = of(Kind.STRING);

  /** Text in the one spelling that warehouses print, so that it is equal where the UUIDs are. */
  public static final SqlType UUID = new SqlType(Kind.STRING, 0, 1, List.of());

  public static final SqlType JSON = of(Kind.JSON);
  public static final SqlType BYTES = of(Kind.BYTES);
  public static final SqlType DATE = of(Kind.DATE);
  public static final SqlType TIME = of(Kind.TIME);
  public static final SqlType DATETIME = of(Kind.DATETIME);
  public static final SqlType TIMESTAMP = of(Kind.TIMESTAMP);
  public static final SqlType INTERVAL = of(Kind.INTERVAL);
  public static final SqlType NULL = of(Kind.NULL);
  public static final SqlType OTHER = of(Kind.OTHER);

  public SqlType {
    fields = List.copyOf(fields);
  }

  private static SqlType of(Kind kind) {
    return new SqlType(kind, 0, 0, List.of());
  }

  public static SqlType decimal(int precision, int scale) {
    return new SqlType(Kind.DECIMAL, precision, scale, List.of());
  }

  public static SqlType string(int length) {
    return new SqlType(Kind.STRING, length, 0, List.of());
  }

  public static SqlType array(SqlType element) {
    return new SqlType(Kind.ARRAY, 0, 0, List.of(new Column("element", element)));
  }

  public static SqlType map(SqlType key, SqlType value) {
    return new SqlType(Kind.MAP, 0, 0, List.of(new Column("key", key), new Column("value", value)));
  }

  public static SqlType struct(List<Column> fields) {
    return new SqlType(Kind.STRUCT, 0, 0, fields);
  }

  /** An array's element type, or a map's value type. */
  public SqlType element() {
    return fields.get(fields.size() - 1).type();
  }

  public boolean isInteger() {
    return kind == Kind.INT16 || kind == Kind.INT32 || kind == Kind.INT64;
  }

  public boolean isFloat() {
    return kind == Kind.FLOAT32 || kind == Kind.FLOAT64;
  }

  public boolean isNumeric() {
    return isInteger() || isFloat() || kind == Kind.DECIMAL;
  }

  /** Whether values name a day, with or without its time. */
  public boolean hasDate() {
    return kind == Kind.DATE || kind == Kind.DATETIME || kind == Kind.TIMESTAMP;
  }

  public boolean isNested() {
    return kind == Kind.ARRAY || kind == Kind.MAP || kind == Kind.STRUCT;
  }

  @Override
  public String toString() {
    String name = kind.name().toLowerCase(Locale.ROOT);
    if (isNested()) {
      return fields.stream()
          .map(field -> (kind == Kind.STRUCT ? field.name() + " " : "") + field.type())
          .collect(Collectors.joining(", ", name + "<", ">"));
    }
    if (precision == 0) {
      return equals(UUID) ? "uuid" : name;
    }
    return name + "(" + precision + (kind == Kind.DECIMAL ? "," + scale : "") + ")";
  }
}
