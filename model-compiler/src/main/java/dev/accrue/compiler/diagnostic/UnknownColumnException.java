package dev.accrue.compiler.diagnostic;

/** A query uses a name that none of its tables has, as far as Accrue knows their columns. */
public final class UnknownColumnException extends AccrueException {
  private final String column;

  public UnknownColumnException(String column, Diagnostic diagnostic) {
    super(ErrorCode.SQL_MEANING, diagnostic, null);
    this.column = column;
  }

  public String column() {
    return column;
  }

  @Override
  public AccrueException at(Location location) {
    return new UnknownColumnException(column, super.at(location).diagnostic());
  }
}
