package dev.accrue.engine.file;

import dev.accrue.schemas.value.InvalidValue;
import dev.accrue.schemas.value.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a file into its JSON objects, byte for byte and without parsing them: one to a line, spread
 * over lines, or in one array.
 */
final class JsonObjects {
  private static final byte[] BYTE_ORDER_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private byte[] object = new byte[256];
  private int at;
  private int end;
  private long position;
  private int currentLine = 1;
  private int line;
  private boolean inArray;

  JsonObjects(InputStream in) throws IOException {
    this.in = in;
    end = in.readNBytes(buffer, 0, BYTE_ORDER_MARK.length);
    at = Arrays.equals(buffer, 0, end, BYTE_ORDER_MARK, 0, BYTE_ORDER_MARK.length) ? end : 0;
  }

  /** Where the last object, or the fault in its place, starts. */
  int line() {
    return line;
  }

  long position() {
    return position;
  }

  byte @Nullable [] next() throws IOException {
    while (true) {
      line = currentLine;
      int next = read();
      if (next == '{') {
        return readObject();
      }
      if (next < 0 && !inArray) {
        return null;
      }
      if (next == (inArray ? ']' : '[')) {
        inArray = !inArray;
      } else if (next < 0) {
        throw new InvalidValue("the file ends inside its array");
      } else if (" \t\r\n,".indexOf(next) < 0) {
        throw new InvalidValue(
            next >= 0xFE ? "the file is not UTF-8 text" : "this is not a JSON object");
      }
    }
  }

  /** An object that is broken off ends with its line or the file, and the parser then says so. */
  private byte[] readObject() throws IOException {
    int length = 0;
    int depth = 0;
    boolean quoted = false;
    boolean escaped = false;
    for (int next = '{'; next >= 0 && !(quoted && next == '\n'); next = read()) {
      if (length == Limits.MAX_EVENT_BYTES) {
        throw new InvalidValue("the object is never closed, or has over " + length + " bytes");
      }
      if (length == object.length) {
        object = Arrays.copyOf(object, length * 2);
      }
      object[length++] = (byte) next;
      if (quoted) {
        quoted = escaped || next != '"';
        escaped = !escaped && next == '\\';
      } else if (next == '"') {
        quoted = true;
      } else if (next == '{') {
        depth++;
      } else if (next == '}' && --depth == 0) {
        break;
      }
    }
    return Arrays.copyOf(object, length);
  }

  private int read() throws IOException {
    if (at == end) {
      at = 0;
      end = Math.max(0, in.read(buffer));
      position += end;
      if (end == 0) {
        return -1;
      }
    }
    int next = buffer[at++] & 0xFF;
    currentLine += next == '\n' ? 1 : 0;
    return next;
  }
}
