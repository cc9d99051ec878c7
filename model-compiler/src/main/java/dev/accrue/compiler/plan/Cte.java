package dev.accrue.compiler.plan;

/**
 * A named query, shared by every {@link Plan.CteScan} that reads it. It never reads a column of an
 * enclosing query. Two are equal if their ids are, which keeps comparing plans linear.
 *
 * @param recursive whether {@code query} is a union whose last input reads this CTE; the scans in
 *     there hold a CTE of the same id whose query is only the part that doesn't recur
 */
public record Cte(int id, String name, Plan query, boolean recursive) {
  @Override
  public boolean equals(Object other) {
    return other instanceof Cte cte && cte.id == id;
  }

  @Override
  public int hashCode() {
    return id;
  }

  @Override
  public String toString() {
    return name;
  }
}
