package dev.accrue.compiler.python;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Python's {@code json.dumps} and {@code json.loads}. */
public final class Json {
  private static final Pattern NEEDS_ESCAPE = Pattern.compile("[^ !#-\\[\\]-~]");

  private Json() {}

  /** With an indent below 0, on one line. */
  public static String write(Object value, boolean sortKeys, long indent) {
    return write(value, sortKeys, indent, "\n");
  }

  private static String write(Object value, boolean sortKeys, long indent, String margin) {
    if (value instanceof String text) {
      return '"' + Formats.replace(NEEDS_ESCAPE, text, found -> escape(found.group())) + '"';
    } else if (value == None.NONE || value instanceof Boolean) {
      return value == None.NONE ? "null" : value.toString();
    } else if (value instanceof Number) {
      return Printer.str(value).replace("nan", "NaN").replace("inf", "Infinity");
    } else if (!(value instanceof List || value instanceof Map)) {
      throw Values.wrongType(value, "a value that JSON can hold");
    }
    List<Object> items = Values.items(value);
    boolean isDict = value instanceof Map;
    if (isDict && sortKeys) {
      items.sort(Operators::compare);
    }
    boolean oneLine = indent < 0 || items.isEmpty();
    String inner = margin + Limits.repeat(" ", indent);
    String body =
        Limits.join(
            oneLine ? ", " : "," + inner,
            items,
            item ->
                isDict
                    ? key(item) + ": " + write(Values.item(value, item), sortKeys, indent, inner)
                    : write(item, sortKeys, indent, inner));
    return (isDict ? "{" : "[") + (oneLine ? body : inner + body + margin) + (isDict ? "}" : "]");
  }

  private static String key(Object key) {
    String text = write(key, false, -1);
    return key instanceof String ? text : '"' + text + '"';
  }

  private static String escape(String character) {
    int known = "\"\\\n\r\t\b\f".indexOf(character);
    return known >= 0
        ? "\\" + "\"\\nrtbf".charAt(known)
        : character
            .chars()
            .mapToObj(unit -> String.format(Locale.ROOT, "\\u%04x", unit))
            .collect(Collectors.joining());
  }

  /** Nothing if the text isn't JSON. */
  public static Optional<Object> read(String text) {
    try {
      return Optional.of(Values.of(Reader.MAPPER.readValue(text, Object.class)));
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }

  /** Apart, so that only a template that reads JSON pays for starting Jackson. */
  private static final class Reader {
    static final ObjectMapper MAPPER =
        new ObjectMapper()
            .enable(com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  }
}
