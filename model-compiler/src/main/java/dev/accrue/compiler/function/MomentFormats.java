package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.coalesce;
import static dev.accrue.compiler.function.Exprs.fail;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.DATE;
import static dev.accrue.compiler.type.SqlType.DATETIME;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static dev.accrue.compiler.type.SqlType.TIME;
import static dev.accrue.compiler.type.SqlType.TIMESTAMP;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.FormatElements.Plain;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Writes and reads moments by a format. Calls carry formats of text and plain elements alone. */
final class MomentFormats {
  /** Formats that a cast reads, and that may therefore have a fraction and a zone. */
  private static final Pattern ISO =
      Pattern.compile("%Y-%m-%d[ T]%H:%M:%S(%[*]|[.]%[fg])?( ?%[zZ]|Z| UTC)?");

  private static final int LAST_SHORT_YEAR_OF_2000S = 68;

  private MomentFormats() {}

  static void define(FunctionTable table) {
    table
        .define("format_moment")
        .spelt(
            "bq: format_date, format_datetime, format_timestamp(format, moment)",
            s -> format(s, s.get(1), 0))
        .spelt(
            "bq: format_timestamp(format, moment, zone)",
            s -> format(s, Zones.toLocal(s, s.as(1, TIMESTAMP), s.get(2)), 0))
        .spelt("bq: format_time(format, time)", s -> format(s, s.get(1), 0))
        .spelt("rs pg: to_char(moment, format)", s -> format(s, s.get(0), 1))
        .spelt("duck: strftime(moment, format)", s -> format(s, s.get(0), 1))
        // With the format first, DuckDB reads a timestamp in UTC.
        .spelt(
            "duck: strftime(format, moment)",
            s -> format(s, cast(s.get(1), s.type(1).equals(TIMESTAMP) ? DATETIME : s.type(1)), 0))
        .spelt(
            "duck: dayname, monthname(moment)",
            s -> format(s.local(0), s.name().equals("dayname") ? "%A" : "%B"))
        .sql(
            w ->
                w.pick(
                    "format_datetime({a}, {0})",
                    "to_char({0}, {a})", "to_char({0}, {a})", "strftime({0}, {a})", formatSql(w)))
        .jvm(
            call -> {
              DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder();
              for (String element : FormatElements.split(Exprs.textArgument(call, 1))) {
                Plain plain = Plain.of(element);
                builder =
                    plain == null
                        ? builder.appendLiteral(FormatElements.text(element))
                        : builder.appendPattern(plain.java);
              }
              DateTimeFormatter formatter = builder.toFormatter(Locale.US);
              return Kernels.values(r -> formatter.format(Micros.toDateTime(r.integer(0))));
            });
    for (SqlType type : List.of(DATE, DATETIME, TIMESTAMP, TIME)) {
      table.spell("bq: parse_" + type + "(format, text)", s -> parse(s, 1, 0, type));
    }
    table.spell(
        "bq: parse_timestamp(format, text, zone)",
        s -> {
          if (s.constantText(0).matches(".*%E?[zZ].*")) {
            throw s.unsupported("with a zone both in its format and as an argument");
          }
          return Zones.fromLocal(s, parse(s, 1, 0, DATETIME), s.get(2));
        });
    table.spell("pg: to_date(text, format)", s -> parse(s, 0, 1, DATE));
    table.spell("pg: to_timestamp(text, format)", s -> parse(s, 0, 1, TIMESTAMP));
    table.spell("rs: to_date(text, format, boolean?)", s -> parse(s, 0, 1, DATE));
    table.spell("rs: to_timestamp(text, format, boolean?)", s -> parse(s, 0, 1, TIMESTAMP));
    table.spell(
        "duck: strptime, try_strptime(text, format)",
        s -> parse(s, 0, 1, s.constantText(1).matches(".*%[zZ].*") ? TIMESTAMP : DATETIME));
    table
        .define("parse_moment")
        .sql("parse_datetime({1}, {0})", BIGQUERY)
        .sql("strptime({0}, {1})", DUCKDB)
        .sql(MomentFormats::writeLenientParse, POSTGRES, REDSHIFT)
        .jvm(call -> parser(call, false));
    table
        .define("parse_moment_overflowing")
        .sql(MomentFormats::writeLenientParse, REDSHIFT)
        .jvm(call -> parser(call, true))
        .means(MomentFormats::withOverflowingDays);
    table
        .define("try_parse_moment")
        .sql("safe.parse_datetime({1}, {0})", BIGQUERY)
        .sql("try_strptime({0}, {1})", DUCKDB)
        .jvm(call -> Kernels.orNull(parser(call, false)));
  }

  private static String formatSql(CallWriter w) {
    return w.string(FormatElements.forTarget(w.target(), Exprs.textArgument(w.expr(), 1)));
  }

  private static Expr format(Site site, Expr value, int position) {
    List<String> elements = FormatElements.of(site.dialect(), site.constantText(position));
    // BigQuery leaves these in its result as they were written.
    String foreign =
        site.name().equals("format_date") && value.type().equals(DATE)
            ? "HIMSpfg*"
            : site.name().equals("format_time") ? "YyGmdjbBaAuwUWVQ" : "";
    if (elements.stream()
        .anyMatch(
            e -> !FormatElements.isText(e) && foreign.indexOf(e.charAt(e.length() - 1)) >= 0)) {
      throw site.unsupported("with an element that a " + value.type() + " doesn't have");
    }
    return format(site.zone().local(value), elements);
  }

  static Expr format(Expr value, String format) {
    return format(value, FormatElements.split(format));
  }

  private static Expr format(Expr value, List<String> elements) {
    Expr local = Moments.asDateTime(value);
    List<Expr> pieces = new ArrayList<>();
    StringBuilder run = new StringBuilder();
    for (String element : elements) {
      if (FormatElements.isText(element) || Plain.of(element) != null) {
        run.append(element);
      } else {
        addRun(local, run, pieces);
        pieces.add(computed(local, element));
      }
    }
    addRun(local, run, pieces);
    return pieces.isEmpty()
        ? when(not(isNull(value)), Literal.of(""))
        : StringFunctions.concat(pieces.toArray(Expr[]::new));
  }

  private static void addRun(Expr local, StringBuilder run, List<Expr> pieces) {
    if (!run.isEmpty()) {
      pieces.add(call("format_moment", STRING, local, Literal.of(run.toString())));
      run.setLength(0);
    }
  }

  /** An element that some engine lacks, or writes in its own way. */
  private static Expr computed(Expr local, String element) {
    String flags = element.substring(1, Math.max(1, element.length() - 1));
    char letter = element.charAt(element.length() - 1);
    if ("BbAap".indexOf(letter) >= 0 && flags.matches("[_^#]+")) {
      Expr name = format(local, "%" + letter);
      name =
          flags.contains("^")
              ? apply("upper", name)
              : flags.contains("#") ? apply("lower", name) : name;
      return flags.contains("_") ? apply("rpad", name, Literal.of(9), Literal.of(" ")) : name;
    }
    if (letter == '*') {
      return apply("rtrim", apply("rtrim", format(local, ".%f"), Literal.of("0")), Literal.of("."));
    }
    Expr digits = Printing.print(POSTGRES, number(local, element, letter));
    int width =
        flags.equals("-") || "QuwDs".indexOf(letter) >= 0
            ? 0
            : letter == 'f' ? 6 : "YG".indexOf(letter) >= 0 ? 4 : "jg".indexOf(letter) >= 0 ? 3 : 2;
    return width == 0
        ? digits
        : apply("lpad", digits, Literal.of(width), Literal.of(flags.equals("_") ? " " : "0"));
  }

  private static Expr number(Expr local, String element, char letter) {
    Function<DatePart, Expr> field = part -> DateParts.field(local, part);
    return switch (element.matches("%[-_]?.") ? letter : '?') {
      case 'Y' -> field.apply(DatePart.YEAR);
      case 'G' -> field.apply(DatePart.ISOYEAR);
      case 'y' -> apply("%", field.apply(DatePart.YEAR), 100);
      case 'Q' -> field.apply(DatePart.QUARTER);
      case 'm' -> field.apply(DatePart.MONTH);
      case 'V' -> field.apply(DatePart.WEEK);
      case 'U' -> field.apply(DatePart.WEEK_SUNDAY);
      case 'W' -> field.apply(DatePart.WEEK_MONDAY);
      case 'K' -> apply("div", apply("+", field.apply(DatePart.DOY), 6), 7);
      case 'j' -> field.apply(DatePart.DOY);
      case 'd' -> field.apply(DatePart.DAY);
      case 'u' -> field.apply(DatePart.ISODOW);
      case 'w' -> field.apply(DatePart.DOW);
      case 'D' -> apply("+", field.apply(DatePart.DOW), 1);
      case 'H' -> field.apply(DatePart.HOUR);
      case 'I' -> apply("+", apply("%", apply("+", field.apply(DatePart.HOUR), 11), 12), 1);
      case 'M' -> field.apply(DatePart.MINUTE);
      case 'S' -> field.apply(DatePart.SECOND);
      case 'g' -> field.apply(DatePart.MILLISECOND);
      case 'f' -> field.apply(DatePart.MICROSECOND);
      default -> throw FormatElements.unsupported(element);
    };
  }

  private static Expr parse(Site site, int textPosition, int formatPosition, SqlType type) {
    List<String> elements =
        FormatElements.of(site.dialect(), site.constantText(formatPosition)).stream()
            .map(element -> element.replaceFirst("^%[-_^#]+", "%"))
            .toList();
    String format = String.join("", elements);
    Expr text = site.get(textPosition);
    boolean tries = site.name().startsWith("try_");
    boolean plain =
        elements.stream()
            .allMatch(element -> FormatElements.isText(element) || Plain.of(element) != null);
    if (!plain && !ISO.matcher(format).matches()) {
      throw site.unsupported("with this format")
          .withHelp(
              "it reads years, months, days and times of day, and after an ISO date and time also a fraction and a zone");
    }
    if (site.in(POSTGRES) || site.in(REDSHIFT)) {
      // These two take any mark for any other, and ignore what follows the last element.
      text =
          coalesce(
              call(
                  "regexp_extract",
                  STRING,
                  text,
                  Literal.of("^ *(" + regex(elements, true) + ")"),
                  Literal.of(1)),
              text);
      text = withMarksOf(elements, text);
    }
    if (!elements.contains("%Y") && !elements.contains("%y")) {
      if (site.in(POSTGRES) || site.in(REDSHIFT)) {
        throw site.unsupported("with a format that has no year");
      }
      // Each engine has its own year for text that names none.
      text = StringFunctions.concat(Literal.of(site.in(DUCKDB) ? "1900 " : "1970 "), text);
      format = "%Y " + format;
    }
    if (plain && site.in(REDSHIFT) && elements.contains("%d") && !isStrict(site)) {
      return site.cast(call("parse_moment_overflowing", DATETIME, text, Literal.of(format)), type);
    }
    if (plain) {
      return site.cast(
          call(tries ? "try_parse_moment" : "parse_moment", DATETIME, text, Literal.of(format)),
          type);
    }
    Expr matches =
        test("regexp_contains", text, Literal.of("^ *" + regex(elements, false) + " *$"));
    Expr otherwise =
        tries
            ? nullOf(TIMESTAMP)
            : when(
                not(isNull(text)),
                fail(
                    "the text doesn't match the format " + site.constantText(formatPosition),
                    TIMESTAMP));
    Expr read = when(matches, TextCasts.readIso(text, tries), otherwise);
    boolean namesZone = elements.contains("%z") || elements.contains("%Z");
    return type.equals(TIMESTAMP) && !namesZone && !site.zone().isUtc()
        ? site.cast(cast(read, DATETIME), type)
        : cast(read, type);
  }

  private static boolean isStrict(Site site) {
    if (site.has(2) && !(site.get(2) instanceof Literal)) {
      throw site.unsupported("unless its third argument is a constant");
    }
    return site.has(2) && site.get(2).equals(Literal.TRUE);
  }

  /** The text with the format's one mark of the date in place of any other. */
  private static Expr withMarksOf(List<String> elements, Expr text) {
    List<String> marks =
        elements.stream().filter(element -> element.matches("[-/]")).distinct().toList();
    return marks.size() == 1 && !elements.contains("%z")
        ? apply("translate", text, Literal.of("-/"), Literal.of(marks.get(0).repeat(2)))
        : text;
  }

  /** A pattern with a group for each element, in the syntax that all engines share. */
  private static String regex(List<String> elements, boolean anyMark) {
    StringBuilder regex = new StringBuilder();
    for (String element : elements) {
      Plain plain = Plain.of(element);
      regex.append(
          switch (element) {
            case "%*" -> "([.][0-9]+)?";
            case "%f", "%g" -> "[0-9]+";
            case "%z", "%Z" -> "(Z|UTC|[-+][0-9:]+)";
            case " " -> " +";
            case "-", "/" -> anyMark ? "[-/]" : element;
            default ->
                plain != null
                    ? "(" + plain.regex + ")"
                    : FormatElements.text(element).replaceAll("[\\\\^$.|?*+()\\[\\]{}]", "\\\\$0");
          });
    }
    return regex.toString();
  }

  /** TO_TIMESTAMP reads nearly any text, so the format's pattern decides what it sees. */
  private static String writeLenientParse(CallWriter w) {
    String format = Exprs.textArgument(w.expr(), 1);
    return w.fill(
        "case when {0} ~ {a} then cast(to_timestamp({0}, {b}) as timestamp) when {0} is not null then {c} end",
        w.string("^ *" + regex(FormatElements.split(format), false) + " *$"),
        formatSql(w),
        fail("the text doesn't match the format " + format, DATETIME));
  }

  /** Reads the text with the first day of its month, and adds the other days. */
  private static Expr withOverflowingDays(Call call) {
    Expr text = call.arguments().get(0);
    List<String> elements = FormatElements.split(Exprs.textArgument(call, 1));
    int at = elements.indexOf("%d");
    Function<List<String>, String> plain =
        part -> regex(part, false).replaceAll("(?<!\\\\)\\((?!\\?)", "(?:");
    String around =
        "^( *%s)(%s)(%s *)$"
            .formatted(
                plain.apply(elements.subList(0, at)),
                plain.apply(List.of("%d")),
                plain.apply(elements.subList(at + 1, elements.size())));
    Expr day = call("regexp_extract", STRING, text, Literal.of(around), Literal.of(2));
    Expr first =
        call(
            "parse_moment",
            DATETIME,
            Regexes.replace(text, around, "\\101\\3"),
            call.arguments().get(1));
    return MomentArithmetic.add(
        first, apply("-", coalesce(cast(day, INT64), Literal.of(1)), 1), DatePart.DAY);
  }

  /**
   * With {@code overflows}, 31 June is 1 July, as it is in Redshift unless it is told to be strict.
   */
  private static Kernel parser(Call call, boolean overflows) {
    String format = Exprs.textArgument(call, 1);
    List<String> elements = FormatElements.split(format);
    Pattern pattern = Pattern.compile(" *" + regex(elements, false) + " *");
    List<Plain> fields = elements.stream().map(Plain::of).filter(Objects::nonNull).toList();
    return Kernels.values(
        r -> {
          Matcher match = pattern.matcher(r.text(0));
          if (!match.matches()) {
            throw new AccrueException(
                ErrorCode.VALUE,
                ValueText.quoted(r.text(0)) + " doesn't match the format " + format);
          }
          Map<Plain, String> found = new EnumMap<>(Plain.class);
          IntStream.range(0, fields.size())
              .forEach(i -> found.put(fields.get(i), match.group(i + 1)));
          String day = overflows ? found.remove(Plain.DAY) : null;
          return day == null ? ofFields(found) : ofFields(found).plusDays(Long.parseLong(day) - 1);
        });
  }

  private static LocalDateTime ofFields(Map<Plain, String> found) {
    BiFunction<Plain, Integer, Integer> number =
        (field, absent) -> found.containsKey(field) ? Integer.valueOf(found.get(field)) : absent;
    int shortYear = number.apply(Plain.SHORT_YEAR, 70);
    String month =
        found.getOrDefault(
            Plain.MONTH_NAME,
            found.getOrDefault(Plain.SHORT_MONTH_NAME, found.getOrDefault(Plain.MONTH, "1")));
    int afternoon = found.getOrDefault(Plain.HALF, "").equalsIgnoreCase("pm") ? 12 : 0;
    return LocalDateTime.of(
        number.apply(Plain.YEAR, shortYear + (shortYear <= LAST_SHORT_YEAR_OF_2000S ? 2000 : 1900)),
        MomentText.month(month),
        number.apply(Plain.DAY, 1),
        number.apply(Plain.HOUR, number.apply(Plain.HOUR_OF_HALF, 0) % 12 + afternoon),
        number.apply(Plain.MINUTE, 0),
        number.apply(Plain.SECOND, 0));
  }
}
