package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import com.google.common.primitives.Longs;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Casts from text. A call carries the dialect whose spellings it accepts; a target of another
 * dialect checks the text against that dialect's pattern before it casts.
 */
final class TextCasts {
  private static final String SPACE = "[ \t\n\r]*";
  private static final String WHOLE = "[-+]?[0-9]+";
  private static final String NUMBER = "[-+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([eE][-+]?[0-9]{1,3})?";
  private static final String DAY = "[0-9]{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])";
  private static final String CLOCK =
      "([01]?[0-9]|2[0-3]):[0-5]?[0-9](:[0-5]?[0-9]([.][0-9]{1,9})?)";
  private static final String ZONE = "( ?(Z|UTC|[-+](0[0-9]|1[0-5])(:?[0-5][0-9])?))?";

  private static final String BIGQUERY_CLOCK = CLOCK.replace("{1,9}", "{1,6}");
  private static final String BIGQUERY_ZONE =
      "( ?([Zz]|[-+](0?[0-9]|1[0-4])(:[0-5][0-9])?|[-+](0[0-9]|1[0-4])[0-5][0-9])"
          + "| (UTC|GMT|[A-Za-z]+(/[-A-Za-z_]+)+))?";

  /** A third argument, by which a call accepts just what BigQuery's CAST does. */
  private static final Literal AS_BIGQUERY_CASTS = Literal.of("cast");

  private TextCasts() {}

  static void define(FunctionTable table) {
    table.define("read").sql(w -> write(w, false)).jvm(call -> kernel(call, false));
    table.define("try read").sql(w -> write(w, true)).jvm(call -> kernel(call, true));
  }

  static Expr read(Dialect dialect, Expr value, SqlType type, boolean safe) {
    Expr text = value.type().kind() == Kind.STRING ? value : cast(value, STRING);
    if (dialect != BIGQUERY
        && type.hasDate()
        && text instanceof Literal word
        && word.value() instanceof String name
        && name.matches("(?i)epoch|now|today")) {
      Expr moment =
          name.equalsIgnoreCase("epoch") ? new Literal(Instant.EPOCH, TIMESTAMP) : Moments.now();
      return cast(name.equalsIgnoreCase("today") ? cast(moment, DATE) : moment, type);
    }
    return switch (type.kind()) {
      case JSON -> call(safe ? "try_parse_json" : "parse_json", type, text);
      case BYTES -> ByteFunctions.ofText(dialect, text);
      case INTERVAL -> IntervalFunctions.ofText(text);
      case ARRAY, MAP, STRUCT -> ArrayFunctions.ofText(dialect, text, type);
      default -> {
        List<Expr> arguments = new ArrayList<>(List.of(text, Literal.of(dialect.adapterType())));
        if (dialect == BIGQUERY && (type.isInteger() || type.hasDate() || type.equals(TIME))) {
          arguments.add(AS_BIGQUERY_CASTS);
        }
        yield call(safe ? "try read" : "read", type, arguments);
      }
    };
  }

  /** A timestamp in ISO's form, with up to nine decimal places, as formats read it. */
  static Expr readIso(Expr text, boolean safe) {
    return call(safe ? "try read" : "read", TIMESTAMP, text, Literal.of(BIGQUERY.adapterType()));
  }

  private static String pattern(Expr call) {
    SqlType type = call.type();
    if (call.children().size() < 3) {
      return pattern(Dialect.named(Exprs.textArgument(call, 1)), type);
    }
    String body =
        switch (type.kind()) {
          case DATE -> DAY;
          case TIME -> BIGQUERY_CLOCK;
          case DATETIME -> DAY + "([ Tt]" + BIGQUERY_CLOCK + ")?";
          case TIMESTAMP -> DAY + "([ Tt]" + BIGQUERY_CLOCK + BIGQUERY_ZONE + ")?";
          default -> SPACE + "(" + WHOLE + "|[-+]?0[xX][0-9a-fA-F]+)" + SPACE;
        };
    return "^" + body + "$";
  }

  /** A pattern in the syntax that every engine and Java share. */
  private static String pattern(Dialect dialect, SqlType type) {
    boolean strict = dialect == BIGQUERY;
    String day = strict ? DAY : "(" + DAY + "|" + DAY.replace(")-", ")/").replace("}-", "}/") + ")";
    String time =
        "([ T]"
            + CLOCK
            + (strict ? "" : "?")
            + (strict && type.equals(DATETIME) ? "" : ZONE)
            + ")?";
    String body =
        switch (type.kind()) {
          case BOOLEAN -> anyCase(words(dialect, true) + "|" + words(dialect, false));
          case INT16, INT32, INT64 -> dialect == DUCKDB ? NUMBER : WHOLE;
          case FLOAT32, FLOAT64 ->
              NUMBER + "|[-+]?(" + anyCase("inf|infinity") + ")|" + anyCase("nan");
          case DECIMAL -> NUMBER;
          case TIME -> CLOCK + (strict ? "" : "?");
          default -> {
            String moment = type.equals(DATE) && strict ? day : day + time;
            yield dialect == POSTGRES || dialect == REDSHIFT ? moment + "|[0-9]{8}" : moment;
          }
        };
    String space = type.equals(BOOLEAN) && (strict || dialect == DUCKDB) ? "" : SPACE;
    return "^" + space + "(" + body + ")" + space + "$";
  }

  private static String words(Dialect dialect, boolean truth) {
    return truth
        ? TypeNames.pick(dialect, "true", "true|t|yes|y|1", "true|t|yes|y|on|1", "true|t|yes|y|1")
        : TypeNames.pick(
            dialect, "false", "false|f|no|n|0", "false|f|no|n|off|0", "false|f|no|n|0");
  }

  private static String anyCase(String words) {
    return Pattern.compile("[a-z]")
        .matcher(words)
        .replaceAll(m -> "[" + m.group() + m.group().toUpperCase(Locale.ROOT) + "]");
  }

  private static Kernel kernel(Call call, boolean safe) {
    SqlType type = call.type();
    Pattern pattern = Pattern.compile(pattern(call));
    Kernel kernel =
        Kernels.values(
            r -> {
              String text = r.text(0);
              if (pattern.matcher(text).matches()) {
                return parse(type, text.strip());
              }
              if (safe) {
                return null;
              }
              throw ValueText.invalid(text, type.toString());
            });
    return safe ? Kernels.orNull(kernel) : kernel;
  }

  private static Object parse(SqlType type, String text) {
    return switch (type.kind()) {
      case INT16, INT32, INT64 -> {
        Long plain = Longs.tryParse(text);
        yield Casts.checked(type, plain != null ? plain : Casts.toLong(number(text), type));
      }
      case DECIMAL -> Decimals.fit(type, number(text));
      case DATE -> MomentText.parse(text, "date").local().toLocalDate();
      case DATETIME -> MomentText.parse(text, "timestamp").local();
      default -> ValueText.parse(type, text);
    };
  }

  private static BigDecimal number(String text) {
    if (text.contains("x") || text.contains("X")) {
      return new BigDecimal(new BigInteger(text.replaceFirst("0[xX]", ""), 16));
    }
    return (BigDecimal) ValueText.parse(Decimals.UNLIMITED, text);
  }

  private static String write(CallWriter w, boolean safe) {
    Dialect dialect = Dialect.named(Exprs.textArgument(w.expr(), 1));
    SqlType type = w.type();
    SqlType held = Types.inDialect(w.target(), type);
    if (safe && !type.isFloat() && !held.equals(type)) {
      return w.sql(Casts.cast(BIGQUERY, read(dialect, w.get(0), held, true), type, true));
    }
    boolean hasTry = w.on(BIGQUERY) || w.on(DUCKDB);
    String cast = !safe || !hasTry ? "cast" : w.on(BIGQUERY) ? "safe_cast" : "try_cast";
    if (w.on(dialect) && (hasTry || !safe) && !(w.on(REDSHIFT) && type.equals(BOOLEAN))) {
      return w.fill(cast + "({0} as {type})");
    }
    Expr text = w.get(0);
    String valid =
        w.pick(
            "regexp_contains({0}, {a})",
            "{0} ~ {a}", "{0} ~ {a}", "regexp_matches({0}, {a})", w.string(pattern(w.expr())));
    Expr trimmed = call("trim", STRING, text, Literal.of(" \t\n\r"));
    String value = castValid(w, cast, trimmed, dialect);
    if (safe) {
      return w.fill(
          "case when {a} then {b} end", valid, hasTry ? value : guardRange(w, trimmed, value));
    }
    Expr reason =
        StringFunctions.concat(Literal.of("'"), text, Literal.of("' is not a valid " + type));
    return w.fill(
        "case when {a} then {b} when {0} is not null then {c} end",
        valid, value, call("error", type, reason));
  }

  /** Casts text that matched the pattern, once it is in a spelling that the target reads alike. */
  private static String castValid(CallWriter w, String cast, Expr text, Dialect dialect) {
    SqlType type = w.type();
    if (type.equals(BOOLEAN)) {
      return w.fill("lower({a}) in ('" + words(dialect, true).replace("|", "', '") + "')", text);
    }
    boolean rounds = type.isInteger() ? dialect == DUCKDB : w.on(BIGQUERY) && type.precision() > 0;
    if (rounds) {
      return w.fill(
          cast + "(round(" + cast + "({a} as {b}), {c}) as {type})",
          text,
          TypeNames.write(w.target(), Decimals.UNLIMITED),
          type.scale());
    }
    if (type.isInteger() && w.arguments().size() == 3 && w.on(DUCKDB)) {
      // DuckDB reads hexadecimal only without a sign.
      return w.fill(
          cast
              + "(if({a} like '-0x%' or {a} like '-0X%', -"
              + cast
              + "(ltrim({a}, '-') as ubigint)::hugeint, "
              + cast
              + "(ltrim({a}, '+') as bigint)) as {type})",
          text);
    }
    Expr iso = text;
    if (type.hasDate() && !type.equals(DATE) && w.arguments().size() == 3) {
      iso = Regexes.replace(Regexes.replace(iso, "^([-0-9]+)t", "\\1T"), "([0-9] ?)z$", "\\1Z");
      iso = Regexes.replace(iso, "(:[0-9.]+ ?[-+])([0-9](:|$))", "\\10\\2");
    }
    if (type.hasDate() && dialect != BIGQUERY && (w.on(BIGQUERY) || w.on(DUCKDB))) {
      iso =
          Regexes.replace(
              call("replace", STRING, iso, Literal.of("/"), Literal.of("-")),
              "^([0-9]{4})([0-9]{2})([0-9]{2})$",
              "\\1-\\2-\\3");
      iso = Regexes.replace(iso, "([ T][0-9]+:[0-9]+)($|[^:0-9])", "\\1:00\\2");
      iso =
          type.equals(TIMESTAMP)
              ? iso
              : type.equals(DATE)
                  ? Regexes.replace(iso, "[ T].*", "")
                  : Regexes.replace(iso, "(:[0-9.]+)[-+ ZU].*", "\\1");
    }
    if (type.equals(TIMESTAMP) && !w.on(BIGQUERY)) {
      // Text with no zone would be read in the session's.
      iso =
          Regexes.replace(
              Regexes.replace(iso, "^([^:]+)$", "\\1 00:00:00"), "([ T][0-9:.]+)$", "\\1Z");
    }
    if (w.on(DUCKDB) && type.equals(TIMESTAMP)) {
      iso = Regexes.replace(Regexes.replace(iso, " ?UTC", "Z"), " ([-+Z])", "\\1");
    } else if (!w.on(DUCKDB) && !type.isNumeric() && !type.equals(DATE)) {
      iso = Regexes.replace(iso, "([.][0-9]{6})[0-9]+", "\\1");
    }
    return w.fill(cast + "({a} as {type})", iso);
  }

  /** Where a cast can't be tried, keeps it from what matches the pattern yet is out of range. */
  private static String guardRange(CallWriter w, Expr text, String value) {
    SqlType type = w.type();
    if (type.hasDate()) {
      String leapYear = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)";
      return w.fill(
          "case when {a} !~ {b} or {a} ~ {c} then {d} end",
          text,
          w.string("^(0000|[0-9]{4}[-/](0?2[-/](29|3[01])|(0?[469]|11)[-/]31))"),
          w.string("^" + leapYear + "[-/]0?2[-/]29"),
          value);
    }
    if (!type.isNumeric() || type.isFloat()) {
      return value;
    }
    Expr number =
        new Call(
            "read",
            List.of(text, Literal.of(w.target().adapterType())),
            w.on(POSTGRES) ? Decimals.UNLIMITED : FLOAT64);
    return w.fill("case when {a} then {b} end", Casts.inRange(number, type), value);
  }
}
