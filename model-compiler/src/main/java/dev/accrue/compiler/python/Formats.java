package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.temporal.Temporal;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Python's {@code %} formatting and {@code str.format}. */
final class Formats {
  private static final Pattern PERCENT =
      Pattern.compile(
          "%(?:\\(([^)]*)\\))?([-+ 0]*)(\\d{0,6})(?:\\.(\\d{1,3}))?(.?)", Pattern.DOTALL);
  private static final Pattern FIELD =
      Pattern.compile("\\{\\{|}}|\\{(\\w*)([^{}!:]*)(?:!([rs]))?(?::([^{}]*))?}|[{}]");
  private static final Pattern STEP = Pattern.compile("\\.(\\w+)|\\[([^]]+)]");
  private static final Pattern SPEC =
      Pattern.compile(
          "(?:(.)?([<>^=]))?([-+ ])?(0)?(\\d{0,6})([,_])?(?:\\.(\\d{1,3}))?([a-zA-Z%]?)");

  private Formats() {}

  static String percent(String form, Object values) {
    Iterator<Object> next = (values instanceof Tuple tuple ? tuple : List.of(values)).iterator();
    String text = replace(PERCENT, form, field -> percentField(field, values, next));
    if (next.hasNext()
        && (values instanceof Tuple || !(values instanceof Map || values instanceof List))) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "the format has fewer fields than there are values");
    }
    return text;
  }

  private static String percentField(MatchResult field, Object values, Iterator<Object> next) {
    if (field.group().equals("%%")) {
      return "%";
    }
    String type = field.group(5);
    if (type.isEmpty() || !"srdifFeEgGxXo".contains(type)) {
      throw unsupported(field.group());
    } else if (field.group(1) == null && !next.hasNext()) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "the format has more fields than there are values");
    }
    Object value =
        field.group(1) == null ? next.next() : defined(Values.item(values, field.group(1)));
    String flags = field.group(2);
    String precision = field.group(4) == null ? "" : "." + field.group(4);
    if ("sr".contains(type)) {
      String text = type.equals("s") ? Printer.str(value) : Printer.repr(value);
      return formatted(text, (flags.contains("-") ? "<" : ">") + field.group(3) + precision);
    }
    Number number = Operators.number(value);
    if ("di".contains(type)) {
      number = Operators.exact(number).toBigInteger().longValueExact();
    }
    return formatted(
        number,
        (flags.contains("-") ? "<" : "")
            + (flags.contains("+") ? "+" : flags.contains(" ") ? " " : "")
            + (flags.contains("0") && !flags.contains("-") ? "0" : "")
            + field.group(3)
            + precision
            + type.replace('i', 'd'));
  }

  static String braces(String form, Arguments arguments) {
    Iterator<Object> next = arguments.positional().iterator();
    Map<String, Object> named = arguments.named();
    return replace(
        FIELD,
        form,
        field -> {
          String name = field.group(1);
          if (name == null) {
            if (field.group().length() == 1) {
              throw unsupported(form);
            }
            return field.group().substring(1);
          } else if (name.isEmpty() && !next.hasNext()) {
            throw new AccrueException(
                ErrorCode.TEMPLATE, "the format has more fields than there are values");
          }
          Object key = key(name);
          Object value =
              name.isEmpty()
                  ? next.next()
                  : defined(Values.item(key instanceof Long ? arguments.positional() : named, key));
          for (Matcher step = STEP.matcher(field.group(2)); step.find(); ) {
            value =
                step.group(1) != null
                    ? Values.attribute(value, step.group(1))
                    : Values.item(value, key(step.group(2)));
          }
          if (field.group(3) != null) {
            value = field.group(3).equals("r") ? Printer.repr(value) : Printer.str(value);
          }
          return formatted(value, Objects.requireNonNullElse(field.group(4), ""));
        });
  }

  private static Object key(String name) {
    return name.matches("\\d{1,9}") ? (Object) Long.parseLong(name) : name;
  }

  private static Object defined(Object value) {
    if (value instanceof Undefined undefined) {
      throw undefined.failure();
    }
    return value;
  }

  /** Replaces each match with literal text. */
  static String replace(Pattern pattern, String text, Function<MatchResult, String> replacement) {
    StringBuilder out = new StringBuilder();
    int done = 0;
    for (Matcher match = pattern.matcher(text); match.find(); done = match.end()) {
      out.append(text, done, match.start()).append(replacement.apply(match));
      Limits.checkCharacters(out.length());
    }
    return out.append(text, done, text.length()).toString();
  }

  private static String formatted(Object value, String spec) {
    if (spec.isEmpty()) {
      return Printer.str(value);
    } else if (value instanceof Temporal moment) {
      return MomentFormats.format(moment, spec);
    }
    Matcher parts = SPEC.matcher(spec);
    if (!parts.matches()) {
      throw unsupported(spec);
    }
    int precision = parts.group(7) == null ? -1 : Integer.parseInt(parts.group(7));
    int width = parts.group(5).isEmpty() ? 0 : Integer.parseInt(parts.group(5));
    boolean zeros = parts.group(4) != null;
    String fill = Objects.requireNonNullElse(parts.group(1), zeros ? "0" : " ");
    if (value instanceof String text && "s".contains(parts.group(8))) {
      Object cut = precision < 0 ? text : Values.slice(text, 0L, (long) precision, 1L);
      return pad(cut.toString(), Objects.requireNonNullElse(parts.group(2), "<"), width, fill);
    }
    Number number = Operators.number(value);
    String digits = digits(number, parts.group(8), precision);
    if (parts.group(6) != null) {
      if (zeros) {
        throw unsupported(spec);
      }
      int whole = digits.replaceFirst("\\D.*", "").length();
      digits =
          digits.substring(0, whole).replaceAll("\\B(?=(\\d{3})+$)", parts.group(6))
              + digits.substring(whole);
    }
    String sign =
        Math.copySign(1, number.doubleValue()) < 0
            ? "-"
            : Objects.requireNonNullElse(parts.group(3), "").replace("-", "");
    String align = Objects.requireNonNullElse(parts.group(2), zeros ? "=" : ">");
    return align.equals("=")
        ? sign + pad(digits, ">", width - sign.length(), fill)
        : pad(sign + digits, align, width, fill);
  }

  private static String digits(Number number, String type, int precision) {
    BigDecimal size = Operators.exact(number).abs();
    int decimals = precision < 0 ? 6 : precision;
    String kind = type.toLowerCase(Locale.ROOT);
    if ("dxob".contains(kind) && precision >= 0) {
      throw unsupported("." + precision + type);
    }
    String digits =
        switch (kind) {
          case "" -> Printer.str(number).replaceFirst("^-", "");
          case "d", "x", "o", "b" ->
              BigInteger.valueOf(Values.requireInteger(number))
                  .abs()
                  .toString(
                      kind.equals("d") ? 10 : kind.equals("x") ? 16 : kind.equals("o") ? 8 : 2);
          case "f" -> size.setScale(decimals, RoundingMode.HALF_EVEN).toPlainString();
          case "%" -> digits((Number) Operators.apply("*", number, 100L), "f", precision) + "%";
          case "e" -> Printer.scientific(size, decimals);
          case "g" -> general(size, Math.max(1, decimals));
          default -> throw unsupported(type);
        };
    return kind.equals(type) ? digits : digits.toUpperCase(Locale.ROOT);
  }

  private static String general(BigDecimal size, int digits) {
    BigDecimal rounded =
        size.round(new MathContext(digits, RoundingMode.HALF_EVEN)).stripTrailingZeros();
    int exponent = Printer.exponent(rounded);
    return exponent >= -4 && exponent < digits
        ? rounded.toPlainString()
        : Printer.scientific(rounded, rounded.precision() - 1);
  }

  /** Aligns left ({@code <}), right ({@code >}) or in the middle. */
  static String pad(String text, String align, long width, String fill) {
    long spare = width - Values.length(text);
    long before = align.equals("<") ? 0 : align.equals(">") ? spare : spare / 2;
    return Limits.repeat(fill, before) + text + Limits.repeat(fill, spare - before);
  }

  private static AccrueException unsupported(String form) {
    return new AccrueException(
        ErrorCode.TEMPLATE, "the format '" + form + "' is wrong or not supported");
  }
}
