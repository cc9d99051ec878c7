package dev.accrue.compiler.function;

import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Vector;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A cursor over the arguments of a call. Values are read as {@link Vector} holds them. */
public final class Row {
  private final Vector[] vectors;
  private final int[] masks;
  private int row;

  /** A vector of one row stands for a constant. */
  public Row(Vector... vectors) {
    this.vectors = vectors;
    this.masks = new int[vectors.length];
    Arrays.setAll(masks, i -> vectors[i].size() == 1 ? 0 : -1);
  }

  public void moveTo(int row) {
    this.row = row;
  }

  /** Appends an argument's value to {@code out}. */
  public void copy(int argument, Vector out) {
    out.addFrom(vectors[argument], row & masks[argument]);
  }

  public boolean isNull(int argument) {
    return vectors[argument].isNull(row & masks[argument]);
  }

  public long integer(int argument) {
    return vectors[argument].getLong(row & masks[argument]);
  }

  /** Whether every argument is held as a long, so that {@link #isLike} can tell. */
  public boolean isAllLongs() {
    return Arrays.stream(vectors).allMatch(vector -> vector.storage() == Vector.Storage.LONG);
  }

  /** Whether another row has the same arguments. */
  public boolean isLike(int other) {
    for (int i = 0; i < vectors.length; i++) {
      int there = other & masks[i];
      if (integer(i) != vectors[i].getLong(there) || isNull(i) != vectors[i].isNull(there)) {
        return false;
      }
    }
    return true;
  }

  int size() {
    return vectors.length;
  }

  boolean hasNull() {
    for (int i = 0; i < vectors.length; i++) {
      if (isNull(i)) {
        return true;
      }
    }
    return false;
  }

  double real(int argument) {
    return vectors[argument].getDouble(row & masks[argument]);
  }

  Object object(int argument) {
    return vectors[argument].getObject(row & masks[argument]);
  }

  String text(int argument) {
    return (String) object(argument);
  }

  BigDecimal decimal(int argument) {
    return (BigDecimal) object(argument);
  }

  byte[] bytes(int argument) {
    return (byte[]) object(argument);
  }

  Interval interval(int argument) {
    return (Interval) object(argument);
  }

  List<?> list(int argument) {
    return (List<?>) object(argument);
  }

  @Nullable Object boxed(int argument) {
    return vectors[argument].get(row & masks[argument]);
  }
}
