package dev.accrue.compiler.eval;

import dev.accrue.compiler.type.Vector;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Some rows of a batch, in ascending order. Immutable. */
public final class Selection {
  private final int[] rows;
  private final int size;

  Selection(int[] rows, int size) {
    this.rows = rows;
    this.size = size;
  }

  /** Every row of a batch of {@code size} rows. */
  public static Selection all(int size) {
    return range(0, size);
  }

  /** The rows from {@code from} up to but not including {@code to}. */
  public static Selection range(int from, int to) {
    int[] rows = new int[to - from];
    for (int i = 0; i < rows.length; i++) {
      rows[i] = from + i;
    }
    return new Selection(rows, rows.length);
  }

  public int size() {
    return size;
  }

  /** The batch's row at this position among the selected. */
  public int row(int position) {
    return rows[position];
  }

  /** The selected rows that {@code keep} accepts. */
  public Selection where(IntPredicate keep) {
    int[] kept = new int[size];
    int count = 0;
    for (int i = 0; i < size; i++) {
      if (keep.test(rows[i])) {
        kept[count++] = rows[i];
      }
    }
    return count == size ? this : new Selection(kept, count);
  }

  /** The selected rows in which a condition is true. A vector of one row stands for a constant. */
  Selection whereTrue(Vector condition) {
    int mask = condition.size() == 1 ? 0 : -1;
    int[] kept = new int[size];
    int count = 0;
    for (int i = 0; i < size; i++) {
      int row = rows[i] & mask;
      // No branch to mispredict, and no predicate to call.
      kept[count] = rows[i];
      count += condition.isNull(row) || condition.getLong(row) == 0 ? 0 : 1;
    }
    return count == size ? this : new Selection(kept, count);
  }

  Selection whereNull(@Nullable Object[] byRow) {
    int[] kept = new int[size];
    int count = 0;
    for (int i = 0; i < size; i++) {
      kept[count] = rows[i];
      count += byRow[rows[i]] == null ? 1 : 0;
    }
    return count == size ? this : new Selection(kept, count);
  }

  public Selection without(Failures failures) {
    return failures.isEmpty() ? this : where(row -> !failures.contains(row));
  }
}
