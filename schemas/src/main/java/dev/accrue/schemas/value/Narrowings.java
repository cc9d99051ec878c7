package dev.accrue.schemas.value;

import com.google.common.base.CharMatcher;
import com.google.common.math.LongMath;
import dev.accrue.compiler.source.Narrowing;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDate;

/** Makes a value what a column of its declared type would hold. */
public final class Narrowings {
  private static final long POSTGRES_EPOCH = LocalDate.of(2000, 1, 1).toEpochDay() * Micros.PER_DAY;

  private Narrowings() {}

  /** Replaces the vector's last value, or throws {@link InvalidValue}. */
  public static void apply(Narrowing narrowing, Vector values) {
    int row = values.size() - 1;
    if (values.isNull(row)) {
      return;
    }
    switch (narrowing.rule()) {
      case PADDED -> {
        String text = CharMatcher.is(' ').trimTrailingFrom((String) values.getObject(row));
        values.truncate(row);
        values.addObject(text);
      }
      case ROUNDED_AS_POSTGRES ->
          round(values, narrowing.size(), values.type().hasDate() ? POSTGRES_EPOCH : 0);
      case ROUNDED_AS_DUCKDB -> round(values, narrowing.size(), 0);
      case SIGNED, UNSIGNED -> {
        BigInteger number =
            values.type().isInteger()
                ? BigInteger.valueOf(values.getLong(row))
                : ((BigDecimal) values.getObject(row)).toBigInteger();
        boolean signed = narrowing.rule() == Narrowing.Rule.SIGNED;
        if (signed
            ? number.bitLength() >= narrowing.size()
            : number.signum() < 0 || number.bitLength() > narrowing.size()) {
          throw new InvalidValue(
              number
                  + " is out of range for "
                  + (signed ? "a signed" : "an unsigned")
                  + " integer of "
                  + narrowing.size()
                  + " bits");
        }
      }
    }
  }

  private static void round(Vector values, int digits, long epoch) {
    int row = values.size() - 1;
    SqlType type = values.type();
    long step = LongMath.pow(10, 6 - digits);
    long rounded =
        epoch + step * LongMath.divide(values.getLong(row) - epoch, step, RoundingMode.HALF_UP);
    if (rounded > Limits.greatest(type)) {
      throw new InvalidValue(values.get(row) + " rounds to more than a " + type + " holds");
    }
    values.truncate(row);
    values.addLong(rounded);
  }
}
