package dev.accrue.compiler.diagnostic;

import org.jspecify.annotations.Nullable;

/** A failure that the user can act on. It is shown as its diagnostic, with no stack trace. */
public class AccrueException extends RuntimeException {
  private final transient Diagnostic diagnostic;

  public AccrueException(Diagnostic diagnostic, @Nullable Throwable cause) {
    super(diagnostic.toString(), cause);
    this.diagnostic = diagnostic;
  }

  public AccrueException(String reason) {
    this(new Diagnostic(reason, null, null), null);
  }

  public AccrueException(String reason, @Nullable Throwable cause) {
    this(new Diagnostic(reason, null, null), cause);
  }

  public AccrueException(Location location, String reason) {
    this(new Diagnostic(reason, location, null), null);
  }

  public Diagnostic diagnostic() {
    return diagnostic;
  }

  /** This failure at {@code location}, unless it already knows a narrower place. */
  public AccrueException at(Location location) {
    return diagnostic.location() != null
        ? this
        : new AccrueException(
            new Diagnostic(diagnostic.reason(), location, diagnostic.help()), getCause());
  }

  public AccrueException withHelp(@Nullable String help) {
    return new AccrueException(
        new Diagnostic(diagnostic.reason(), diagnostic.location(), help), getCause());
  }
}
