package dev.accrue.warehouse;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Values in the form in which a warehouse takes them. */
public final class Stored {
  private Stored() {}

  /** A decimal at its column's scale. Only one wider than the warehouse's widest is rounded. */
  public static BigDecimal decimal(Dialect dialect, SqlType type, Object value) {
    SqlType stored = TypeNames.storedDecimal(dialect, type);
    BigDecimal scaled = ((BigDecimal) value).setScale(stored.scale(), RoundingMode.HALF_UP);
    if (scaled.precision() > stored.precision()) {
      throw new AccrueException(
          ErrorCode.VALUE, scaled.toPlainString() + " is out of range for " + stored);
    }
    return scaled;
  }

  /** An interval as DuckDB, PostgreSQL and Redshift read it. */
  public static String interval(Object value) {
    Interval span = (Interval) value;
    return span.months() + " months " + span.days() + " days " + span.micros() + " microseconds";
  }
}
