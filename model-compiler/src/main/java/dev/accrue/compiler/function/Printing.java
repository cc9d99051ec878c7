package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Casts to text, in the spelling of the dialect that the call carries. */
final class Printing {
  static final String BIGQUERY_FLOAT_ON_DUCKDB =
      "replace(printf(case when cast(printf('%.15g', {0}) as double) = {0}"
          + " then '%.15g' else '%.17g' end, {0}), '-nan', 'nan')";
  private static final String BIGQUERY_FLOAT_ON_POSTGRES =
      "case when abs({0}) >= 'Infinity' then lower(replace(cast({0} as text), 'inity', ''))"
          + " when cast(cast({0} as numeric) as double precision) = {0} then cast({0} as text)"
          + " when abs({0}) >= 1e-4 and abs({0}) < 1e17"
          + " then cast(trim_scale(cast(to_char({0}, '9.9999999999999999EEEE') as numeric)) as text)"
          + " else regexp_replace(ltrim(to_char({0}, '9.9999999999999999EEEE')), '0*e', 'e') end";
  private static final String DUCKDB_FLOAT_ON_POSTGRES =
      "regexp_replace(case when abs({0}) >= 1e15 and abs({0}) < 1e16"
          + " then cast(cast(cast({0} as text) as numeric) as text)"
          + " else lower(replace(cast({0} as text), 'inity', '')) end, '^(-?[0-9]+)$', '\\1.0')";
  private static final String POSTGRES_FLOAT_ON_DUCKDB =
      "regexp_replace(replace(regexp_replace(regexp_replace(cast({0} as varchar),"
          + " '^(-?[0-9])([0-9]{15})[.]([0-9]+)$', '\\1.\\2\\3e+15'), '[.]0$|[.]?0*(e)', '\\1'),"
          + " 'inf', 'Infinity'), '-?nan', 'NaN')";

  private Printing() {}

  static void define(FunctionTable table) {
    table.define("print").sql(Printing::write).jvm(Printing::kernel).means(Printing::expand);
    table
        .define("print fixed")
        .sql("format('%.{#1}f', {0})", BIGQUERY)
        .sql("replace(printf('%.{#1}f', {0}), '-nan', 'nan')", DUCKDB)
        .values(
            r -> {
              double value = r.real(0);
              return Double.isFinite(value)
                  ? (Math.copySign(1, value) < 0 ? "-" : "")
                      + new BigDecimal(Math.abs(value))
                          .setScale((int) r.integer(1), RoundingMode.HALF_EVEN)
                          .toPlainString()
                  : printFloat(BIGQUERY, value);
            });
  }

  static Expr toText(Dialect dialect, Expr value, SqlType type) {
    SqlType from = value.type();
    Expr text = print(dialect, value);
    if (type.equals(SqlType.UUID)) {
      return asUuid(text);
    }
    int length = type.precision();
    if (length > 0
        && (from.kind() != Kind.STRING || from.precision() == 0 || from.precision() > length)) {
      return call("substr", type, text, Literal.of(1), Literal.of(length));
    }
    return cast(text, type);
  }

  /** Respells a UUID, in any case and with or without its hyphens and braces. */
  private static Expr asUuid(Expr text) {
    if (text instanceof Literal literal && literal.value() instanceof String spelt) {
      return new Literal(ValueText.parse(SqlType.UUID, spelt), SqlType.UUID);
    }
    Expr digits = call("lower", STRING, text);
    for (String mark : List.of("-", "{", "}")) {
      digits = call("replace", STRING, digits, Literal.of(mark), Literal.of(""));
    }
    Expr uuid = call("substr", STRING, digits, Literal.of(1), Literal.of(8));
    for (int start = 9; start <= 21; start += 4) {
      Expr group =
          call("substr", STRING, digits, Literal.of(start), Literal.of(start == 21 ? 12 : 4));
      uuid = StringFunctions.concat(uuid, Literal.of("-"), group);
    }
    return cast(uuid, SqlType.UUID);
  }

  /** The value as text; text itself stays as it is, with its length. */
  static Expr print(Dialect dialect, Expr value) {
    return switch (value.type().kind()) {
      case STRING -> value;
      case NULL, OTHER -> cast(value, STRING);
      case BYTES -> ByteFunctions.toText(dialect, value);
      default -> call("print", STRING, value, Literal.of(dialect.adapterType()));
    };
  }

  private static Dialect dialect(Expr call) {
    return Dialect.named(Exprs.textArgument(call, 1));
  }

  private static @Nullable String write(CallWriter w) {
    Dialect dialect = dialect(w.expr());
    SqlType type = w.type(0);
    if (type.hasDate() || type.equals(TIME)) {
      boolean alike =
          w.on(BIGQUERY) ? dialect == BIGQUERY : dialect != BIGQUERY && !type.equals(TIMESTAMP);
      return alike || type.equals(DATE) ? w.fill("cast({0} as {type})") : null;
    }
    if (type.equals(BOOLEAN) && w.on(REDSHIFT)) {
      return w.fill("case when {0} then 'true' when not {0} then 'false' end");
    }
    if (type.equals(JSON) && w.on(BIGQUERY)) {
      return w.fill("case when {0} is not null then to_json_string({0}) end");
    }
    if (w.on(dialect) || type.isInteger() || type.equals(BOOLEAN) || type.equals(JSON)) {
      return w.fill("cast({0} as {type})");
    }
    if (type.kind() == Kind.DECIMAL && type.precision() > 0) {
      if (w.on(BIGQUERY)) {
        return w.fill("format('%.{a}f', {0})", type.scale());
      }
      return w.fill(
          dialect == BIGQUERY && type.scale() > 0
              ? "rtrim(rtrim(cast({0} as {type}), '0'), '.')"
              : "cast({0} as {type})");
    }
    String template =
        switch (dialect) {
          case BIGQUERY ->
              TypeNames.pick(
                  w.target(), "", "", BIGQUERY_FLOAT_ON_POSTGRES, BIGQUERY_FLOAT_ON_DUCKDB);
          case DUCKDB -> w.on(POSTGRES) ? DUCKDB_FLOAT_ON_POSTGRES : "";
          case POSTGRES, REDSHIFT ->
              w.on(DUCKDB) ? POSTGRES_FLOAT_ON_DUCKDB : w.on(BIGQUERY) ? "" : "cast({0} as {type})";
        };
    if (template.isEmpty() || !type.equals(FLOAT64)) {
      throw w.unsupported(dialect.adapterType() + "'s text for a value of type " + type);
    }
    return w.fill(template);
  }

  /**
   * Moments, which BigQuery prints with 0, 3 or 6 decimal places and the others with the fewest.
   */
  private static @Nullable Expr expand(Call call) {
    Expr value = call.arguments().get(0);
    SqlType type = value.type();
    if (!type.hasDate() && !type.equals(TIME)) {
      return null;
    }
    Expr full =
        MomentFormats.format(value, type.equals(TIME) ? "%H:%M:%S.%f" : "%Y-%m-%d %H:%M:%S.%f");
    Expr text =
        dialect(call) == BIGQUERY
            ? Regexes.replace(full, "([.]000)?000$", "")
            : apply("rtrim", apply("rtrim", full, Literal.of("0")), Literal.of("."));
    return type.equals(TIMESTAMP) ? StringFunctions.concat(text, Literal.of("+00")) : text;
  }

  private static @Nullable Kernel kernel(Call call) {
    Dialect dialect = dialect(call);
    SqlType type = call.arguments().get(0).type();
    return switch (type.kind()) {
      case BOOLEAN, INT16, INT32, INT64, DATE, JSON ->
          Kernels.values(r -> String.valueOf(r.boxed(0)));
      case DECIMAL ->
          Kernels.values(
              r ->
                  (dialect == BIGQUERY ? r.decimal(0).stripTrailingZeros() : r.decimal(0))
                      .toPlainString());
      case FLOAT64 -> Kernels.values(r -> printFloat(dialect, r.real(0)));
      default -> null;
    };
  }

  static String printFloat(Dialect dialect, double value) {
    if (!Double.isFinite(value)) {
      String name = Double.toString(value);
      return dialect == BIGQUERY || dialect == DUCKDB
          ? name.replace("inity", "").toLowerCase(Locale.ROOT)
          : name;
    }
    // Double.toString gives surplus digits for some values before Java 19.
    BigDecimal digits =
        new BigDecimal(NumberOutput.toString(Math.abs(value), true)).stripTrailingZeros();
    int plainBelow = dialect == DUCKDB ? 16 : 15;
    if (dialect == BIGQUERY && digits.precision() > 15) {
      plainBelow = 17;
      digits =
          new BigDecimal(Math.abs(value))
              .round(new MathContext(17, RoundingMode.HALF_EVEN))
              .stripTrailingZeros();
    }
    int exponent = digits.precision() - digits.scale() - 1;
    String text =
        exponent < -4 || exponent >= plainBelow
            ? digits.movePointLeft(exponent).stripTrailingZeros().toPlainString()
                + String.format(Locale.ROOT, "e%+03d", exponent)
            : digits.toPlainString() + (dialect == DUCKDB && digits.scale() <= 0 ? ".0" : "");
    return Math.copySign(1, value) < 0 ? "-" + text : text;
  }
}
