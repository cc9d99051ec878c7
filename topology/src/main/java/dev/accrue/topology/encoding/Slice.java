package dev.accrue.topology.encoding;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;

/** Part of a byte array, which it shares. Reading consumes it from the front. */
public final class Slice {
  static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  // Not final: on Arm that puts a memory barrier after each of the millions of constructions.
  private byte[] array;
  private int end;
  private int position;

  Slice(byte[] array, int position, int end) {
    this.array = array;
    this.position = position;
    this.end = end;
  }

  public static Slice of(byte[] bytes) {
    return new Slice(bytes, 0, bytes.length);
  }

  public static Slice of(byte[] bytes, int offset, int length) {
    return new Slice(bytes, offset, offset + length);
  }

  /** The same bytes, to be read without consuming this slice. */
  public Slice copy() {
    return new Slice(array, position, end);
  }

  public byte[] array() {
    return array;
  }

  public int position() {
    return position;
  }

  public int length() {
    return end - position;
  }

  public boolean isEmpty() {
    return position >= end;
  }

  public int readByte() {
    return array[position++] & 0xFF;
  }

  public long readUnsigned() {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = array[position++];
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return value;
      }
    }
  }

  public int readInt() {
    return (int) readUnsigned();
  }

  public long readSigned() {
    long value = readUnsigned();
    return (value >>> 1) ^ -(value & 1);
  }

  public double readDouble() {
    position += Long.BYTES;
    return Double.longBitsToDouble((long) LONGS.get(array, position - Long.BYTES));
  }

  public Slice read(int length) {
    Objects.checkFromIndexSize(position, length, end);
    position += length;
    return new Slice(array, position - length, position);
  }

  public Slice readChunk() {
    return read(readInt());
  }

  public byte[] toArray() {
    return Arrays.copyOfRange(array, position, end);
  }

  public String toText() {
    return new String(array, position, length(), StandardCharsets.UTF_8);
  }

  public void copyTo(byte[] target, int offset) {
    System.arraycopy(array, position, target, offset, length());
  }

  public boolean hasSameBytes(Slice other) {
    int length = length();
    if (length != other.length()) {
      return false;
    }
    if (length > Long.BYTES) {
      return Arrays.equals(array, position, end, other.array, other.position, other.end);
    }
    return word(position) == other.word(other.position);
  }

  /** Orders by unsigned bytes. */
  public int compareBytes(Slice other) {
    return Arrays.compareUnsigned(array, position, end, other.array, other.position, other.end);
  }

  /** Part of the stored formats: it picks a key's reducer and its place in RocksDB. */
  public long hash() {
    long hash = (length() + 1) * 0x9E3779B97F4A7C15L;
    for (int at = position; at < end; at += Long.BYTES) {
      hash = (hash ^ word(at)) * 0xFF51AFD7ED558CCDL;
      hash ^= hash >>> 32;
    }
    hash *= 0xC4CEB9FE1A85EC53L;
    hash ^= hash >>> 29;
    hash *= 0xFF51AFD7ED558CCDL;
    return hash ^ (hash >>> 32);
  }

  /** Quicker and weaker than {@link #hash}: made of the first and the last eight bytes. */
  public long digest() {
    return length() <= Long.BYTES ? word(position) : word(position) * 31 + word(end - Long.BYTES);
  }

  /** Up to eight of the slice's bytes from {@code at}, padded with zeros. */
  private long word(int at) {
    int length = end - at;
    if (at + Long.BYTES <= array.length) {
      long word = (long) LONGS.get(array, at);
      return length >= Long.BYTES ? word : word & ((1L << (length * 8)) - 1);
    }
    long word = 0;
    for (int i = length - 1; i >= 0; i--) {
      word = (word << 8) | (array[at + i] & 0xFF);
    }
    return word;
  }
}
