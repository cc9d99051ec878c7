package dev.accrue.schemas.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.accrue.schemas.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/** The JSON that events may be written in. */
final class JsonSyntax {
  static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          // Python's json module writes NaN and Infinity bare.
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(Limits.MAX_DEPTH).build())
          .build();

  private JsonSyntax() {}

  /** A parser that stands at the document's first token. */
  static JsonParser open(byte[] document) throws IOException {
    JsonParser parser = FACTORY.createParser(document);
    parser.nextToken();
    return parser;
  }

  static JsonParser open(String document) throws IOException {
    JsonParser parser = FACTORY.createParser(document);
    parser.nextToken();
    return parser;
  }

  /** The value at the parser's token as a document of its own. */
  static byte[] copy(JsonParser parser) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = FACTORY.createGenerator(bytes)) {
      copy(parser, out);
    }
    return bytes.toByteArray();
  }

  /** Writes the value at the parser's token, with its numbers as they were spelt. */
  static void copy(JsonParser parser, JsonGenerator out) throws IOException {
    int depth = 0;
    for (var token = parser.currentToken(); ; token = parser.nextToken()) {
      if (token.isNumeric()) {
        out.writeNumber(parser.getText());
      } else {
        out.copyCurrentEvent(parser);
      }
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (depth == 0) {
        return;
      }
    }
  }

  /** Where the document starts, after any byte-order mark. */
  static int start(byte[] bytes, int offset, int end) {
    boolean marked =
        end - offset >= 3
            && bytes[offset] == (byte) 0xEF
            && bytes[offset + 1] == (byte) 0xBB
            && bytes[offset + 2] == (byte) 0xBF;
    return marked ? offset + 3 : offset;
  }

  /** Where the document ends, before the NULs with which C ends a string. */
  static int end(byte[] bytes, int start, int limit) {
    int end = limit;
    while (end > start && bytes[end - 1] == 0) {
      end--;
    }
    return end;
  }
}
