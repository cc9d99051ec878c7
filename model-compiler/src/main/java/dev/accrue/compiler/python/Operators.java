package dev.accrue.compiler.python;

import com.google.common.collect.Sets;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Python's operators. Whole numbers have 64 bits here, and overflow is an error. */
public final class Operators {
  private static final MathContext DECIMALS = new MathContext(28, RoundingMode.HALF_EVEN);

  private Operators() {}

  /** One of {@code + - * / // % **}. */
  public static Object apply(String operator, Object left, Object right) {
    Object result;
    if (isNumber(left) && isNumber(right)) {
      result = arithmetic(operator, number(left), number(right));
    } else if (operator.equals("%") && left instanceof String form) {
      result = Formats.percent(form, right);
    } else if (operator.equals("*") && (left instanceof String || left instanceof List)) {
      result = repeat(left, Values.requireInteger(right));
    } else if (operator.equals("*") && (right instanceof String || right instanceof List)) {
      result = repeat(right, Values.requireInteger(left));
    } else if (operator.equals("+") && left instanceof String a && right instanceof String b) {
      Limits.checkCharacters(a.length() + b.length());
      result = a + b;
    } else if (operator.equals("+") && sameSequenceType(left, right)) {
      List<Object> both = Values.items(left);
      both.addAll(Values.items(right));
      Limits.checkItems(both.size());
      result = left instanceof Tuple ? new Tuple(both) : both;
    } else if (operator.equals("-") && left instanceof Set<?> a && right instanceof Set<?> b) {
      result = new LinkedHashSet<>(Sets.difference(a, b));
    } else {
      result = Moments.apply(operator, left, right);
    }
    if (result == null) {
      throw unsupported(operator, left, right);
    }
    return result;
  }

  public static Object negate(Object value) {
    return apply("*", isNumber(value) || value instanceof Duration ? value : number(value), -1L);
  }

  public static boolean equal(Object left, Object right) {
    if (isNumber(left) && isNumber(right)) {
      return !isNaN(left) && !isNaN(right) && compare(left, right) == 0;
    } else if (left instanceof List<?> a && right instanceof List<?> b) {
      return sameSequenceType(a, b)
          && a.size() == b.size()
          && IntStream.range(0, a.size()).allMatch(i -> equal(a.get(i), b.get(i)));
    } else if (left instanceof Map<?, ?> a && right instanceof Map<?, ?> b) {
      return a.keySet().equals(b.keySet())
          && a.keySet().stream().allMatch(key -> equal(Values.item(a, key), Values.item(b, key)));
    } else if (left instanceof ZonedDateTime a && right instanceof ZonedDateTime b) {
      return a.isEqual(b);
    }
    return left instanceof Undefined ? right instanceof Undefined : left.equals(right);
  }

  /** One of {@code == != < <= > >=}, {@code in} or {@code not in}. */
  public static boolean holds(String operator, Object left, Object right) {
    return switch (operator) {
      case "==" -> equal(left, right);
      case "!=" -> !equal(left, right);
      case "in" -> contains(right, left);
      case "not in" -> !contains(right, left);
      default -> {
        int order = compare(left, right);
        yield !isNaN(left)
            && !isNaN(right)
            && operator.contains(order == 0 ? "=" : order < 0 ? "<" : ">");
      }
    };
  }

  public static int compare(Object left, Object right) {
    if (left instanceof Long a && right instanceof Long b) {
      return a.compareTo(b);
    } else if (isNumber(left) && isNumber(right)) {
      double a = number(left).doubleValue();
      double b = number(right).doubleValue();
      return Double.isFinite(a) && Double.isFinite(b)
          ? exact(number(left)).compareTo(exact(number(right)))
          : Double.compare(a, b);
    } else if (left instanceof String a && right instanceof String b) {
      return Arrays.compare(a.codePoints().toArray(), b.codePoints().toArray());
    } else if (left instanceof List<?> a && right instanceof List<?> b && sameSequenceType(a, b)) {
      for (int i = 0; i < Math.min(a.size(), b.size()); i++) {
        if (!equal(a.get(i), b.get(i))) {
          return compare(a.get(i), b.get(i));
        }
      }
      return Integer.compare(a.size(), b.size());
    } else if (left instanceof Duration a && right instanceof Duration b) {
      return a.compareTo(b);
    } else if (left instanceof Temporal moment && left.getClass() == right.getClass()) {
      return Moments.between((Temporal) right, moment).compareTo(Duration.ZERO);
    }
    throw unsupported("<", left, right);
  }

  public static boolean isNumber(Object value) {
    return value instanceof Number || value instanceof Boolean;
  }

  public static Number number(Object value) {
    if (value instanceof Number number) {
      return number;
    } else if (value instanceof Boolean) {
      return Values.requireInteger(value);
    }
    throw Values.wrongType(value, "a number");
  }

  /** Every digit of a finite number. */
  public static BigDecimal exact(Number number) {
    if (number instanceof Double floating) {
      if (!Double.isFinite(floating)) {
        throw new AccrueException(
            ErrorCode.TEMPLATE, "expected a finite number, got " + Printer.str(floating));
      }
      return new BigDecimal(floating);
    }
    return number instanceof BigDecimal decimal ? decimal : BigDecimal.valueOf(number.longValue());
  }

  private static boolean isNaN(Object value) {
    return value instanceof Double number && number.isNaN();
  }

  private static boolean contains(Object container, Object item) {
    if (container instanceof String text) {
      return text.contains(Values.requireText(item));
    } else if (container instanceof Map<?, ?> map && item instanceof String) {
      return map.containsKey(item);
    }
    return Values.items(container).stream().anyMatch(other -> equal(other, item));
  }

  private static boolean sameSequenceType(Object left, Object right) {
    return left instanceof List
        && right instanceof List
        && (left instanceof Tuple) == (right instanceof Tuple);
  }

  private static Object repeat(Object sequence, long times) {
    if (sequence instanceof String text) {
      return Limits.repeat(text, times);
    }
    List<Object> items = Values.items(sequence);
    Limits.checkItems((double) items.size() * times);
    List<Object> repeated = new ArrayList<>();
    for (long i = 0; i < times && !items.isEmpty(); i++) {
      repeated.addAll(items);
    }
    return sequence instanceof Tuple ? new Tuple(repeated) : repeated;
  }

  private static @Nullable Object arithmetic(String operator, Number left, Number right) {
    boolean divides = operator.startsWith("/") || operator.equals("%");
    if ((divides && right.doubleValue() == 0)
        || (operator.equals("**") && left.doubleValue() == 0 && right.doubleValue() < 0)) {
      throw new AccrueException(ErrorCode.TEMPLATE, "division by zero");
    }
    if (left instanceof BigDecimal || right instanceof BigDecimal) {
      return left instanceof Double || right instanceof Double
          ? null
          : decimal(operator, exact(left), exact(right));
    } else if (left instanceof Long a && right instanceof Long b) {
      return whole(operator, a, b);
    }
    return floating(operator, left.doubleValue(), right.doubleValue());
  }

  private static Object whole(String operator, long a, long b) {
    if (operator.equals("/") || (operator.equals("**") && b < 0)) {
      return floating(operator, (double) a, (double) b);
    }
    return switch (operator) {
      case "+" -> Math.addExact(a, b);
      case "-" -> Math.subtractExact(a, b);
      case "*" -> Math.multiplyExact(a, b);
      case "//" -> b == -1 ? Math.negateExact(a) : Math.floorDiv(a, b);
      case "%" -> Math.floorMod(a, b);
      // Past 64 only the parity matters: any base but 0, 1 and -1 has overflowed.
      default -> BigInteger.valueOf(a).pow((int) Math.min(b, 64 + b % 2)).longValueExact();
    };
  }

  private static double floating(String operator, double a, double b) {
    double remainder = a % b;
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
      remainder += b;
    }
    return switch (operator) {
      case "+" -> a + b;
      case "-" -> a - b;
      case "*" -> a * b;
      case "/" -> a / b;
      case "//" -> Math.copySign(Math.rint((a - remainder) / b), a / b);
      case "%" -> Math.copySign(remainder, b);
      default -> {
        if (!Double.isFinite(Math.pow(a, b))) {
          throw new AccrueException(
              ErrorCode.TEMPLATE, "the result of ** is too large, or no real number");
        }
        yield Math.pow(a, b);
      }
    };
  }

  private static BigDecimal decimal(String operator, BigDecimal a, BigDecimal b) {
    return switch (operator) {
      case "+" -> a.add(b, DECIMALS);
      case "-" -> a.subtract(b, DECIMALS);
      case "*" -> a.multiply(b, DECIMALS);
      case "/" -> a.divide(b, DECIMALS);
      case "//" -> a.divide(b, 0, RoundingMode.DOWN);
      case "%" -> a.remainder(b);
      default -> a.pow(b.intValueExact(), DECIMALS);
    };
  }

  private static AccrueException unsupported(String operator, Object left, Object right) {
    if (left instanceof Undefined || right instanceof Undefined) {
      return ((Undefined) (left instanceof Undefined ? left : right)).failure();
    }
    String types = Values.typeName(left) + " and " + Values.typeName(right);
    boolean joinsText = operator.equals("+") && (left instanceof String || right instanceof String);
    return new AccrueException(ErrorCode.TEMPLATE, "'" + operator + "' doesn't work on " + types)
        .withHelp(joinsText ? "use ~ to join any values as text" : null);
  }
}
