package dev.accrue.topology.encoding;

import java.util.Arrays;

/** A growing array of bytes to write to. {@link Slice} reads what it writes. */
public final class Sink {
  private static final int INITIAL_BYTES = 64;
  private static final int KEPT_BYTES = 64 << 10;

  private byte[] array = new byte[INITIAL_BYTES];
  private int size;

  public int size() {
    return size;
  }

  public Sink clear() {
    size = 0;
    return this;
  }

  /** Forgets all but the first bytes. */
  public void truncate(int kept) {
    size = kept;
  }

  /** Seven bits a byte, lowest first. */
  public void writeUnsigned(long value) {
    reserve(10);
    while ((value & ~0x7FL) != 0) {
      array[size++] = (byte) (value | 0x80);
      value >>>= 7;
    }
    array[size++] = (byte) value;
  }

  /** Short for numbers near zero, of either sign. */
  public void writeSigned(long value) {
    writeUnsigned((value << 1) ^ (value >> 63));
  }

  public void writeByte(int value) {
    reserve(1);
    array[size++] = (byte) value;
  }

  public void writeDouble(double value) {
    reserve(Long.BYTES);
    Slice.LONGS.set(array, size, Double.doubleToLongBits(value));
    size += Long.BYTES;
  }

  public void write(Slice bytes) {
    int length = bytes.length();
    reserve(length);
    bytes.copyTo(array, size);
    size += length;
  }

  /** The length, then the bytes. */
  public void writeChunk(Slice bytes) {
    writeUnsigned(bytes.length());
    write(bytes);
  }

  public void writeChunk(byte[] bytes) {
    writeChunk(Slice.of(bytes));
  }

  /** Starts a chunk whose length isn't known yet, and returns what {@link #endChunk} takes. */
  public int beginChunk() {
    writeByte(0);
    return size;
  }

  public void endChunk(int start) {
    int length = size - start;
    if (length < 0x80) {
      array[start - 1] = (byte) length;
      return;
    }
    int extra = (31 - Integer.numberOfLeadingZeros(length)) / 7;
    reserve(10);
    System.arraycopy(array, start, array, start + extra, length);
    size = start - 1;
    writeUnsigned(length);
    size += length;
  }

  /** What was written, until the next write. */
  public Slice slice() {
    return new Slice(array, 0, size);
  }

  /** A part of what was written, until the next write. */
  public Slice slice(int from, int to) {
    return new Slice(array, from, to);
  }

  /** Puts bytes in the place of a part of what was written, and moves the rest to fit. */
  public void replace(int from, int to, Slice bytes) {
    int growth = bytes.length() - (to - from);
    if (growth != 0) {
      reserve(growth);
      System.arraycopy(array, to, array, to + growth, size - to);
      size += growth;
    }
    bytes.copyTo(array, from);
  }

  /** What was written. The sink is empty afterwards, and lets go of a large array. */
  public byte[] take() {
    byte[] bytes = Arrays.copyOf(array, size);
    if (array.length > KEPT_BYTES) {
      array = new byte[INITIAL_BYTES];
    }
    size = 0;
    return bytes;
  }

  private void reserve(int bytes) {
    if (size + bytes > array.length) {
      array = Arrays.copyOf(array, Math.max(size + bytes, array.length * 2));
    }
  }
}
