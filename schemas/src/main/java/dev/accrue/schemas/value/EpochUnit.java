package dev.accrue.schemas.value;

import com.google.common.math.LongMath;
import java.util.Locale;

/** The unit in which an Avro field counts time since 1970, for files that give the bare count. */
public enum EpochUnit {
  MILLISECONDS,
  MICROSECONDS,
  NANOSECONDS;

  /** March 1973. A thousand times as much is in the year 5138, so no two units overlap. */
  private static final long FIRST_PLAUSIBLE_MICRO = 100_000_000_000_000L;

  /** The moment in microseconds, unless the count looks to be in another unit. */
  public long toMicros(long count) {
    long micros =
        switch (this) {
          case MILLISECONDS -> LongMath.saturatedMultiply(count, 1000);
          case MICROSECONDS -> count;
          case NANOSECONDS -> count / 1000;
        };
    if (micros < FIRST_PLAUSIBLE_MICRO || micros >= 1000 * FIRST_PLAUSIBLE_MICRO) {
      throw new InvalidValue(
          count
              + " doesn't look like the "
              + name().toLowerCase(Locale.ROOT)
              + " since 1970 that the schema counts; write it as in 2024-03-01T10:00:00Z");
    }
    return micros;
  }
}
