package dev.accrue.schemas.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.CharMatcher;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One parser for event after event, since making a parser takes as long as reading a small event.
 * It sees each event's end as the end of its input, and is replaced after any that it didn't
 * finish.
 */
final class EventParser {
  /** A parser keeps every field name that it has seen. */
  private static final int BYTES_A_PARSER = 1 << 20;

  private static final CharMatcher JSON_SPACE = CharMatcher.anyOf(" \t\r\n");

  private final JsonFactory factory;
  private final Input input = new Input();
  private final ByteArrayOutputStream rest = new ByteArrayOutputStream();
  private @Nullable JsonParser parser;
  private boolean isBetweenEvents;
  private long eventStart;
  private long eventEnd;

  EventParser(JsonFactory factory) {
    this.factory = factory;
  }

  /** A parser that stands before the event's first token. */
  JsonParser open(byte[] bytes, int offset, int length) throws IOException {
    input.moveTo(bytes, offset, length);
    if (parser == null || !isBetweenEvents || eventEnd > BYTES_A_PARSER) {
      if (parser != null) {
        parser.close();
      }
      parser = factory.createParser(input);
      eventEnd = 0;
    }
    isBetweenEvents = false;
    eventStart = eventEnd;
    eventEnd += length;
    return parser;
  }

  /** Call after the event's value; tells whether only white space follows it. */
  boolean finish(boolean wasNested) throws IOException {
    if (!wasNested) {
      // To find a plain value's end the parser reads on, so it can't be used again.
      return Objects.requireNonNull(parser).nextToken() == null;
    }
    isBetweenEvents = input.isAtEnd();
    if (Objects.requireNonNull(parser).releaseBuffered(rest) == 0 && isBetweenEvents) {
      return true;
    }
    input.transferTo(rest);
    String text = rest.toString(StandardCharsets.ISO_8859_1);
    rest.reset();
    return JSON_SPACE.matchesAllOf(text);
  }

  /** The place of an error, in bytes from the event's start. */
  long column(JsonProcessingException error) {
    JsonLocation location = error.getLocation();
    long start = Objects.equals(error.getProcessor(), parser) ? eventStart : 0;
    return location == null ? 0 : Math.max(0, location.getByteOffset() - start + 1);
  }

  private static final class Input extends ByteArrayInputStream {
    Input() {
      super(new byte[0]);
    }

    void moveTo(byte[] bytes, int offset, int length) {
      buf = bytes;
      pos = offset;
      count = offset + length;
    }

    boolean isAtEnd() {
      return pos == count;
    }
  }
}
