package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.time.temporal.Temporal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Python's {@code strftime}, {@code strptime} and {@code isoformat}. */
final class MomentFormats {
  private static final Pattern DIRECTIVE = Pattern.compile("%(-?)(.?)");

  private MomentFormats() {}

  static String iso(Temporal moment, String separator, String precision) {
    if (moment instanceof LocalDate) {
      return moment.toString();
    }
    String time =
        switch (precision) {
          case "auto" ->
              format(moment, moment.get(ChronoField.MICRO_OF_SECOND) == 0 ? "%T" : "%T.%f");
          case "hours" -> format(moment, "%H");
          case "minutes" -> format(moment, "%H:%M");
          case "seconds" -> format(moment, "%T");
          case "milliseconds" -> format(moment, "%T.%f").substring(0, 12);
          case "microseconds" -> format(moment, "%T.%f");
          default ->
              throw new AccrueException(ErrorCode.TEMPLATE, "unknown timespec '" + precision + "'");
        };
    return (moment instanceof LocalTime ? "" : LocalDate.from(moment) + separator)
        + time
        + (moment instanceof ZonedDateTime aware
            ? aware.getOffset().getId().replace("Z", "+00:00")
            : "");
  }

  static String format(Temporal moment, String form) {
    Temporal whole =
        moment instanceof LocalDate date
            ? date.atStartOfDay()
            : moment instanceof LocalTime time ? time.atDate(LocalDate.of(1900, 1, 1)) : moment;
    return Formats.replace(
        DIRECTIVE,
        form,
        directive -> {
          String text = directive(whole, directive.group(2));
          return directive.group(1).isEmpty() ? text : text.replaceFirst("^[0 ]+(?=.)", "");
        });
  }

  private static String directive(Temporal moment, String code) {
    int weekday = moment.get(ChronoField.DAY_OF_WEEK);
    int dayOfYear = moment.get(ChronoField.DAY_OF_YEAR);
    return switch (code) {
      case "%" -> "%";
      case "w" -> Integer.toString(weekday % 7);
      case "u" -> Integer.toString(weekday);
      case "U" -> twoDigits((dayOfYear + 6 - weekday % 7) / 7);
      case "W" -> twoDigits((dayOfYear + 7 - weekday) / 7);
      case "V" -> twoDigits(moment.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
      case "G" -> Integer.toString(moment.get(IsoFields.WEEK_BASED_YEAR));
      case "s" ->
          Printer.str(Values.call(Values.attribute(moment, "timestamp"), Arguments.of()))
              .replaceFirst("\\..*", "");
      default -> {
        if ("zZ".contains(code) && !code.isEmpty() && !(moment instanceof ZonedDateTime)) {
          yield "";
        }
        String text = DateTimeFormatter.ofPattern(pattern(code), Locale.US).format(moment);
        yield text.equals("Z") ? "UTC" : text;
      }
    };
  }

  private static String twoDigits(int number) {
    return (number < 10 ? "0" : "") + number;
  }

  static Temporal parse(String text, String form) {
    DateTimeFormatterBuilder format = new DateTimeFormatterBuilder().parseCaseInsensitive();
    int done = 0;
    for (Matcher directive = DIRECTIVE.matcher(form); directive.find(); done = directive.end()) {
      format.appendLiteral(form.substring(done, directive.start()));
      String code = directive.group(2);
      // Digits that stand alone may lack their leading zero.
      boolean alone = !form.startsWith("%", directive.end()) && directive.start() > done;
      switch (code) {
        case "f" -> format.appendFraction(ChronoField.NANO_OF_SECOND, 1, 6, false);
        case "y" -> format.appendValueReduced(ChronoField.YEAR, 2, 2, 1969);
        case "z" -> format.appendPattern("[XXX][XX]");
        case "m", "d", "H", "I", "M", "S" ->
            format.appendPattern(
                pattern(code).substring(alone || form.matches("%.[^%].*") ? 1 : 0));
        default -> format.appendPattern(pattern(code));
      }
    }
    format.appendLiteral(form.substring(done));
    if (!form.contains("%j")) {
      format.parseDefaulting(ChronoField.MONTH_OF_YEAR, 1);
      format.parseDefaulting(ChronoField.DAY_OF_MONTH, 1);
    }
    format.parseDefaulting(ChronoField.YEAR, 1900);
    format.parseDefaulting(
        form.contains("%I") ? ChronoField.AMPM_OF_DAY : ChronoField.HOUR_OF_DAY, 0);
    format.parseDefaulting(ChronoField.MINUTE_OF_HOUR, 0);
    return (Temporal)
        format
            .toFormatter(Locale.US)
            .withResolverStyle(ResolverStyle.STRICT)
            .parseBest(text, ZonedDateTime::from, LocalDateTime::from);
  }

  private static String pattern(String code) {
    return switch (code) {
      case "Y" -> "uuuu";
      case "y" -> "uu";
      case "m" -> "MM";
      case "d" -> "dd";
      case "e" -> "ppd";
      case "j" -> "DDD";
      case "H" -> "HH";
      case "I" -> "hh";
      case "M" -> "mm";
      case "S" -> "ss";
      case "f" -> "SSSSSS";
      case "p" -> "a";
      case "b" -> "MMM";
      case "B" -> "MMMM";
      case "a" -> "EEE";
      case "A" -> "EEEE";
      case "F" -> "uuuu-MM-dd";
      case "T", "X" -> "HH:mm:ss";
      case "D", "x" -> "MM/dd/uu";
      case "z" -> "xx";
      case "Z" -> "zzz";
      default ->
          throw new AccrueException(
              ErrorCode.TEMPLATE, "the date format %" + code + " is not supported");
    };
  }
}
