package dev.accrue.topology.encoding;

import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** SQL's order of raw values: NaN is highest, -0.0 is 0.0, and text goes by code point. */
public final class ValueOrder {
  private static final Comparator<Interval> INTERVALS =
      Comparator.comparing(
          ValueCodec::canonical,
          Comparator.comparingInt(Interval::months)
              .thenComparingInt(Interval::days)
              .thenComparingLong(Interval::micros));

  private ValueOrder() {}

  public static int compare(SqlType type, Object left, Object right) {
    if (left instanceof Long number) {
      return Long.compare(number, (Long) right);
    }
    return switch (type.kind()) {
      case FLOAT32, FLOAT64 -> Double.compare((Double) left + 0.0, (Double) right + 0.0);
      case DECIMAL -> ((BigDecimal) left).compareTo((BigDecimal) right);
      case BYTES -> Arrays.compareUnsigned((byte[]) left, (byte[]) right);
      case INTERVAL -> INTERVALS.compare((Interval) left, (Interval) right);
      case ARRAY, STRUCT, MAP -> compareParts(type, parts(left), parts(right));
      default -> compareText((String) left, (String) right);
    };
  }

  private static int compareText(String left, String right) {
    for (int i = 0; i < left.length() && i < right.length(); i++) {
      if (left.charAt(i) != right.charAt(i)) {
        return Integer.compare(left.codePointAt(i), right.codePointAt(i));
      }
    }
    return Integer.compare(left.length(), right.length());
  }

  /** Within a nested value NULL comes last. */
  private static int compareParts(SqlType type, List<?> left, List<?> right) {
    for (int i = 0; i < left.size() && i < right.size(); i++) {
      SqlType part = type.fields().get(i % type.fields().size()).type();
      Object first = toRaw(part, left.get(i));
      Object second = toRaw(part, right.get(i));
      int order =
          first == null || second == null
              ? Boolean.compare(first == null, second == null)
              : compare(part, first, second);
      if (order != 0) {
        return order;
      }
    }
    return Integer.compare(left.size(), right.size());
  }

  /** The values within a nested one; their types are its type's fields, over and over. */
  static List<?> parts(Object nested) {
    if (nested instanceof Map<?, ?> map) {
      List<@Nullable Object> parts = new ArrayList<>();
      map.forEach(
          (key, value) -> {
            parts.add(key);
            parts.add(value);
          });
      return parts;
    }
    return (List<?>) nested;
  }

  static @Nullable Object toRaw(SqlType type, @Nullable Object value) {
    Vector vector = new Vector(type, 1);
    vector.add(value);
    return ValueCodec.raw(vector, 0);
  }
}
