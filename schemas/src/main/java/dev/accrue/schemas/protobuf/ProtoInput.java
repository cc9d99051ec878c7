package dev.accrue.schemas.protobuf;

import dev.accrue.schemas.value.Limits;

/**
 * One event's bytes, and what it may still cost. A <i>range</i> is a part of them, with its start
 * and its length in one long.
 */
public final class ProtoInput {
  private byte[] bytes = {};
  private long whole;
  private long valuesLeft;
  private int depth;

  public void reset(byte[] bytes, int offset) {
    this.bytes = bytes;
    whole = range(offset, bytes.length - offset);
    // An empty message takes two bytes and gives a value for each of its fields.
    valuesLeft = Math.min(Limits.MAX_NESTED_VALUES, 10_000 + 64L * bytes.length);
    depth = 0;
  }

  static long range(int start, int length) {
    return (long) start << Integer.SIZE | length;
  }

  static int start(long range) {
    return (int) (range >>> Integer.SIZE);
  }

  static int length(long range) {
    return (int) range;
  }

  byte[] bytes() {
    return bytes;
  }

  long whole() {
    return whole;
  }

  int depth() {
    return depth;
  }

  void enter() {
    if (++depth > Limits.MAX_DEPTH) {
      throw Limits.tooDeep();
    }
  }

  void leave() {
    depth--;
  }

  void spend(int values) {
    valuesLeft -= values;
    if (valuesLeft < 0) {
      throw Limits.tooManyValues();
    }
  }
}
