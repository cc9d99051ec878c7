package dev.accrue.engine.seed;

import com.google.common.base.CharMatcher;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.file.TabularFile;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A column of a file that dbt can't load, whose numbers and dates may be spelt for any locale. */
final class LocalColumn implements SeedColumn {
  private static final CharMatcher DIGITS = CharMatcher.inRange('0', '9');
  private static final Pattern NUMBER =
      Pattern.compile(
          "[-+]?(?:(?:\\d+|\\d{1,3}(?:,\\d{3})+)(?:\\.\\d*)?|\\.\\d+)(?:[eE][-+]?\\d+)?");
  private static final Pattern COMMA_NUMBER =
      Pattern.compile("[-+]?(?:\\d+|\\d{1,3}(?:\\.\\d{3})+),\\d+");

  /** With plain spaces and no decimals it may as well be a telephone number. */
  private static final Pattern SPACED_NUMBER =
      Pattern.compile(
          "[-+]?\\d{1,3}(?:(?:[ \u00a0\u202f']\\d{3})+[.,]\\d+|(?:[\u00a0\u202f']\\d{3})+)");

  private static final String MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
  private static final Pattern DAY =
      Pattern.compile(
          "(?:\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|\\d\\d?[-/.]\\d\\d?[-/.]\\d{4}|(?:[a-z]{3,9},? )?(?:\\d\\d?[-/ ]%1$s|%1$s\\.? \\d\\d?)[-/, ]+\\d{4})((?:T|,? +)\\d.*)?"
              .formatted(MONTH),
          Pattern.CASE_INSENSITIVE);

  /** In the order in which a column tries them. What fits none is text. */
  private static final List<SqlType> TYPES =
      List.of(
          SqlType.INT32,
          SqlType.INT64,
          LONG_INTEGER,
          SqlType.FLOAT64,
          SqlType.DATE,
          SqlType.DATETIME,
          SqlType.BOOLEAN);

  private final int position;
  private final Consumer<Diagnostic> warnings;
  private final List<SqlType> fitting = new ArrayList<>(TYPES);

  LocalColumn(int position, Consumer<Diagnostic> warnings) {
    this.position = position;
    this.warnings = warnings;
  }

  /** Whether the text names a day in some spelling, with or without a time. */
  static boolean isDay(String text) {
    return DAY.matcher(text).matches();
  }

  @Override
  public SqlType type() {
    return fitting.isEmpty() ? SqlType.STRING : fitting.get(0);
  }

  @Override
  public void add(TabularFile file, String cell, Vector out) {
    file.addValue(position, out);
  }

  private static boolean isNumber(String text, char separator) {
    String tidy = TabularFile.tidy(text);
    return DIGITS.matchesAllOf(text)
        || NUMBER.matcher(tidy).matches()
        || SPACED_NUMBER.matcher(text).matches()
        || (separator != ',' && COMMA_NUMBER.matcher(tidy).matches());
  }

  /** Drops the types that the current row's cell doesn't fit. */
  @Override
  public void see(TabularFile file, String cell) {
    if (fitting.isEmpty()) {
      return;
    }
    String text = CharMatcher.whitespace().trimFrom(cell).replace('\u2212', '-');
    // After the first cell only types of one sort are left, so one pattern at most is tried.
    boolean isNumber = fitting.get(0).isNumeric() && isNumber(text, file.separator());
    Matcher day = DAY.matcher(TabularFile.tidy(text));
    boolean isDay = !isNumber && fitting.stream().anyMatch(SqlType::hasDate) && day.matches();
    SqlType soFar = fitting.size() < TYPES.size() ? fitting.get(0) : null;
    fitting.removeIf(
        type ->
            !switch (type.kind()) {
              case BOOLEAN -> text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false");
              case DATE -> isDay && day.group(1) == null;
              case DATETIME -> isDay;
              // Digits too many for any integer are an id, which a float would spoil.
              case FLOAT64 -> isNumber && !(text.length() > 38 && text.matches("\\d+"));
              case DECIMAL -> isNumber && !text.contains("e") && !text.contains("E");
              default -> isNumber;
            });
    if (fitting.isEmpty() && soFar != null) {
      warnings.accept(SeedColumn.becomesText(file, position, soFar));
    }
    // Each later type of the same sort holds whatever an earlier one does.
    while (!fitting.isEmpty()) {
      try {
        file.value(position, fitting.get(0));
        return;
      } catch (AccrueException unfit) {
        fitting.remove(0);
        if (fitting.isEmpty()) {
          Diagnostic why = unfit.diagnostic();
          warnings.accept(
              new Diagnostic(
                  why.reason() + "; the column is loaded as text", why.location(), why.help()));
        }
      }
    }
  }
}
