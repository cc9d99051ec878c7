package dev.accrue.compiler.source;

import java.util.Locale;

/** The unit of a count since 1970, or for a time of day since midnight. */
public enum EpochUnit {
  DAYS(86_400_000_000_000L),
  SECONDS(1_000_000_000),
  MILLISECONDS(1_000_000),
  MICROSECONDS(1_000),
  NANOSECONDS(1);

  private final long nanos;

  EpochUnit(long nanos) {
    this.nanos = nanos;
  }

  public long nanos() {
    return nanos;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
