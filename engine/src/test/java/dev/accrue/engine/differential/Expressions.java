package dev.accrue.engine.differential;

import static dev.accrue.engine.differential.Field.Kind.BIG;
import static dev.accrue.engine.differential.Field.Kind.BOOL;
import static dev.accrue.engine.differential.Field.Kind.DATE;
import static dev.accrue.engine.differential.Field.Kind.FLOAT;
import static dev.accrue.engine.differential.Field.Kind.INEXACT;
import static dev.accrue.engine.differential.Field.Kind.INSTANT;
import static dev.accrue.engine.differential.Field.Kind.INT;
import static dev.accrue.engine.differential.Field.Kind.MONEY;
import static dev.accrue.engine.differential.Field.Kind.TEXT;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.differential.Field.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Invents expressions that can't fail, from templates. In one, {@code $INT} is an expression of
 * that kind and {@code $T} one of the template's own; a dialect's name and a colon may come first.
 */
final class Expressions {
  private static final Pattern HOLE = Pattern.compile("\\$([A-Z]+)");
  static final List<Kind> EXACT = Arrays.stream(Kind.values()).filter(k -> k != INEXACT).toList();

  private static final String ANY_KIND =
      "coalesce($T, $T); case when $BOOL then $T else $T end; case when $BOOL then $T end; nullif($T, $T);";
  private static final String ORDERED = ANY_KIND + "greatest($T, $T); least($T, $T);";

  private static final Map<Kind, String> CONSTANTS =
      Map.of(
          TEXT, "'a'; 'x'; ''; 'B'",
          INT, "0; 1; 2; (-1); 7",
          BIG, "9007199254740992",
          MONEY, "2.50; 0.05",
          FLOAT, "cast(2.5 as double precision)",
          BOOL, "true; false",
          DATE, "date '2024-03-01'",
          INSTANT, "timestamptz '2024-03-01 00:00:00+00'");

  private static final Map<Kind, String> SCALARS =
      Map.of(
          TEXT,
          ORDERED
              + """
              upper($T); lower($T); trim($T); ($T || '-' || $T); concat($T, $INT); substr($T, 1, 2);
              left($T, 1); replace($T, 'a', 'b'); split_part($T, '-', 2); md5($T); cast($INT as text);
              cast($DATE as text); cast($BOOL as text); regexp_replace($T, '[0-9]', '#');
              postgres:to_char($DATE, 'YYYY-MM'); duckdb:strftime($DATE, '%Y-%m')
              """,
          INT,
          ORDERED
              + """
              ($T + $T); ($T - $T); ($T * 2); ($T % 3); abs($T); (- $T); length($TEXT);
              cast($BOOL as integer); cast(extract(month from $DATE) as integer);
              cast(extract(dow from $DATE) as integer); cast(extract(week from $DATE) as integer);
              cast(extract(hour from $INSTANT) as integer); cast($FLOAT as bigint);
              postgres:($T / 2); duckdb:($T // 2)
              """,
          BIG,
          ORDERED,
          MONEY,
          ORDERED + "($T + $T); ($T - $INT); ($T * 3); round($T, 1); abs($T); floor($T)",
          FLOAT,
          ORDERED
              + "($T + $T); ($T * 2); floor($T); ceil($T); round($T); cast($INT as double precision)",
          BOOL,
          """
          ($INT > $INT); ($INT = $INT); ($INT in (1, 2, null)); ($INT not in (1, 7));
          ($INT between 0 and $INT); ($TEXT = $TEXT); ($TEXT < $TEXT); ($TEXT like 'a%');
          ($TEXT ilike '_'); ($TEXT is null); ($INT is distinct from $INT); ($BIG > $BIG);
          ($MONEY >= $MONEY); ($FLOAT < $INT); ($DATE >= $DATE); ($INSTANT < $INSTANT);
          ($T and $T); ($T or $T); (not $T); ($T is not true); coalesce($T, $T)
          """,
          DATE,
          ORDERED
              + """
              cast($INSTANT as date); cast($INSTANT as date); ($T + 1);
              cast(date_trunc('month', $T) as date); cast(date_trunc('month', $INSTANT) as date);
              cast(date_trunc('week', $T) as date); cast(date_trunc('quarter', $T) as date);
              cast($T + interval '1 month' as date);
              cast($INSTANT at time zone 'America/Chicago' as date)
              """,
          INSTANT,
          ORDERED + "date_trunc('hour', $T); date_trunc('day', $T); ($T - interval '90 minutes')");

  /** A {@code ?} is where FILTER may go. */
  private static final Map<Kind, String> AGGREGATES =
      Map.of(
          TEXT, "min($T)?; max($T)?",
          INT,
              """
              count(*)?; count(*); count($TEXT)?; sum($T)?; sum($T); min($T)?; max($T)?;
              count(distinct $T)?; count(distinct $TEXT); count(distinct $DATE); sum(distinct $T);
              (max($T) - min($T)); coalesce(sum($T)?, 0); duckdb:count_if(coalesce($BOOL, false))
              """,
          BIG, "sum($T)?; min($T); max($T)?",
          MONEY, "sum($T)?; min($T); max($T)",
          FLOAT, "sum($T)?; min($T); max($T)?",
          BOOL, "bool_and($T)?; bool_or($T)?; (count(*) > 2)",
          DATE, "min($T)?; max($T)",
          INSTANT, "min($T); max($T)?",
          INEXACT,
              """
              avg($INT)?; avg($MONEY); avg($FLOAT)?; stddev_samp($INT); var_pop($FLOAT)?;
              stddev_pop($FLOAT); var_samp($INT); (sum($MONEY) / nullif(count($INT), 0))
              """);

  private final Dice dice;
  private final Dialect dialect;
  private final List<Field> fields;

  Expressions(Dice dice, Dialect dialect, List<Field> fields) {
    this.dice = dice;
    this.dialect = dialect;
    this.fields = fields;
  }

  /** An expression that reads a column, unless there is none that it could read. */
  String of(Kind kind, int depth) {
    List<Field> own = fields.stream().filter(field -> field.kind() == kind).toList();
    if (depth > 0 && (own.isEmpty() || !dice.oneIn(3))) {
      return fill(template(SCALARS.get(kind)), kind, hole -> operand(hole, depth - 1));
    }
    return own.isEmpty() ? constant(kind) : dice.pick(own).name();
  }

  private String operand(Kind kind, int depth) {
    return dice.oneIn(6) ? constant(kind) : of(kind, depth);
  }

  private String constant(Kind kind) {
    String constant = template(CONSTANTS.get(kind));
    return kind == TEXT
        ? "cast(" + constant + (dialect == Dialect.BIGQUERY ? " as string)" : " as text)")
        : constant;
  }

  /** A kind that some column has. */
  Kind kind() {
    List<Kind> kinds = fields.stream().map(Field::kind).filter(EXACT::contains).toList();
    return kinds.isEmpty() ? INT : dice.pick(kinds);
  }

  String aggregate(Kind kind) {
    String filter = dice.oneIn(4) ? " filter (where $BOOL)" : "";
    return fill(
        // BigQuery sums in 64 bits, which the widest values overflow.
        template(AGGREGATES.get(dialect == Dialect.BIGQUERY && kind == BIG ? INSTANT : kind))
            .replace("?", filter),
        kind,
        hole -> of(hole, dice.oneIn(3) ? 1 : 0));
  }

  private String template(String all) {
    List<String> usable = new ArrayList<>();
    for (String each : all.split(";", -1)) {
      String template = each.strip().replace(dialect.adapterType() + ":", "");
      if (!template.isEmpty() && !template.matches("[a-z]+:.*")) {
        usable.add(dialect == Dialect.BIGQUERY ? BigQueryText.template(template) : template);
      }
    }
    return dice.pick(usable);
  }

  private static String fill(String template, Kind own, Function<Kind, String> filler) {
    return HOLE.matcher(template)
        .replaceAll(
            hole ->
                Matcher.quoteReplacement(
                    filler.apply(hole.group(1).equals("T") ? own : Kind.valueOf(hole.group(1)))));
  }
}
