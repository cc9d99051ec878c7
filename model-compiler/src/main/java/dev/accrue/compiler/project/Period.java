package dev.accrue.compiler.project;

import dev.accrue.compiler.type.Dialect;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** One batch of a microbatch model: from a moment in UTC up to, and without, another. */
public record Period(String id, LocalDateTime start, LocalDateTime end) {
  private static final DateTimeFormatter SQL =
      DateTimeFormatter.ofPattern("''uuuu-MM-dd HH:mm:ss''", Locale.ROOT);

  /** A condition that holds for the period, in every dialect, whatever the column's time type. */
  public String condition(String column, Dialect dialect) {
    // BigQuery alone won't compare a DATE with a text that has a time.
    String time =
        dialect == Dialect.BIGQUERY && !isWholeDays()
            ? "cast(" + column + " as timestamp)"
            : column;
    return time + " >= " + literal(start) + " and " + time + " < " + literal(end);
  }

  private boolean isWholeDays() {
    return start.getHour() == 0 && end.getHour() == 0;
  }

  private String literal(LocalDateTime moment) {
    return isWholeDays() ? "'" + moment.toLocalDate() + "'" : SQL.format(moment);
  }
}
