package dev.accrue.compiler.source;

import dev.accrue.compiler.type.Dialect;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a declared type does to a value on its way in, beyond what the wider type that holds it
 * does.
 *
 * @param size the digits of a second's fraction, or the bits of an integer
 */
public record Narrowing(Rule rule, int size) {
  private static final Pattern FRACTION =
      Pattern.compile("time(?:stamp)?(?:tz)? ?\\( ?([0-5]) ?\\)[a-z ]*");
  private static final Pattern PADDED =
      Pattern.compile("(?:char|character|bpchar|nchar) ?(?:\\(.*\\))?");

  public enum Rule {
    /** Blanks at the end don't count. */
    PADDED,
    /** Half goes away from the year 2000. */
    ROUNDED_AS_POSTGRES,
    /** Half goes away from 1970. */
    ROUNDED_AS_DUCKDB,
    SIGNED,
    UNSIGNED
  }

  /** That of a {@code data_type}; null if it has none. */
  public static @Nullable Narrowing of(Dialect dialect, String dataType) {
    String name = dataType.strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", " ");
    Matcher fraction = FRACTION.matcher(name);
    int digits = fraction.matches() ? Integer.parseInt(fraction.group(1)) : -1;
    return switch (dialect) {
      case BIGQUERY -> null;
      case POSTGRES, REDSHIFT -> {
        if (PADDED.matcher(name).matches()) {
          yield new Narrowing(Rule.PADDED, 0);
        }
        yield digits < 0 ? null : new Narrowing(Rule.ROUNDED_AS_POSTGRES, digits);
      }
      case DUCKDB ->
          ofDuckDb(digits < 0 || digits > 3 ? name : digits == 0 ? "timestamp_s" : "timestamp_ms");
    };
  }

  private static @Nullable Narrowing ofDuckDb(String name) {
    return switch (name) {
      case "timestamp_s" -> new Narrowing(Rule.ROUNDED_AS_DUCKDB, 0);
      case "timestamp_ms" -> new Narrowing(Rule.ROUNDED_AS_DUCKDB, 3);
      case "tinyint", "int1" -> new Narrowing(Rule.SIGNED, 8);
      case "utinyint" -> new Narrowing(Rule.UNSIGNED, 8);
      case "usmallint" -> new Narrowing(Rule.UNSIGNED, 16);
      case "uinteger" -> new Narrowing(Rule.UNSIGNED, 32);
      case "ubigint" -> new Narrowing(Rule.UNSIGNED, 64);
      case "uhugeint" -> new Narrowing(Rule.UNSIGNED, 128);
      default -> null;
    };
  }
}
