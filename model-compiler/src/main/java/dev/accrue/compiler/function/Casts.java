package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT32;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Conversions between numbers, booleans and moments. Text has {@link TextCasts} and {@link
 * Printing}.
 */
final class Casts {
  /** A double's exact digits, from three parts that each fit a bigint. The extra is 2^62. */
  private static final String POSTGRES_EXACT_DOUBLE =
      "cast(cast(trunc({0} / {a}) as bigint) * {a}.0"
          + " + cast(trunc({0} - trunc({0} / {a}) * {a}) as bigint)"
          + " + cast(({0} - trunc({0})) * {a} as bigint) * {b} as {type})";

  private Casts() {}

  static void define(FunctionTable table) {
    table.define("cast").sql(Casts::write).jvm(Casts::kernel);
    table
        .define("cast by significant digits")
        .sql(
            w ->
                w.pick(
                    w.type().precision() == 0
                        ? "cast(format('%.{a}g', {0}) as {type})"
                        : "cast(round(cast(format('%.{a}g', {0}) as bignumeric), {b}) as {type})",
                    "cast({0} as {type})",
                    "cast({0} as {type})",
                    "cast(printf('%.{a}g', {0}) as {type})",
                    significantDigits(w.type(0)),
                    w.type().scale()))
        .jvm(
            call -> {
              MathContext digits =
                  new MathContext(
                      significantDigits(call.arguments().get(0).type()), RoundingMode.HALF_EVEN);
              return Kernels.values(
                  r ->
                      Decimals.fit(
                          call.type(),
                          exactly(r.real(0), call.type()).round(digits).stripTrailingZeros()));
            });
    table
        .define("cast by scaling")
        .sql("cast({0} as {type})", DUCKDB)
        .means(
            c -> {
              int scale = c.type().scale();
              Expr units =
                  apply(
                      "round",
                      apply(
                          "*", convert(c.arguments().get(0), FLOAT64), real(Math.pow(10, scale))));
              return convert(
                  Decimals.scaled(convert(units, Decimals.WIDE_INTEGER), scale), c.type());
            });
  }

  /** A cast as the dialect does it. */
  static Expr cast(Dialect dialect, Expr value, SqlType type, boolean safe) {
    SqlType from = value.type();
    if (from.equals(type) || from.kind() == Kind.NULL) {
      return convert(value, type);
    }
    if (Types.isText(type)) {
      return Printing.toText(dialect, value, type);
    }
    if (Types.isText(from)) {
      return TextCasts.read(dialect, value, type, safe);
    }
    if (from.kind() == Kind.JSON && !type.isNested()) {
      return TextCasts.read(
          dialect, JsonFunctions.scalarText(value), type, safe || dialect == REDSHIFT);
    }
    if (type.kind() == Kind.JSON) {
      return call("to_json", type, value);
    }
    if (!from.isNumeric() || !type.isNumeric()) {
      return convert(value, type);
    }
    Expr number = castNumber(dialect, value, type);
    return safe && !type.isFloat() && !widens(from, type)
        ? when(inRange(value, type), number)
        : number;
  }

  private static Expr castNumber(Dialect dialect, Expr value, SqlType type) {
    SqlType from = value.type();
    if (from.isFloat() && type.isInteger() && dialect != BIGQUERY) {
      return convert(apply("round_even", convert(value, FLOAT64)), type);
    }
    if (from.isFloat() && type.kind() == Kind.DECIMAL && dialect != BIGQUERY) {
      return call(
          dialect == DUCKDB && type.precision() > 0
              ? "cast by scaling"
              : "cast by significant digits",
          type,
          value);
    }
    if (dialect == REDSHIFT
        && type.kind() == Kind.DECIMAL
        && from.scale() > type.scale()
        && !(value instanceof Literal)) {
      return convert(apply("trunc_decimal", value, Literal.of(type.scale())), type);
    }
    return convert(value, type);
  }

  /** The conversion of no dialect; see {@link Exprs#cast}. */
  static Expr convert(Expr value, SqlType type) {
    SqlType from = value.type();
    if (from.equals(type)) {
      return value;
    }
    if (value instanceof Literal literal && literal.value() == null) {
      return nullOf(type);
    }
    if (Exprs.isCall(value, "error")) {
      return call("error", type, value.children());
    }
    if (Exprs.isCall(value, "cast") && type.kind() != Kind.DECIMAL) {
      Expr inner = value.children().get(0);
      if (widens(inner.type(), from) && converts(inner.type(), type)) {
        return convert(inner, type);
      }
    }
    if (converts(from, type)) {
      return call("cast", type, value);
    }
    if (Types.isText(from) || Types.isText(type)) {
      return cast(POSTGRES, value, type, false);
    }
    throw new AccrueException(ErrorCode.SQL_MEANING, "can't cast " + from + " to " + type);
  }

  private static boolean converts(SqlType from, SqlType to) {
    if (from.isNested()) {
      return from.kind() == to.kind() && from.fields().size() == to.fields().size();
    }
    return from.kind() == Kind.NULL
        || ((from.isNumeric() || from.equals(BOOLEAN)) && (to.isNumeric() || to.equals(BOOLEAN)))
        || (from.hasDate() && (to.hasDate() || (to.equals(TIME) && !from.equals(DATE))))
        || (Types.isText(from) && Types.isText(to));
  }

  /** Whether every value converts, and back again. */
  static boolean widens(SqlType from, SqlType to) {
    if (from.hasDate() || to.hasDate()) {
      return from.hasDate() && to.hasDate() && !to.equals(DATE);
    }
    if (!from.isNumeric() || !to.isNumeric() || from.isFloat() || to.isFloat()) {
      return false;
    }
    SqlType a = Decimals.typeOf(from);
    SqlType b = Decimals.typeOf(to);
    return b.precision() == 0
        || (b.scale() >= a.scale()
            && Decimals.wholeDigits(b) >= Decimals.wholeDigits(a)
            && (from.isInteger() || !to.isInteger()));
  }

  /** Whether the number, once rounded, fits an integer or decimal type. */
  static Expr inRange(Expr value, SqlType type) {
    BigDecimal half = BigDecimal.valueOf(5, type.scale() + 1);
    BigDecimal limit =
        switch (type.kind()) {
          case INT16 -> BigDecimal.valueOf(1L << 15);
          case INT32 -> BigDecimal.valueOf(1L << 31);
          case INT64 -> BigDecimal.valueOf(Long.MIN_VALUE).negate();
          default -> BigDecimal.TEN.pow(Math.min(Decimals.wholeDigits(type), 300));
        };
    BigDecimal low = type.isInteger() ? limit.add(half) : limit.subtract(half);
    return and(bound(value, ">", low.negate()), bound(value, "<", limit.subtract(half)));
  }

  private static Expr bound(Expr value, String operator, BigDecimal bound) {
    if (value.type().isFloat()) {
      return test(operator, convert(value, FLOAT64), real(bound.doubleValue()));
    }
    Expr exact = Decimals.exact(value);
    SqlType type = exact.type();
    BigDecimal rounded =
        type.precision() == 0 ? bound : bound.setScale(type.scale(), RoundingMode.UP);
    return type.precision() > 0 && rounded.precision() > type.precision()
        ? Literal.TRUE
        : test(operator, exact, new Literal(rounded, type));
  }

  static boolean sameIn(Dialect target, SqlType a, SqlType b) {
    return TypeNames.write(target, a).equals(TypeNames.write(target, b));
  }

  static AccrueException overflow(Object value, SqlType type) {
    return new AccrueException(
        ErrorCode.VALUE, "overflow: " + value + " is out of range for " + type);
  }

  static long checked(SqlType type, long value) {
    if (!ValueText.fits(type, value)) {
      throw overflow(value, type);
    }
    return value;
  }

  /** What PostgreSQL keeps of a float that it casts to a decimal. */
  private static int significantDigits(SqlType type) {
    return type.equals(FLOAT32) ? 6 : 15;
  }

  private static BigDecimal exactly(double value, SqlType type) {
    if (!Double.isFinite(value)) {
      throw overflow(value, type);
    }
    return new BigDecimal(value);
  }

  private static @Nullable Kernel kernel(Call call) {
    SqlType from = call.arguments().get(0).type();
    SqlType to = call.type();
    if (from.kind() == Kind.NULL) {
      return (row, out) -> out.addNull();
    }
    if (from.isNested()) {
      return NestedFunctions.castKernel(from, to);
    }
    if (Types.isText(from)) {
      return (row, out) -> row.copy(0, out);
    }
    if (from.hasDate()) {
      long unit = from.equals(DATE) ? Micros.PER_DAY : 1;
      return switch (to.kind()) {
        case DATE -> Kernels.longs(r -> Math.floorDiv(r.integer(0), Micros.PER_DAY));
        case TIME -> Kernels.longs(r -> Math.floorMod(r.integer(0), Micros.PER_DAY));
        default -> Kernels.longs(r -> r.integer(0) * unit);
      };
    }
    boolean decimal = from.kind() == Kind.DECIMAL;
    ToDoubleFunction<Row> real =
        from.isFloat()
            ? r -> r.real(0)
            : decimal ? r -> r.decimal(0).doubleValue() : r -> (double) r.integer(0);
    return switch (to.kind()) {
      case BOOLEAN -> Kernels.booleans(r -> real.applyAsDouble(r) != 0);
      case FLOAT64 -> Kernels.doubles(real);
      case FLOAT32 -> Kernels.doubles(r -> toFloat(real.applyAsDouble(r)));
      case DECIMAL ->
          Kernels.values(
              r ->
                  Decimals.fit(
                      to,
                      decimal
                          ? r.decimal(0)
                          : from.isFloat()
                              ? exactly(r.real(0), to)
                              : BigDecimal.valueOf(r.integer(0))));
      default ->
          Kernels.longs(
              r ->
                  checked(
                      to,
                      decimal
                          ? toLong(r.decimal(0), to)
                          : from.isFloat() ? toLong(r.real(0), to) : r.integer(0)));
    };
  }

  private static double toFloat(double value) {
    if (Float.isInfinite((float) value) && Double.isFinite(value)) {
      throw overflow(value, FLOAT32);
    }
    return (float) value;
  }

  private static long toLong(double value, SqlType type) {
    if (Double.isNaN(value) || value < -0x1p63 || value >= 0x1p63) {
      throw overflow(value, type);
    }
    return (long) Rounding.halfAway(value);
  }

  static long toLong(BigDecimal value, SqlType type) {
    BigInteger whole = value.setScale(0, RoundingMode.HALF_UP).toBigInteger();
    if (whole.bitLength() >= Long.SIZE) {
      throw overflow(value.toPlainString(), type);
    }
    return whole.longValue();
  }

  private static String write(CallWriter w) {
    SqlType from = w.type(0);
    SqlType to = w.type();
    if (from.hasDate()) {
      return writeMoment(w, from, to);
    }
    boolean dropsDigits =
        to.kind() == Kind.DECIMAL
            && to.precision() > 0
            && (from.isFloat() || from.scale() > to.scale() || from.equals(Decimals.UNLIMITED));
    if (from.kind() == Kind.STRING
        || (w.on(BIGQUERY) && !dropsDigits && sameIn(BIGQUERY, from, to))) {
      return w.sql(w.get(0));
    }
    if (from.kind() == Kind.ARRAY && w.on(BIGQUERY)) {
      return ArrayFunctions.writeBigQueryCast(w);
    }
    if (from.equals(BOOLEAN)) {
      return w.sql(
          when(
              w.get(0),
              convert(Literal.of(1), to),
              when(not(w.get(0)), convert(Literal.of(0), to))));
    }
    if (to.equals(BOOLEAN) && from.isNumeric()) {
      return w.sql(compare(w.get(0), "<>", 0));
    }
    if (from.isFloat() && to.isInteger() && !w.on(BIGQUERY)) {
      return w.fill("cast({a} as {type})", Rounding.wholeForCast(w));
    }
    if (from.isFloat() && to.kind() == Kind.DECIMAL && w.on(POSTGRES)) {
      return w.fill(POSTGRES_EXACT_DOUBLE, 1L << 62, new BigDecimal("0.5").pow(62).toPlainString());
    }
    if (from.isFloat() && to.kind() == Kind.DECIMAL && w.on(DUCKDB)) {
      return w.fill("cast(printf('%.60f', {0}) as {type})");
    }
    if (dropsDigits && w.on(BIGQUERY) && !to.equals(TypeNames.storedDecimal(BIGQUERY, to))) {
      return w.fill("cast(round(cast({0} as bignumeric), {a}) as {type})", to.scale());
    }
    return w.fill(
        dropsDigits && w.on(REDSHIFT) && !from.isFloat()
            ? "cast(round({0}, {a}) as {type})"
            : "cast({0} as {type})",
        to.scale());
  }

  /** DuckDB's own casts ask the session's zone, slowly; its epoch functions do neither. */
  private static String writeMoment(CallWriter w, SqlType from, SqlType to) {

    if (w.on(BIGQUERY)) {
      return w.fill(Exprs.isCall(w.get(0), "now") ? "current_{type}()" : "{type}({0})");
    }
    if (to.equals(TIMESTAMP)) {
      return w.on(DUCKDB)
          ? w.fill("make_timestamptz(epoch_us({0}))")
          : w.fill("{a} at time zone 'UTC'", convert(w.get(0), DATETIME));
    }
    if (!from.equals(TIMESTAMP)) {
      return w.fill("cast({0} as {type})");
    }
    String local =
        w.fill(w.on(DUCKDB) ? "make_timestamp(epoch_us({0}))" : "{0} at time zone 'UTC'");
    return to.equals(DATETIME) ? local : Literals.cast(w.target(), local, to);
  }
}
