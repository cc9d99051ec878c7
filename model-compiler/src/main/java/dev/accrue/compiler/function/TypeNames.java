package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Types as each dialect spells them. */
public final class TypeNames {
  private static final Pattern NESTED =
      Pattern.compile("(?is)(array|struct|row|map)\\s*[<(](.*)[>)]");
  private static final Pattern ARRAY_SUFFIX = Pattern.compile("(?is)(.+?)(?:\\[\\d*]|\\sarray)");
  private static final Pattern FIELD =
      Pattern.compile("(?s)(?:\"((?:[^\"]|\"\")*)\"|`([^`]*)`|(\\S+))\\s+(.+)");
  private static final Pattern SIZES =
      Pattern.compile("\\(\\s*(\\d{1,8}|max)\\s*(?:,\\s*(\\d{1,4})\\s*)?\\)");
  private static final int REDSHIFT_MAX_BYTES = 65_535;
  private static final Map<String, SqlType> NAMES = new HashMap<>();

  static {
    name(SqlType.BOOLEAN, "boolean,bool,logical");
    name(SqlType.INT16, "smallint,int2,int16,short,tinyint,int1,utinyint,byteint,smallserial");
    name(SqlType.INT32, "integer,int,int4,int32,signed,usmallint,serial");
    name(SqlType.INT64, "bigint,int8,int64,long,uinteger,bigserial");
    name(SqlType.decimal(20, 0), "ubigint");
    name(Decimals.WIDE_INTEGER, "hugeint,int128,uhugeint");
    name(Decimals.UNLIMITED, "numeric,decimal,dec");
    name(Decimals.BIGNUMERIC, "bignumeric,bigdecimal");
    name(SqlType.FLOAT32, "real,float4");
    name(SqlType.FLOAT64, "double precision,double,float8,float64,float");
    name(SqlType.STRING, "varchar,text,string,character varying,nvarchar");
    name(SqlType.UUID, "uuid");
    name(SqlType.STRING, "char,character,bpchar,nchar");
    name(SqlType.JSON, "json,jsonb,super");
    name(SqlType.BYTES, "bytes,bytea,blob,varbyte,varbinary,binary,binary varying");
    name(SqlType.DATE, "date");
    name(SqlType.TIME, "time,time without time zone");
    name(SqlType.DATETIME, "datetime,timestamp,timestamp without time zone");
    name(SqlType.DATETIME, "timestamp_s,timestamp_ms,timestamp_us,timestamp_ns");
    name(SqlType.TIMESTAMP, "timestamptz,timestamp with time zone");
    name(SqlType.INTERVAL, "interval");
  }

  private TypeNames() {}

  private static void name(SqlType type, String names) {
    Splitter.on(',').split(names).forEach(name -> NAMES.put(name, type));
  }

  /** The type that {@code text} names in a cast or a column's {@code data_type}. */
  public static SqlType parse(Dialect dialect, String text) {
    String name = text.strip();
    Matcher suffix = ARRAY_SUFFIX.matcher(name);
    if (suffix.matches()) {
      return SqlType.array(parse(dialect, suffix.group(1)));
    }
    Matcher nested = NESTED.matcher(name);
    return nested.matches() ? parseNested(dialect, nested) : parseScalar(dialect, name);
  }

  /** The type of a warehouse's column: {@link SqlType#OTHER} if only that warehouse knows it. */
  public static SqlType parseOrOther(Dialect dialect, String text) {
    try {
      return text.equalsIgnoreCase("uuid") ? SqlType.OTHER : parse(dialect, text);
    } catch (AccrueException unknown) {
      return SqlType.OTHER;
    }
  }

  private static SqlType parseNested(Dialect dialect, Matcher nested) {
    List<String> parts = splitAtCommas(nested.group(2));
    String kind = nested.group(1).toLowerCase(Locale.ROOT);
    if (kind.equals("array") && parts.size() == 1) {
      return SqlType.array(parse(dialect, parts.get(0)));
    }
    if (kind.equals("map") && parts.size() == 2) {
      return SqlType.map(parse(dialect, parts.get(0)), parse(dialect, parts.get(1)));
    }
    List<Column> fields = new ArrayList<>();
    for (String part : parts) {
      Matcher field = FIELD.matcher(part.strip());
      if (kind.equals("array") || kind.equals("map") || !field.matches()) {
        throw new AccrueException(ErrorCode.SQL_MEANING, "malformed type '" + nested.group() + "'");
      }
      String name =
          field.group(1) != null
              ? field.group(1).replace("\"\"", "\"")
              : field.group(field.group(2) != null ? 2 : 3);
      fields.add(new Column(name, parse(dialect, field.group(4))));
    }
    return SqlType.struct(fields);
  }

  private static List<String> splitAtCommas(String text) {
    List<String> parts = new ArrayList<>();
    int depth = 0;
    int start = 0;
    boolean quoted = false;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      quoted ^= c == '"' || c == '`';
      if (quoted) {
        continue;
      }
      depth += c == '(' || c == '<' ? 1 : c == ')' || c == '>' ? -1 : 0;
      if (c == ',' && depth == 0) {
        parts.add(text.substring(start, i));
        start = i + 1;
      }
    }
    parts.add(text.substring(start));
    return parts;
  }

  private static SqlType parseScalar(Dialect dialect, String text) {
    Matcher sizes = SIZES.matcher(text.toLowerCase(Locale.ROOT));
    boolean sized = sizes.find() && !sizes.group(1).equals("max");
    int size = sized ? Integer.parseInt(sizes.group(1)) : 0;
    int scale = sized && sizes.group(2) != null ? Integer.parseInt(sizes.group(2)) : 0;
    String name = sizes.replaceFirst(" ").strip().replaceAll("\\s+", " ");
    SqlType type = NAMES.get(name);
    if (type == null) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "unknown type '" + text + "'")
          .withHelp(Suggestions.didYouMean(name, NAMES.keySet()));
    }
    if (type.kind() == SqlType.Kind.DECIMAL && sized) {
      int most = dialect == POSTGRES ? 1000 : dialect == BIGQUERY ? 76 : Decimals.MAX_DIGITS;
      if (size == 0 || size > most || scale > size) {
        throw new AccrueException(
            ErrorCode.SQL_MEANING,
            "type '" + text + "' needs a precision from 1 to " + most + " and no larger scale");
      }
      return SqlType.decimal(size, scale);
    }
    if (type.equals(Decimals.UNLIMITED)) {
      return switch (dialect) {
        case BIGQUERY -> Decimals.NUMERIC;
        case REDSHIFT -> SqlType.decimal(18, 0);
        case POSTGRES -> type;
        case DUCKDB -> SqlType.decimal(18, 3);
      };
    }
    if (type.equals(SqlType.STRING)) {
      return dialect == DUCKDB ? type : SqlType.string(size);
    }
    if (dialect == BIGQUERY) {
      return type.isInteger() ? SqlType.INT64 : name.equals("timestamp") ? SqlType.TIMESTAMP : type;
    }
    boolean single = sized ? size <= 24 : dialect == DUCKDB;
    return name.equals("float") && single ? SqlType.FLOAT32 : type;
  }

  /**
   * The dialect's nearest type that holds {@code type}, valid both in a cast and for a column. What
   * PostgreSQL can't nest is {@code jsonb} there; in Redshift all that is nested is {@code super}.
   */
  public static String write(Dialect dialect, SqlType type) {
    return switch (type.kind()) {
      case BOOLEAN -> dialect == BIGQUERY ? "bool" : "boolean";
      case INT16 -> dialect == BIGQUERY ? "int64" : "smallint";
      case INT32, NULL -> dialect == BIGQUERY ? "int64" : "integer";
      case INT64 -> dialect == BIGQUERY ? "int64" : "bigint";
      case FLOAT32 -> dialect == BIGQUERY ? "float64" : "real";
      case FLOAT64 -> pick(dialect, "float64", "double precision", "double precision", "double");
      case DECIMAL -> writeDecimal(dialect, type);
      case STRING, OTHER -> writeString(dialect, type.precision());
      case JSON -> pick(dialect, "json", writeString(REDSHIFT, 0), "jsonb", "json");
      case BYTES -> pick(dialect, "bytes", "varbyte(1024000)", "bytea", "blob");
      case DATE -> "date";
      case TIME -> "time";
      case DATETIME -> dialect == BIGQUERY ? "datetime" : "timestamp";
      case TIMESTAMP -> dialect == BIGQUERY ? "timestamp" : "timestamptz";
      case INTERVAL -> "interval";
      case ARRAY, MAP, STRUCT -> writeNested(dialect, type);
    };
  }

  /** The decimal type in which {@code dialect} really holds values of {@code type}. */
  public static SqlType storedDecimal(Dialect dialect, SqlType type) {
    int whole = type.precision() - type.scale();
    return switch (dialect) {
      case POSTGRES -> type;
      case BIGQUERY ->
          type.precision() > 0 && type.scale() <= 9 && whole <= 29
              ? Decimals.NUMERIC
              : Decimals.BIGNUMERIC;
      case REDSHIFT, DUCKDB ->
          type.precision() == 0
              ? SqlType.decimal(Decimals.MAX_DIGITS, Decimals.FALLBACK_SCALE)
              : type.precision() <= Decimals.MAX_DIGITS
                  ? type
                  : SqlType.decimal(
                      Decimals.MAX_DIGITS, Math.min(type.scale(), Decimals.FALLBACK_SCALE));
    };
  }

  private static String writeDecimal(Dialect dialect, SqlType type) {
    SqlType stored = storedDecimal(dialect, type);
    if (dialect == BIGQUERY) {
      return stored.equals(Decimals.NUMERIC) ? "numeric" : "bignumeric";
    }
    // DuckDB's own sums are HUGEINT, and SQL that reads them divides a DECIMAL differently.
    if (dialect == DUCKDB && stored.equals(Decimals.WIDE_INTEGER)) {
      return "hugeint";
    }
    return stored.precision() == 0
        ? "numeric"
        : "decimal(" + stored.precision() + "," + stored.scale() + ")";
  }

  private static String writeString(Dialect dialect, int length) {
    // Redshift counts bytes, and a character takes up to four.
    long bytes = length == 0 ? REDSHIFT_MAX_BYTES : Math.min(4L * length, REDSHIFT_MAX_BYTES);
    return pick(dialect, "string", "varchar(" + bytes + ")", "text", "varchar");
  }

  private static String writeNested(Dialect dialect, SqlType type) {
    boolean array = type.kind() == SqlType.Kind.ARRAY;
    String fields =
        type.fields().stream()
            .map(field -> dialect.quote(field.name()) + " " + write(dialect, field.type()))
            .collect(joining(", "));
    String element = write(dialect, type.element());
    boolean map = type.kind() == SqlType.Kind.MAP;
    return switch (dialect) {
      case REDSHIFT -> "super";
      case POSTGRES -> array && !type.element().isNested() ? element + "[]" : "jsonb";
      case BIGQUERY ->
          array
              ? "array<" + element + ">"
              : map ? "array<struct<" + fields + ">>" : "struct<" + fields + ">";
      case DUCKDB ->
          array
              ? element + "[]"
              : map
                  ? "map(" + write(dialect, type.fields().get(0).type()) + ", " + element + ")"
                  : "struct(" + fields + ")";
    };
  }

  static String pick(
      Dialect dialect, String bigQuery, String redshift, String postgres, String duckDb) {
    return switch (dialect) {
      case BIGQUERY -> bigQuery;
      case REDSHIFT -> redshift;
      case POSTGRES -> postgres;
      case DUCKDB -> duckDb;
    };
  }
}
