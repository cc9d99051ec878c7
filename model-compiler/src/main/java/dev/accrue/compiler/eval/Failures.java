package dev.accrue.compiler.eval;

import dev.accrue.compiler.diagnostic.Excerpt;
import java.util.BitSet;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/** The rows of one batch for which an expression failed, each with its first reason. */
public final class Failures {
  private final BitSet rows = new BitSet(0);
  private final SortedMap<Integer, String> reasons = new TreeMap<>();

  public void add(int row, String reason) {
    rows.set(row);
    reasons.putIfAbsent(row, Excerpt.line(reason));
  }

  public boolean isEmpty() {
    return reasons.isEmpty();
  }

  public boolean contains(int row) {
    return rows.get(row);
  }

  /** The reasons by row. */
  public SortedMap<Integer, String> reasons() {
    return Collections.unmodifiableSortedMap(reasons);
  }
}
