package dev.accrue.compiler.diagnostic;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A failure that the user can act on. It is shown as its diagnostic, with no stack trace. */
public class AccrueException extends RuntimeException {
  private final ErrorCode code;
  private final transient Diagnostic diagnostic;

  /** {@code code} applies unless the diagnostic has one already. */
  public AccrueException(ErrorCode code, Diagnostic diagnostic, @Nullable Throwable cause) {
    super(diagnostic.toString(), cause);
    this.code = Objects.requireNonNullElse(diagnostic.code(), code);
    this.diagnostic = diagnostic.withCode(this.code);
  }

  public AccrueException(ErrorCode code, String reason) {
    this(code, new Diagnostic(reason, null, null), null);
  }

  public AccrueException(ErrorCode code, String reason, @Nullable Throwable cause) {
    this(code, new Diagnostic(reason, null, null), cause);
  }

  public AccrueException(ErrorCode code, Location location, String reason) {
    this(code, new Diagnostic(reason, location, null), null);
  }

  public ErrorCode code() {
    return code;
  }

  public Diagnostic diagnostic() {
    return diagnostic;
  }

  /** This failure at {@code location}, unless it already knows a narrower place. */
  public AccrueException at(Location location) {
    return diagnostic.location() != null
        ? this
        : new AccrueException(
            code, new Diagnostic(diagnostic.reason(), location, diagnostic.help()), getCause());
  }

  public AccrueException withHelp(@Nullable String help) {
    return new AccrueException(
        code, new Diagnostic(diagnostic.reason(), diagnostic.location(), help), getCause());
  }
}
