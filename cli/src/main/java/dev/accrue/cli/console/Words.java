package dev.accrue.cli.console;

import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Figures and names as people read them, whatever the locale. What isn't known is a dash. */
public final class Words {
  private Words() {}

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
      return String.format(Locale.ROOT, "%.1f s", Math.max(0, time.toMillis()) / 1000.0);
    }
    if (time.toHours() < 2) {
      return time.toMinutes() + " min";
    }
    return time.toDays() < 2 ? time.toHours() + " h" : time.toDays() + " days";
  }
}
