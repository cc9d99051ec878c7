package dev.accrue.schemas.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import org.jspecify.annotations.Nullable;

/** Text that a producer cut in mid-character. What is left of the character becomes U+FFFD. */
public final class BrokenText {
  static final char REPLACEMENT = '\uFFFD';

  private BrokenText() {}

  /** The text with each half of a surrogate pair replaced. */
  static String withoutHalves(String text) {
    StringBuilder whole = new StringBuilder(text.length());
    text.codePoints()
        .forEach(
            c ->
                whole.appendCodePoint(
                    Character.getType(c) == Character.SURROGATE ? REPLACEMENT : c));
    return whole.toString();
  }

  /**
   * The text of bytes that are UTF-8 but for cut characters. Null if they are in another encoding,
   * whose every accented letter would be lost.
   */
  public static @Nullable String decode(byte[] bytes, int offset, int length) {
    int end = offset + length;
    for (int at = offset; at < end; ) {
      int lead = bytes[at] & 0xFF;
      int wanted = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
      int size = 1;
      while (size < wanted && at + size < end && (bytes[at + size] & 0xC0) == 0x80) {
        size++;
      }
      if (lead >= 0x80 && !Utf8.isWellFormed(bytes, at, size)) {
        boolean endsText = at + size == end || bytes[at + size] == '"';
        // 0xED starts a surrogate and 0xF0 an emoji. Another lone byte may be Latin-1.
        boolean cut =
            size > 1
                ? lead == 0xED || (size < wanted && lead >= 0xE0 && lead <= 0xF4)
                : lead == 0xF0 && endsText;
        if (!cut) {
          return null;
        }
      }
      at += size;
    }
    return new String(bytes, offset, length, UTF_8);
  }
}
