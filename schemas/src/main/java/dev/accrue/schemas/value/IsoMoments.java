package dev.accrue.schemas.value;

import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;

/**
 * The spellings that nearly every event has, read without allocation: {@code 2024-03-01}, and
 * {@code 2024-03-01T10:00:00.123+01:00} with its parts optional. All else, errors included, is left
 * to {@link dev.accrue.compiler.function.ValueText}, which takes many times as long.
 */
public final class IsoMoments {
  private static final long NONE = Long.MIN_VALUE;

  private IsoMoments() {}

  /** Adds the date or moment to a vector of such, or returns false. */
  public static boolean add(char[] text, int start, int length, Vector out) {
    long day = length < 10 ? NONE : day(text, start);
    if (day == NONE) {
      return false;
    }
    if (out.type().kind() == SqlType.Kind.DATE) {
      if (length == 10) {
        out.addLong(day);
      }
      return length == 10;
    }
    long time = length == 10 ? 0 : timeInUtc(text, start + 10, start + length);
    if (time == NONE) {
      return false;
    }
    out.addLong(day * Micros.PER_DAY + time);
    return true;
  }

  private static long day(char[] text, int at) {
    int century = twoDigits(text, at, 99);
    int yearOfCentury = twoDigits(text, at + 2, 99);
    int month = twoDigits(text, at + 5, 12);
    int day = twoDigits(text, at + 8, 31);
    int year = century * 100 + yearOfCentury;
    // An offset could carry the first and the last year out of range.
    if (text[at + 4] != '-'
        || text[at + 7] != '-'
        || yearOfCentury < 0
        || year < 2
        || year > 9998) {
      return NONE;
    }
    if (month < 1 || day < 1 || day > Month.of(month).length(Year.isLeap(year))) {
      return NONE;
    }
    return LocalDate.of(year, month, day).toEpochDay();
  }

  private static long timeInUtc(char[] text, int start, int end) {
    if (end - start < 9 || (text[start] != 'T' && text[start] != ' ') || text[start + 6] != ':') {
      return NONE;
    }
    int minutes = minutes(text, start + 1, 23);
    int second = twoDigits(text, start + 7, 59);
    if (minutes < 0 || second < 0) {
      return NONE;
    }
    long micros = (minutes * 60L + second) * Micros.PER_SECOND;
    int at = start + 9;
    if (at + 1 < end && text[at] == '.' && isDigit(text[at + 1])) {
      for (long unit = Micros.PER_SECOND / 10; ++at < end && isDigit(text[at]); unit /= 10) {
        micros += (text[at] - '0') * unit;
      }
    }
    if (at == end || (at + 1 == end && text[at] == 'Z')) {
      return micros;
    }
    boolean signed = at + 6 == end && (text[at] == '+' || text[at] == '-');
    int offset = signed ? minutes(text, at + 1, 17) : -1;
    return offset < 0 ? NONE : micros + (text[at] == '+' ? -60 : 60) * Micros.PER_SECOND * offset;
  }

  /** HH:MM as minutes, or -1. */
  private static int minutes(char[] text, int at, int lastHour) {
    int hour = twoDigits(text, at, lastHour);
    int minute = twoDigits(text, at + 3, 59);
    return hour < 0 || minute < 0 || text[at + 2] != ':' ? -1 : hour * 60 + minute;
  }

  private static int twoDigits(char[] text, int at, int most) {
    int value = (text[at] - '0') * 10 + text[at + 1] - '0';
    return isDigit(text[at]) && isDigit(text[at + 1]) && value <= most ? value : -1;
  }

  private static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }
}
