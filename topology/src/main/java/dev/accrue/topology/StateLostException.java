package dev.accrue.topology;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import org.jspecify.annotations.Nullable;

/**
 * A generation can't go on, because Kafka no longer holds all that it needs to count each event
 * once. Only a rebuild mends that, and trying again doesn't.
 */
public final class StateLostException extends AccrueException {
  public StateLostException(String reason) {
    this(reason, "`accrue run --full-refresh` rebuilds the stream from the warehouse");
  }

  public StateLostException(String reason, String help) {
    super(ErrorCode.LOST_STATE, new Diagnostic(reason, null, help), null);
  }

  /** No place in the project is at fault. */
  @Override
  public StateLostException at(Location location) {
    return this;
  }

  @Override
  public StateLostException withHelp(@Nullable String help) {
    return help == null ? this : new StateLostException(diagnostic().reason(), help);
  }
}
