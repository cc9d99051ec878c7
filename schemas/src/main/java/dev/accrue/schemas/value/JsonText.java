package dev.accrue.schemas.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.SqlType;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;

/** Copies a JSON value into text that the warehouse accepts, and gives back unchanged. */
final class JsonText {
  /** PostgreSQL keeps an object's keys by length, then by bytes. */
  private static final Comparator<String> JSONB_ORDER =
      Comparator.comparing(
          key -> key.getBytes(UTF_8),
          Comparator.<byte[]>comparingInt(bytes -> bytes.length)
              .thenComparing(Arrays::compareUnsigned));

  /** Written out, 1e-999 takes a thousand characters. */
  private static final int MAX_CHARACTERS = 2 * Limits.MAX_EVENT_BYTES;

  private final Limits limits;
  private final boolean jsonb;
  private int digitsLeft = MAX_CHARACTERS;

  /**
   * With {@code jsonb} the text is what PostgreSQL prints; otherwise compact, and spelt as it was.
   */
  JsonText(Limits limits, boolean jsonb) {
    this.limits = limits;
    this.jsonb = jsonb;
  }

  /** Appends the value at the parser's current token. */
  StringBuilder copy(JsonParser parser, StringBuilder text) throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> jsonb ? copySorted(parser, text) : copyObject(parser, text);
      case START_ARRAY -> {
        text.append('[');
        for (int i = 0; parser.nextToken() != JsonToken.END_ARRAY; i++) {
          copy(parser, text.append(i == 0 ? "" : jsonb ? ", " : ","));
        }
        yield text.append(']');
      }
      case VALUE_STRING -> quote(storable(parser.getText()), text);
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> text.append(number(parser.getText()));
      default -> text.append(parser.getText());
    };
  }

  private StringBuilder copyObject(JsonParser parser, StringBuilder text) throws IOException {
    text.append('{');
    for (int i = 0; parser.nextToken() == JsonToken.FIELD_NAME; i++) {
      quote(storable(parser.currentName()), text.append(i == 0 ? "" : ",")).append(':');
      parser.nextToken();
      copy(parser, text);
    }
    return text.append('}');
  }

  /** Of equal keys the last counts. */
  private StringBuilder copySorted(JsonParser parser, StringBuilder text) throws IOException {
    Map<String, StringBuilder> fields = new TreeMap<>(JSONB_ORDER);
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String name = storable(parser.currentName());
      parser.nextToken();
      fields.put(name, copy(parser, new StringBuilder()));
    }
    int start = text.append('{').length();
    fields.forEach(
        (name, value) ->
            quote(name, text.append(text.length() == start ? "" : ", "))
                .append(": ")
                .append(value));
    return text.append('}');
  }

  private String storable(String text) {
    return limits.text(jsonb ? text.replace('\0', BrokenText.REPLACEMENT) : text, SqlType.STRING);
  }

  private String number(String spelt) {
    // Warehouses refuse JSON whose numbers a double can't even come near.
    try {
      if (!Double.isFinite((Double) ValueText.parse(SqlType.FLOAT64, spelt))) {
        throw new InvalidValue(spelt + " is not a JSON number");
      }
    } catch (AccrueException e) {
      throw new InvalidValue(e.diagnostic().reason());
    }
    String number = jsonb ? new BigDecimal(spelt).toPlainString() : spelt;
    digitsLeft -= number.length();
    if (digitsLeft < 0) {
      throw new InvalidValue("as JSON it has more than " + MAX_CHARACTERS + " characters");
    }
    return number;
  }

  private StringBuilder quote(String string, StringBuilder text) {
    text.append('"');
    for (int i = 0; i < string.length(); i++) {
      char c = string.charAt(i);
      int escape = c >= ' ' && c != '"' && c != '\\' ? -2 : "\"\\\b\f\n\r\t".indexOf(c);
      if (escape == -2) {
        text.append(c);
      } else if (escape >= 0) {
        text.append('\\').append("\"\\bfnrt".charAt(escape));
      } else {
        text.append("\\u")
            .append((jsonb ? HexFormat.of() : HexFormat.of().withUpperCase()).toHexDigits(c));
      }
    }
    return text.append('"');
  }
}
