package dev.accrue.schemas.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.accrue.compiler.type.SqlType;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import org.jspecify.annotations.Nullable;

/** Times that are written as arrays or objects. */
final class TimeStructures {
  private TimeStructures() {}

  /** The time at the parser's token in ISO's spelling; null if it is none. */
  static @Nullable String text(JsonParser parser, SqlType type) throws IOException {
    try {
      return parser.hasToken(JsonToken.START_ARRAY) ? ofParts(parser, type) : ofSeconds(parser);
    } catch (DateTimeException | ArithmeticException e) {
      return null;
    }
  }

  /** Jackson's default for java.time: [2024, 3, 1, 10, 0], with seconds and nanoseconds if any. */
  private static @Nullable String ofParts(JsonParser parser, SqlType type) throws IOException {
    int[] parts = new int[7];
    int count = 0;
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      if (count == parts.length || !isWhole(parser)) {
        return null;
      }
      parts[count++] = Math.toIntExact(parser.getLongValue());
    }
    if (type.kind() == SqlType.Kind.TIME) {
      return count < 2 || count > 4
          ? null
          : LocalTime.of(parts[0], parts[1], parts[2], parts[3]).toString();
    }
    return LocalDateTime.of(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6])
        .toString();
  }

  /** The fields of a Java Instant, or of a Protobuf or Firestore Timestamp. */
  private static @Nullable String ofSeconds(JsonParser parser) throws IOException {
    Long seconds = null;
    long nanos = 0;
    for (String name; (name = parser.nextFieldName()) != null; ) {
      parser.nextToken();
      if (!isWhole(parser)) {
        return null;
      }
      switch (name) {
        case "epochSecond", "seconds", "_seconds" -> seconds = parser.getLongValue();
        case "nano", "nanos", "nanoseconds", "_nanoseconds" -> nanos = parser.getLongValue();
        default -> {
          return null;
        }
      }
    }
    return seconds == null ? null : Instant.ofEpochSecond(seconds, nanos).toString();
  }

  private static boolean isWhole(JsonParser parser) throws IOException {
    return parser.hasToken(JsonToken.VALUE_NUMBER_INT)
        && parser.getNumberType() != JsonParser.NumberType.BIG_INTEGER;
  }
}
