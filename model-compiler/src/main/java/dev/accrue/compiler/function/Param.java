package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What an argument must be. */
enum Param {
  ANY,
  /** Any value that will be compared or merged with the call's others. */
  VALUE,
  BOOLEAN,
  INTEGER,
  /** An integer that counts characters, digits, rows or units. */
  COUNT,
  /** Any number, with its own type. */
  NUMBER,
  /** Any number, as a double. */
  FLOAT,
  /** A constant from 0 to 1. */
  FRACTION,
  TEXT,
  /** Text of which a few characters are expected, such as a separator. */
  CHARS,
  BYTES,
  DATE,
  TIME,
  /** A date, a datetime or a timestamp, with its own type. */
  MOMENT,
  INTERVAL,
  PART,
  ZONE,
  /** The pattern of a LIKE. */
  PATTERN,
  REGEX,
  /** A constant format for dates and times. */
  FORMAT,
  /** A constant template in the manner of printf. */
  TEMPLATE,
  /** A constant word that chooses between behaviours. */
  OPTION,
  /** JSON, or text that holds it. */
  JSON,
  /** A constant JSON path. */
  PATH,
  /** The constant name of a field. */
  KEY,
  ARRAY,
  MAP,
  STRUCT;

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /**
   * The argument as this parameter wants it, or null if it doesn't fit.
   *
   * @param convert whether NULL, text constants and the dialect's implicit casts may be used
   */
  @Nullable Expr accept(Site site, Expr argument, boolean convert) {
    Dialect dialect = site.dialect();
    SqlType type = argument.type();
    if (takes(type)) {
      return switch (this) {
        case FLOAT, FRACTION -> cast(argument, SqlType.FLOAT64);
        case PART -> part(dialect, argument).literal();
        default -> argument;
      };
    }
    if (!convert || this == PART || this == MAP || this == STRUCT) {
      return null;
    }
    SqlType wanted = usualType();
    if (type.kind() == Kind.NULL) {
      return cast(argument, wanted);
    }
    if (argument instanceof Literal literal
        && type.kind() == Kind.STRING
        && literal.value() instanceof String text) {
      try {
        return this == NUMBER
            ? Literals.number(dialect, text.strip())
            : site.coerce(argument, this == MOMENT ? Types.momentType(dialect, text) : wanted);
      } catch (AccrueException notOfThisType) {
        return null;
      }
    }
    boolean toText = wanted.kind() == Kind.STRING;
    boolean implicit =
        (toText && (type.kind() == Kind.OTHER || type.kind() == Kind.JSON))
            || (dialect == REDSHIFT && toText && !type.isNested())
            || (dialect == REDSHIFT
                && type.kind() == Kind.STRING
                && (wanted.hasDate() || wanted.isNumeric()))
            || (dialect == REDSHIFT && wanted.isInteger() && type.isNumeric())
            || (dialect == DUCKDB && this == BOOLEAN && type.isInteger());
    return implicit ? site.cast(argument, wanted) : null;
  }

  private boolean takes(SqlType type) {
    return switch (this) {
      case ANY, VALUE -> true;
      case NUMBER, FLOAT, FRACTION -> type.isNumeric();
      case INTEGER, COUNT -> type.isInteger();
      case MOMENT -> type.hasDate();
      case JSON -> type.kind() == Kind.JSON || type.kind() == Kind.STRING;
      case MAP -> type.kind() == Kind.MAP;
      case STRUCT -> type.kind() == Kind.STRUCT;
      default -> type.kind() == usualType().kind();
    };
  }

  private SqlType usualType() {
    return switch (this) {
      case BOOLEAN -> SqlType.BOOLEAN;
      case INTEGER, COUNT, NUMBER -> SqlType.INT64;
      case FLOAT, FRACTION -> SqlType.FLOAT64;
      case BYTES -> SqlType.BYTES;
      case DATE -> SqlType.DATE;
      case TIME -> SqlType.TIME;
      case MOMENT -> SqlType.DATETIME;
      case INTERVAL -> SqlType.INTERVAL;
      case ARRAY -> SqlType.array(SqlType.STRING);
      default -> SqlType.STRING;
    };
  }

  private static DatePart part(Dialect dialect, Expr argument) {
    String name = Exprs.constantText(argument, "a date part");
    return dialect == BIGQUERY && name.equalsIgnoreCase("week")
        ? DatePart.WEEK_SUNDAY
        : DatePart.named(name);
  }
}
