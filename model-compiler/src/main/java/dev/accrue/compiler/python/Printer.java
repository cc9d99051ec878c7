package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Python's {@code str} and {@code repr}. */
public final class Printer {
  private Printer() {}

  public static String str(Object value) {
    if (value instanceof String text) {
      return text;
    } else if (value instanceof Boolean flag) {
      return flag ? "True" : "False";
    } else if (value instanceof Double number) {
      return floating(number);
    } else if (value instanceof Tuple tuple) {
      return "(" + joined(tuple) + (tuple.size() == 1 ? ",)" : ")");
    } else if (value instanceof List<?> list) {
      return "[" + joined(list) + "]";
    } else if (value instanceof Set<?> set) {
      return set.isEmpty() ? "set()" : "{" + joined(List.copyOf(set)) + "}";
    } else if (value instanceof Map<?, ?> map) {
      Function<Object, String> entry = key -> repr(key) + ": " + repr(Values.item(map, key));
      return "{" + Limits.join(", ", Values.items(map), entry) + "}";
    } else if (value instanceof Temporal || value instanceof Duration || value instanceof ZoneId) {
      return Moments.str(value);
    } else if (value instanceof Invocable && !(value instanceof Instance)) {
      return "<function>";
    }
    return value.toString();
  }

  public static String repr(Object value) {
    if (value instanceof String text) {
      return quoted(text);
    } else if (value instanceof BigDecimal number) {
      return "Decimal('" + number + "')";
    } else if (value instanceof Temporal || value instanceof Duration) {
      throw new AccrueException(
              ErrorCode.TEMPLATE, "a date or time inside a list can't be printed as SQL")
          .withHelp("turn each into text first, as with | map('string') | list");
    }
    return value instanceof Undefined ? "Undefined" : str(value);
  }

  private static String joined(List<?> items) {
    return Limits.join(", ", items, Printer::repr);
  }

  private static String quoted(String text) {
    char quote = text.contains("'") && !text.contains("\"") ? '"' : '\'';
    StringBuilder out = new StringBuilder().append(quote);
    for (int c : text.codePoints().toArray()) {
      int escape = "\n\r\t\\".indexOf(c);
      if (escape >= 0 || c == quote) {
        out.append('\\').append(escape >= 0 ? "nrt\\".charAt(escape) : quote);
      } else if (isPrintable(c)) {
        out.appendCodePoint(c);
      } else {
        String form = c < 0x100 ? "\\x%02x" : c < 0x10000 ? "\\u%04x" : "\\U%08x";
        out.append(String.format(Locale.ROOT, form, c));
      }
    }
    return out.append(quote).toString();
  }

  private static boolean isPrintable(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.PRIVATE_USE,
          Character.UNASSIGNED ->
          false;
      default -> c == ' ' || !Character.isSpaceChar(c);
    };
  }

  private static String floating(double number) {
    if (!Double.isFinite(number)) {
      return Double.isNaN(number) ? "nan" : number > 0 ? "inf" : "-inf";
    } else if (number == 0) {
      return Double.toString(number);
    }
    // Java 17's own digits aren't always the shortest that give the number back.
    BigDecimal exact = new BigDecimal(number);
    BigDecimal shortest = exact.round(new MathContext(1, RoundingMode.HALF_EVEN));
    for (int digits = 2; shortest.doubleValue() != number; digits++) {
      shortest = exact.round(new MathContext(digits, RoundingMode.HALF_EVEN));
    }
    shortest = shortest.stripTrailingZeros();
    int exponent = exponent(shortest);
    if (exponent < -4 || exponent >= 16) {
      return scientific(shortest, shortest.precision() - 1);
    }
    return shortest.toPlainString() + (shortest.scale() > 0 ? "" : ".0");
  }

  /** The power of ten of the first digit. */
  static int exponent(BigDecimal number) {
    return number.signum() == 0 ? 0 : number.precision() - number.scale() - 1;
  }

  static String scientific(BigDecimal number, int decimals) {
    BigDecimal rounded = number.round(new MathContext(decimals + 1, RoundingMode.HALF_EVEN));
    int exponent = exponent(rounded);
    return rounded
            .scaleByPowerOfTen(-exponent)
            .setScale(decimals, RoundingMode.HALF_EVEN)
            .toPlainString()
        + String.format(Locale.ROOT, "e%+03d", exponent);
  }
}
