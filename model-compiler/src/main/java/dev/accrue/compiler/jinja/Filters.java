package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Json;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Operators;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.TextMethods;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.python.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Jinja's filters of texts and numbers, and dbt's. Those of sequences are {@link ListFilters}. */
final class Filters {
  private static final Pattern TITLE_WORD = Pattern.compile("[^-\\s({\\[<]+");
  private static final Pattern FLOAT =
      Pattern.compile("(?i)[-+]?(?:(?:\\d+\\.?\\d*|\\.\\d+)(?:e[-+]?\\d+)?)");
  private static final Pattern WORD = Pattern.compile("\\w+", Pattern.UNICODE_CHARACTER_CLASS);

  private Filters() {}

  static Object apply(String name, Object value, Arguments arguments, Rendering rendering) {
    Invocable filter = find(name, value, rendering);
    if (filter == null) {
      filter = ListFilters.find(name, value, rendering);
    }
    if (filter == null) {
      throw new AccrueException(ErrorCode.TEMPLATE, "unknown Jinja filter '" + name + "'");
    }
    return arguments.passTo(name, filter);
  }

  private static @Nullable Invocable find(String name, Object value, Rendering rendering) {
    return switch (name) {
      case "string", "safe" -> a -> Printer.str(value);
      case "lower", "upper", "capitalize" -> a -> method(value, name, a);
      case "trim" -> a -> method(value, "strip", a);
      case "center" -> a -> method(value, name, Arguments.of(a.get(0, "width", 80L)));
      case "title" ->
          a ->
              TITLE_WORD
                  .matcher(Printer.str(value))
                  .replaceAll(
                      word -> Matcher.quoteReplacement(TextMethods.capitalize(word.group())));
      case "replace" ->
          a ->
              method(
                  value,
                  name,
                  Arguments.of(
                      Printer.str(a.get(0, "old")),
                      Printer.str(a.get(1, "new")),
                      a.get(2, "count", -1L)));
      case "format" ->
          a ->
              Operators.apply(
                  "%",
                  Printer.str(value), a.named().isEmpty() ? new Tuple(a.positional()) : a.named());
      case "indent" -> a -> indent(Values.requireText(value), a);
      case "truncate" -> a -> truncate(Values.requireText(value), a);
      case "wordcount" -> a -> WORD.matcher(Printer.str(value)).results().count();
      case "escape", "e", "forceescape" -> a -> escape(Printer.str(value));
      case "urlencode" -> a -> urlEncode(Values.requireText(value));
      case "tojson" -> a -> htmlSafe(Json.write(value, true, a.number(0, "indent", -1)));
      case "default", "d" ->
          a -> {
            Object fallback = Objects.requireNonNullElse(a.find(0, "default_value"), "");
            boolean alsoFalse = a.flag(1, "boolean");
            return value instanceof Undefined || (alsoFalse && !Values.isTrue(value))
                ? fallback
                : value;
          };
      case "attr" ->
          a ->
              Objects.requireNonNullElse(
                  Values.findAttribute(value, a.text(0, "name")),
                  Undefined.because("there is no attribute '" + a.text(0, "name") + "'"));
      case "int" -> a -> toInteger(value, fallback(a, 0L), a.number(1, "base", 10));
      case "float" -> a -> toFloat(value, fallback(a, 0.0));
      case "abs" -> a -> abs(Operators.number(value));
      case "round" ->
          a ->
              round(
                  Operators.number(value),
                  a.number(0, "precision", 0),
                  a.text(1, "method", "common"));
      case "is_list" -> a -> value instanceof List && !(value instanceof Tuple);
      case "as_text", "as_bool", "as_number", "as_native" -> a -> rendering.mark(name, value);
      default -> null;
    };
  }

  static Object method(Object value, String name, Arguments arguments) {
    return Values.call(Values.attribute(Printer.str(value), name), arguments);
  }

  private static Object fallback(Arguments arguments, Object zero) {
    return Objects.requireNonNullElse(arguments.find(0, "default"), zero);
  }

  private static String indent(String text, Arguments a) {
    Object width = a.get(0, "width", 4L);
    String margin =
        width instanceof String given ? given : Limits.repeat(" ", Values.requireInteger(width));
    String first = a.flag(1, "first") ? margin : "";
    boolean blank = a.flag(2, "blank");
    List<String> lines = TextMethods.lines(text + "\n", false);
    return first
        + lines.get(0)
        + Limits.join(
            "",
            lines.subList(1, lines.size()),
            line -> "\n" + (blank || !line.equals("") ? margin : "") + line);
  }

  private static String truncate(String text, Arguments a) {
    long length = a.number(0, "length", 255);
    boolean inWords = a.flag(1, "killwords");
    String end = a.text(2, "end", "...");
    if (Values.length(text) <= length + a.number(3, "leeway", 5)) {
      return text;
    }
    String cut = Values.slice(text, 0L, length - Values.length(end), 1L).toString();
    return (inWords || !cut.contains(" ") ? cut : cut.substring(0, cut.lastIndexOf(' '))) + end;
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("'", "&#39;")
        .replace("\"", "&#34;");
  }

  private static String urlEncode(String text) {
    return new com.google.common.net.PercentEscaper("_.-~/", false).escape(text);
  }

  private static String htmlSafe(String json) {
    return json.replace("<", "\\u003c")
        .replace(">", "\\u003e")
        .replace("&", "\\u0026")
        .replace("'", "\\u0027");
  }

  private static String numeral(String text) {
    return TextMethods.SPACE.trimFrom(text).replaceAll("(?<=\\w)_(?=\\w)", "");
  }

  private static Object toInteger(Object value, Object fallback, long base) {
    Object number = value;
    if (value instanceof String text) {
      try {
        String prefix = base == 16 ? "0x" : base == 8 ? "0o" : base == 2 ? "0b" : "";
        return new BigInteger(numeral(text).replaceFirst("(?i)^" + prefix, ""), (int) base)
            .longValueExact();
      } catch (NumberFormatException e) {
        number = toFloat(value, None.NONE);
      }
    } else if (value instanceof Undefined undefined) {
      throw undefined.failure();
    }
    return Operators.isNumber(number) && !number.equals(Double.NaN)
        ? Operators.exact(Operators.number(number)).toBigInteger().longValueExact()
        : fallback;
  }

  private static Object toFloat(Object value, Object fallback) {
    if (value instanceof String text) {
      String numeral = TextMethods.lower(numeral(text));
      if (numeral.matches("[-+]?(inf|infinity|nan)")) {
        return Double.valueOf(numeral.replaceFirst("inf.*", "Infinity").replace("nan", "NaN"));
      }
      return FLOAT.matcher(numeral).matches() ? Double.valueOf(numeral) : fallback;
    } else if (value instanceof Undefined undefined) {
      throw undefined.failure();
    }
    return Operators.isNumber(value) ? (Object) Operators.number(value).doubleValue() : fallback;
  }

  private static Object abs(Number number) {
    return Math.copySign(1, number.doubleValue()) < 0 ? Operators.negate(number) : number;
  }

  private static Object round(Number number, long precision, String method) {
    if (Math.abs(precision) > 18) {
      throw new AccrueException(ErrorCode.TEMPLATE, "round takes a precision between -18 and 18");
    } else if (method.equals("ceil") || method.equals("floor")) {
      Object scale = Operators.apply("**", 10L, precision);
      RoundingMode mode = method.equals("ceil") ? RoundingMode.CEILING : RoundingMode.FLOOR;
      BigDecimal scaled = Operators.exact((Number) Operators.apply("*", number, scale));
      return Operators.apply("/", scaled.setScale(0, mode).longValueExact(), scale);
    } else if (!method.equals("common")) {
      throw new AccrueException(ErrorCode.TEMPLATE, "round's method must be common, ceil or floor");
    }
    BigDecimal rounded = Operators.exact(number).setScale((int) precision, RoundingMode.HALF_EVEN);
    if (number instanceof Double floating) {
      return Math.copySign(rounded.doubleValue(), floating);
    }
    return number instanceof Long ? (Object) rounded.longValueExact() : rounded;
  }

  /** Reads a text as a Python literal, as dbt's {@code as_} filters do. */
  static Object convert(String filter, String text) {
    Object read = text;
    if (!filter.equals("as_text")) {
      try {
        Globals noNames =
            name -> {
              throw new AccrueException(ErrorCode.TEMPLATE, "a literal has no names");
            };
        // Outside quotes a literal has a sign only at the start of a number.
        read =
            text.matches("(?s)\\s*([\\[({'\"].*|[-+]?[\\w.]+([eE][-+]\\d+)?)\\s*")
                ? new Rendering(noNames)
                    .evaluate(Template.parse("{{ " + text + " }}", Location.of(filter)))
                : text;
      } catch (AccrueException noLiteral) {
        read = text;
      }
    }
    if (filter.equals("as_bool") && !(read instanceof Boolean)) {
      throw new AccrueException(ErrorCode.TEMPLATE, "as_bool needs True or False");
    } else if (filter.equals("as_number") && !(read instanceof Number)) {
      throw new AccrueException(ErrorCode.TEMPLATE, "as_number needs a number");
    }
    return read;
  }
}
