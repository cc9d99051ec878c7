package dev.accrue.schemas.json;

import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a record that holds several JSON events into them, byte for byte, so that a bad one spoils
 * no other. No part can be cut again.
 */
public final class JsonBatches {
  private final byte[] bytes;
  private final List<byte[]> events = new ArrayList<>();

  private JsonBatches(byte[] bytes) {
    this.bytes = bytes;
  }

  /**
   * The events of an array, of objects in a row, or of one to a line. Null if the bytes are none of
   * these, and so one event.
   *
   * @throws InvalidValue if there are too many
   */
  public static @Nullable List<byte[]> split(byte[] bytes, int offset) {
    int start = JsonSyntax.start(bytes, offset, bytes.length);
    int end = JsonSyntax.end(bytes, start, bytes.length);
    JsonBatches batch = new JsonBatches(bytes);
    int first = batch.skip(start, end, false);
    if (batch.addValues(first, end)) {
      boolean alone = bytes[first] == '{' && batch.events.size() == 1;
      boolean hasNoObject =
          !batch.events.isEmpty() && batch.events.stream().noneMatch(event -> event[0] == '{');
      return alone || hasNoObject ? null : batch.events;
    }
    return batch.addLines(first, end) ? batch.events : null;
  }

  /** Adds the events if the range is whole objects and arrays, and otherwise nothing. */
  private boolean addValues(int from, int to) {
    int before = events.size();
    int depth = 0;
    int at = from;
    while (at < to) {
      int next = bytes[at] == '[' || bytes[at] == ']' ? at + 1 : endOfValue(at, to);
      depth += bytes[at] == '[' ? 1 : bytes[at] == ']' ? -1 : 0;
      if (next < 0 || depth < 0 || (depth == 0 && bytes[at] != '{' && bytes[at] != ']')) {
        break;
      }
      if (bytes[at] != '[' && bytes[at] != ']') {
        add(at, next);
      }
      at = skip(next, to, true);
    }
    boolean whole = from < to && at == to && depth == 0;
    if (!whole) {
      events.subList(before, events.size()).clear();
    }
    return whole;
  }

  /** One object over several lines must not be taken for several, however it is broken. */
  private boolean addLines(int from, int to) {
    int lines = 0;
    boolean firstIsWhole = false;
    boolean allStartObjects = true;
    boolean anyIsWhole = false;
    for (int at = from, end; at < to; at = skip(end, to, false), lines++) {
      end = at;
      while (end < to && bytes[end] != '\n') {
        end++;
      }
      boolean whole = addValues(at, end);
      if (!whole) {
        add(at, end);
      }
      firstIsWhole |= whole && lines == 0;
      anyIsWhole |= whole;
      allStartObjects &= bytes[at] == '{';
      if (!firstIsWhole && !allStartObjects) {
        return false;
      }
    }
    return lines > 1 && anyIsWhole;
  }

  private void add(int from, int to) {
    if (events.size() == Limits.MAX_EVENTS) {
      throw new InvalidValue("the record holds more than " + Limits.MAX_EVENTS + " events");
    }
    events.add(Arrays.copyOfRange(bytes, from, to));
  }

  /** Just past the object or plain value that starts here; -1 if it never ends. */
  private int endOfValue(int from, int to) {
    int depth = 0;
    boolean quoted = false;
    for (int at = from; at < to; at++) {
      byte next = bytes[at];
      if (quoted) {
        at += next == '\\' ? 1 : 0;
        quoted = next != '"';
      } else if (next == '"') {
        quoted = true;
      } else if (next == '{') {
        depth++;
      } else if (next == '}' && --depth <= 0) {
        return depth == 0 ? at + 1 : -1;
      } else if (depth == 0 && (next == ',' || next == ']')) {
        return at == from ? -1 : at;
      }
    }
    return -1;
  }

  private int skip(int from, int to, boolean commas) {
    int at = from;
    while (at < to && (" \t\r\n".indexOf(bytes[at]) >= 0 || (commas && bytes[at] == ','))) {
      at++;
    }
    return at;
  }
}
