package dev.accrue.cli.console;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Sizes and times, rounded for a person. */
public final class Amounts {
  private static final List<String> UNITS = List.of("B", "kB", "MB", "GB", "TB", "PB");

  private Amounts() {}

  public static String bytes(long bytes) {
    double size = (double) bytes;
    int unit = 0;
    for (; size >= 999.5 && unit < UNITS.size() - 1; unit++) {
      size /= 1000;
    }
    return String.format(
        Locale.ROOT, unit > 0 && size < 10 ? "%.1f %s" : "%.0f %s", size, UNITS.get(unit));
  }

  public static String duration(Duration time) {
    if (time.toMinutes() < 2) {
      return time.toSeconds() + " s";
    }
    return time.toHours() < 2
        ? time.toMinutes() + " min"
        : String.format(Locale.ROOT, "%.1f h", time.toMinutes() / 60.0);
  }
}
