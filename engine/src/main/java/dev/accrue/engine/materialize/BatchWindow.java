package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.SqlType;
import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/**
 * The event times that microbatch models are asked to cover, in UTC; null where dbt's rule applies.
 */
public record BatchWindow(@Nullable LocalDateTime start, @Nullable LocalDateTime end) {
  public static final BatchWindow RECENT = new BatchWindow(null, null);

  public static BatchWindow parse(@Nullable String start, @Nullable String end) {
    BatchWindow window =
        new BatchWindow(start == null ? null : moment(start), end == null ? null : moment(end));
    if (window.start != null && window.end != null && !window.start.isBefore(window.end)) {
      throw new AccrueException(
          ErrorCode.USAGE, "--event-time-start must be before --event-time-end");
    }
    return window;
  }

  static LocalDateTime moment(String text) {
    return (LocalDateTime) ValueText.parse(SqlType.DATETIME, text);
  }
}
