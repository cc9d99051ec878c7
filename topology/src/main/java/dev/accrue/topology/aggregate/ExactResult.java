package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Puts a count or an exact sum into its result type, or says that it doesn't fit. */
final class ExactResult {
  private ExactResult() {}

  static void add(long value, Vector results) {
    if (results.type().kind() == SqlType.Kind.INT64) {
      results.addLong(value);
    } else {
      add(BigDecimal.valueOf(value), results);
    }
  }

  static void add(BigDecimal value, Vector results) {
    SqlType type = results.type();
    if (type.isFloat()) {
      results.addDouble(value.doubleValue());
    } else if (type.isInteger()) {
      int bits =
          switch (type.kind()) {
            case INT16 -> Short.SIZE;
            case INT32 -> Integer.SIZE;
            default -> Long.SIZE;
          };
      requireFit(value.toBigInteger().bitLength() < bits, value, type);
      results.addLong(value.longValue());
    } else if (type.precision() == 0) {
      results.addObject(value);
    } else {
      BigDecimal scaled = value.setScale(type.scale(), RoundingMode.HALF_UP);
      requireFit(scaled.precision() <= type.precision(), value, type);
      results.addObject(scaled);
    }
  }

  private static void requireFit(boolean fits, BigDecimal value, SqlType type) {
    if (!fits) {
      throw new ArithmeticException("the sum " + value.toPlainString() + " overflows " + type);
    }
  }
}
