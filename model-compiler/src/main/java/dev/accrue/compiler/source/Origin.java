package dev.accrue.compiler.source;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where in a record a column's value stands, and what is done to it besides giving it its type.
 *
 * @param path field names and array positions inside the value or key, or the name of a header
 * @param unit how to read a number as a date or time
 */
public record Origin(
    Part part, List<String> path, @Nullable EpochUnit unit, @Nullable Narrowing narrowing) {
  private static final Pattern START = Pattern.compile("(?s)([a-z]+)((?:[.\\[].+)?)");
  private static final Pattern STEP =
      Pattern.compile("\\.\"([^\"]+)\"|\\[(\\d{1,6})]|\\.([^.\\[\\]\"]+)");

  public enum Part {
    VALUE,
    KEY,
    HEADER,
    TIMESTAMP,
    TOPIC,
    PARTITION,
    OFFSET
  }

  public Origin {
    path = List.copyOf(path);
  }

  public Origin(Part part, List<String> path, @Nullable EpochUnit unit) {
    this(part, path, unit, null);
  }

  public Origin narrowed(@Nullable Narrowing by) {
    return new Origin(part, path, unit, by);
  }

  /** The value's field of this name. */
  public static Origin field(String name) {
    return new Origin(Part.VALUE, List.of(name), null);
  }

  /** Reads a column's {@code from}, such as {@code value.items[0].sku} or {@code header.tenant}. */
  public static Origin parse(String text, @Nullable EpochUnit unit) {
    Matcher start = START.matcher(text.strip());
    String name = start.matches() ? start.group(1).toUpperCase(Locale.ROOT) : "";
    Part part =
        Arrays.stream(Part.values())
            .filter(known -> known.name().equals(name))
            .findFirst()
            .orElseThrow(() -> malformed(text));
    String rest = start.group(2);
    if (part == Part.HEADER && rest.startsWith(".")) {
      return new Origin(part, List.of(rest.substring(1)), unit);
    }
    if (part == Part.HEADER || (part != Part.VALUE && part != Part.KEY && !rest.isEmpty())) {
      throw malformed(text);
    }
    List<String> path = new ArrayList<>();
    Matcher step = STEP.matcher(rest);
    for (int at = 0; at < rest.length(); at = step.end()) {
      if (!step.region(at, rest.length()).lookingAt()) {
        throw malformed(text);
      }
      path.add(step.group(step.group(1) != null ? 1 : step.group(2) != null ? 2 : 3));
    }
    return new Origin(part, path, unit);
  }

  private static AccrueException malformed(String text) {
    return new AccrueException(ErrorCode.SOURCE_SCHEMA, "'" + text + "' names no part of a record")
        .withHelp(
            "write value.FIELD, key, key.FIELD, header.NAME, timestamp, topic, partition or offset");
  }
}
