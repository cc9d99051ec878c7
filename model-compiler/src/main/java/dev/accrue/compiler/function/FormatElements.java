package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Dialect;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits each dialect's formats for dates and times into elements in the manner of strftime. An
 * element is one character of text, or {@code %}, flags and a letter. The flags are {@code -} for
 * no padding, {@code ^} for upper case, {@code #} for lower case and {@code _} for blank padding.
 */
final class FormatElements {
  /** The elements that every engine both writes and reads. */
  enum Plain {
    YEAR("%Y", "YYYY", "uuuu", "[0-9]{4}"),
    SHORT_YEAR("%y", "YY", "uu", "[0-9]{2}"),
    MONTH("%m", "MM", "MM", "1[0-2]|0?[1-9]"),
    MONTH_NAME("%B", "FMMonth", "MMMM", "[A-Za-z]{3,9}"),
    SHORT_MONTH_NAME("%b", "Mon", "MMM", "[A-Za-z]{3}"),
    DAY("%d", "DD", "dd", "3[01]|[12][0-9]|0?[1-9]"),
    DAY_NAME("%A", "FMDay", "EEEE", "[A-Za-z]{6,9}"),
    SHORT_DAY_NAME("%a", "Dy", "EEE", "[A-Za-z]{3}"),
    HOUR("%H", "HH24", "HH", "2[0-3]|[01]?[0-9]"),
    HOUR_OF_HALF("%I", "HH12", "hh", "1[0-2]|0?[1-9]"),
    HALF("%p", "AM", "a", "[AaPp][Mm]"),
    MINUTE("%M", "MI", "mm", "[0-5]?[0-9]"),
    SECOND("%S", "SS", "ss", "[0-5]?[0-9]");

    final String element;
    final String postgres;
    final String java;
    final String regex;

    Plain(String element, String postgres, String java, String regex) {
      this.element = element;
      this.postgres = postgres;
      this.java = java;
      this.regex = regex;
    }

    static @Nullable Plain of(String element) {
      return Arrays.stream(values())
          .filter(plain -> plain.element.equals(element))
          .findFirst()
          .orElse(null);
    }
  }

  private static final Pattern STRFTIME = Pattern.compile("(?s)%E[0-9*]?.|%[-^#_]*.?|.");
  private static final Map<String, String> BIGQUERY_ELEMENTS =
      pairs(
          "%F=%Y-%m-%d;%T=%H:%M:%S;%X=%H:%M:%S;%R=%H:%M;%D=%m/%d/%y;%x=%m/%d/%y;%h=%b;%e=%_d;%k=%_H;%l=%_I;%P=%#p;%E4Y=%Y;%E0S=%S;%E3S=%S.%g;%E6S=%S.%f;%E*S=%S%*;%Ez=%z;%n=\n;%t=\t");
  private static final Map<String, String> DUCKDB_ELEMENTS =
      pairs("%x=%Y-%m-%d;%X=%H:%M:%S;%T=%H:%M:%S;%F=%Y-%m-%d;%h=%b;%c=%Y-%m-%d %H:%M:%S");
  private static final Map<String, String> POSTGRES_ELEMENTS =
      pairs(
          "yyyy=%Y;iyyy=%G;yy=%y;month=%_B;mon=%b;mm=%m;ddd=%j;dd=%d;day=%_A;dy=%a;d=%D;id=%u;iw=%V;ww=%K;q=%Q;hh24=%H;hh12=%I;hh=%I;mi=%M;ss=%S;ms=%g;us=%f;am=%p;pm=%p;of=%z;tz=%Z");
  private static final Pattern TO_CHAR =
      Pattern.compile(
          "(?is)\"([^\"]*)\"|(fm)?(" + String.join("|", POSTGRES_ELEMENTS.keySet()) + ")|.");

  private FormatElements() {}

  private static Map<String, String> pairs(String text) {
    return Splitter.on(';').withKeyValueSeparator('=').split(text);
  }

  static List<String> of(Dialect dialect, String format) {
    if (dialect == POSTGRES || dialect == REDSHIFT) {
      return split(
          TO_CHAR
              .matcher(format)
              .replaceAll(match -> Matcher.quoteReplacement(fromPostgres(match))));
    }
    Map<String, String> shorthands = dialect == BIGQUERY ? BIGQUERY_ELEMENTS : DUCKDB_ELEMENTS;
    if (dialect == BIGQUERY && split(format).contains("%g")) {
      throw unsupported("%g");
    }
    return split(
        split(format).stream()
            .map(element -> shorthands.getOrDefault(element, element))
            .collect(joining()));
  }

  static List<String> split(String format) {
    return STRFTIME.matcher(format).results().map(MatchResult::group).toList();
  }

  private static String fromPostgres(MatchResult match) {
    String word = match.group(3);
    if (word == null) {
      if (match.group().matches("[A-SU-Ya-z]")) {
        throw unsupported(match.group());
      }
      return (match.group(1) != null ? match.group(1) : match.group()).replace("%", "%%");
    }
    String element = requireNonNull(POSTGRES_ELEMENTS.get(word.toLowerCase(Locale.ROOT)));
    char letter = element.charAt(element.length() - 1);
    boolean name = "BbAap".indexOf(letter) >= 0;
    String padding =
        match.group(2) == null
            ? element.substring(1, element.length() - 1)
            : name || "gfzZ".indexOf(letter) >= 0 ? "" : "-";
    String letterCase =
        !name
            ? ""
            : Character.isLowerCase(word.charAt(0))
                ? "#"
                : Character.isUpperCase(word.charAt(1)) && letter != 'p' ? "^" : "";
    return "%" + padding + letterCase + letter;
  }

  static boolean isText(String element) {
    return !element.startsWith("%") || element.equals("%%");
  }

  static String text(String element) {
    return element.equals("%%") ? "%" : element;
  }

  /** A format of text and plain elements, for the target's own functions. */
  static String forTarget(Dialect target, String format) {
    if (target == BIGQUERY || target == DUCKDB) {
      return format;
    }
    StringBuilder written = new StringBuilder();
    boolean afterElement = false;
    for (String element : split(format)) {
      Plain plain = Plain.of(element);
      if (plain == null) {
        written.append(
            element.matches("[-:/,. ]")
                ? element
                : '"' + text(element).replaceAll("[\"\\\\]", "\\\\$0") + '"');
      } else {
        // Empty quotes keep DD and DD, or MM and Mon, from reading as another element.
        boolean touches =
            afterElement && written.charAt(written.length() - 1) == plain.postgres.charAt(0);
        written.append(touches ? "\"\"" : "").append(plain.postgres);
      }
      afterElement = plain != null;
    }
    return written.toString();
  }

  static AccrueException unsupported(String element) {
    return new AccrueException(
        ErrorCode.UNSUPPORTED, "the format element '" + element + "' is not supported here");
  }
}
