package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Slice;

/** An aggregate from which rows can be taken back exactly, in any order. */
public interface Invertible extends Aggregate {
  /** Becomes the state that takes back all that this one holds. */
  void negate();

  default void subtract(Vector[] arguments, int row) {
    negate();
    add(arguments, row);
    negate();
  }

  default void subtract(Slice state) {
    negate();
    merge(state);
    negate();
  }
}
