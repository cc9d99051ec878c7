package dev.accrue.schemas.value;

import dev.accrue.compiler.diagnostic.Excerpt;

/** Why an event is invalid. It has no stack trace, so that a flood of them costs little. */
public final class InvalidValue extends RuntimeException {
  private static final int MAX_PATH_LENGTH = 200;

  private final String path;
  private final String problem;

  public InvalidValue(String problem) {
    this("", Excerpt.line(problem));
  }

  private InvalidValue(String path, String problem) {
    super(path.isEmpty() ? problem : "field '" + path + "': " + problem, null, false, false);
    this.path = path;
    this.problem = problem;
  }

  /** The same problem, seen from the record that holds the field. */
  public InvalidValue in(String field) {
    if (path.length() > MAX_PATH_LENGTH) {
      return this;
    }
    return new InvalidValue(Excerpt.line(path.isEmpty() ? field : field + "." + path), problem);
  }

  /** The same problem, as that of a column whose value has no field of its own name. */
  public InvalidValue forColumn(String column) {
    return new InvalidValue(Excerpt.line(column), problem);
  }

  public String reason() {
    return String.valueOf(getMessage());
  }
}
