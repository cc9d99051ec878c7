package dev.accrue.engine.file;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How a column spells what its locale decides: the order of day and month, and the decimal mark.
 * One cell often can't tell, as with 03/04/2024 or 1,234, so the whole column is asked. Where that
 * can't tell either, the cell is refused.
 */
final class ColumnHabits {
  private static final Pattern YEAR_LAST = Pattern.compile("(\\d\\d?)[-/](\\d\\d?)[-/](\\d{4}.*)");
  private static final Pattern POINT_DECIMAL = number("[, \u00a0\u202f']", "\\.");
  private static final Pattern COMMA_DECIMAL = number("[. \u00a0\u202f']", ",");

  private final boolean commaSeparated;
  private boolean dayFirst;
  private boolean monthFirst;
  private boolean decimalPoint;
  private boolean decimalComma;

  ColumnHabits(char separator) {
    commaSeparated = separator != ';';
  }

  private static Pattern number(String group, String mark) {
    return Pattern.compile(
        "[-+]?(?:[1-9]\\d{0,2}(?:"
            + group
            + "\\d{3}){1,30}|\\d+)(?:"
            + mark
            + "\\d+)?(?:[eE][-+]?\\d+)?");
  }

  /** Whether reading this date needs the column's habits. */
  static boolean isYearLast(String text) {
    return YEAR_LAST.matcher(text).matches();
  }

  /** Whether reading this number needs the column's habits. */
  static boolean isLocalNumber(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      boolean mayGroup = c == '.' && i <= 4 && i == text.length() - 4;
      if (mayGroup || (c == '.' && text.indexOf('.') < i) || ", \u00a0\u202f'".indexOf(c) >= 0) {
        return true;
      }
    }
    return false;
  }

  void learn(String text) {
    Matcher date = YEAR_LAST.matcher(text);
    if (date.matches()) {
      dayFirst |= Integer.parseInt(date.group(1)) > 12;
      monthFirst |= Integer.parseInt(date.group(2)) > 12;
      return;
    }
    boolean point = POINT_DECIMAL.matcher(text).matches();
    boolean comma = COMMA_DECIMAL.matcher(text).matches();
    decimalPoint |= point && !comma;
    decimalComma |= comma && !point;
  }

  /** The date with its year first, if the column says how; else as it is. */
  String date(String text) {
    Matcher date = YEAR_LAST.matcher(text);
    if (dayFirst && monthFirst) {
      throw new AccrueException(
              ErrorCode.INPUT_FILE,
              "'" + text + "': the column mixes day-first and month-first dates")
          .withHelp("write dates as YYYY-MM-DD");
    }
    if (!date.matches() || (!dayFirst && !monthFirst)) {
      return text;
    }
    String month = date.group(dayFirst ? 2 : 1);
    String day = date.group(dayFirst ? 1 : 2);
    return date.group(3).substring(0, 4) + "-" + month + "-" + day + date.group(3).substring(4);
  }

  /** The number with a decimal point and no groups, if it is one; else as it is. */
  String number(String text, boolean whole) {
    boolean point = POINT_DECIMAL.matcher(text).matches();
    boolean comma = COMMA_DECIMAL.matcher(text).matches();
    if (point && comma && (text.contains(".") || text.contains(","))) {
      if (decimalPoint != decimalComma) {
        point = decimalPoint;
      } else if (!decimalPoint && commaSeparated && (whole || text.contains("."))) {
        // Where the comma is the decimal mark, spreadsheets separate cells with semicolons.
        point = true;
      } else {
        throw new AccrueException(
                ErrorCode.INPUT_FILE,
                "'" + text + "' is ambiguous: its mark may start decimals or group thousands")
            .withHelp(
                "write numbers without groups, and decimals with a point and not three places");
      }
    }
    if (!point && !comma) {
      return text;
    }
    String digits = text.replaceAll("[ \u00a0\u202f']", "");
    return point ? digits.replace(",", "") : digits.replace(".", "").replace(',', '.');
  }
}
