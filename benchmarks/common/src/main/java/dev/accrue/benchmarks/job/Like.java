package dev.accrue.benchmarks.job;

import java.time.LocalDate;

/** The peers' decoder: written by hand for this one schema, so that none of them loses on it. */
public final class Like {
  public static final long DAY_MICROS = 86_400_000_000L;

  private static final int[] MONTH_STARTS = new int[1 << 16];

  static {
    for (int day = 0; day < MONTH_STARTS.length; day++) {
      MONTH_STARTS[day] = day - LocalDate.ofEpochDay(day).getDayOfMonth() + 1;
    }
  }

  public final long user;
  public final long post;
  public final long micros;
  private int at = 5;

  /** Reads Avro in the Confluent wire format. */
  public Like(byte[] event) {
    if (event[0] != 0) {
      throw new IllegalArgumentException("not in the Confluent wire format");
    }
    user = readLong(event);
    post = readLong(event);
    micros = readLong(event);
  }

  public int day() {
    return (int) (micros / DAY_MICROS);
  }

  /** The first day of a day's month; both are days since 1970. */
  public static int month(int day) {
    return MONTH_STARTS[day];
  }

  private long readLong(byte[] event) {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = event[at++];
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return (value >>> 1) ^ -(value & 1);
      }
    }
  }
}
