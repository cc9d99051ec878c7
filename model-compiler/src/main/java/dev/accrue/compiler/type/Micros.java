package dev.accrue.compiler.type;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Moments as microseconds since 1970, which is how vectors hold them. */
public final class Micros {
  public static final long PER_SECOND = 1_000_000;
  public static final long PER_DAY = 86_400 * PER_SECOND;

  private Micros() {}

  public static long of(Instant instant) {
    return Math.addExact(
        Math.multiplyExact(instant.getEpochSecond(), PER_SECOND), instant.getNano() / 1000);
  }

  public static long of(LocalDateTime dateTime) {
    return of(dateTime.toInstant(ZoneOffset.UTC));
  }

  public static Instant toInstant(long micros) {
    return Instant.ofEpochSecond(
        Math.floorDiv(micros, PER_SECOND), Math.floorMod(micros, PER_SECOND) * 1000);
  }

  public static LocalDateTime toDateTime(long micros) {
    return LocalDateTime.ofInstant(toInstant(micros), ZoneOffset.UTC);
  }
}
