package dev.accrue.cli.console;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Figures and names as people read them, whatever the locale. What isn't known is a dash. */
public final class Words {
  private static final List<String> UNITS = List.of("B", "kB", "MB", "GB", "TB", "PB");

  private Words() {}

  public static String bytes(long bytes) {
    double size = (double) bytes;
    int unit = 0;
    for (; size >= 999.5 && unit < UNITS.size() - 1; unit++) {
      size /= 1000;
    }
    return String.format(
        Locale.ROOT, unit > 0 && size < 10 ? "%.1f %s" : "%.0f %s", size, UNITS.get(unit));
  }

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  public static String count(@Nullable Number number) {
    return number == null ? "-" : String.format(Locale.ROOT, "%,d", number.longValue());
  }

  public static String time(@Nullable Duration time) {
    if (time == null) {
      return "-";
    }
    if (time.toMinutes() < 2) {
      long tenths = Math.max(0, time.toMillis() + 50) / 100;
      return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10) + " s";
    }
    if (time.toHours() < 2) {
      return time.toMinutes() + " min";
    }
    return time.toDays() < 2
        ? String.format(Locale.ROOT, "%.1f h", time.toMinutes() / 60.0)
        : time.toDays() + " days";
  }
}
