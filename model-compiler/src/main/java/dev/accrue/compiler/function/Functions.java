package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The way into the function table. Its errors have no location; the caller knows the place. */
public final class Functions {
  private Functions() {}

  /**
   * What a function or operator means in {@code dialect}. Constant calls come back as literals.
   * Spellings ignore letter case. Syntax other than {@code name(arguments)} is spelt so:
   *
   * <ul>
   *   <li>{@code + - * / // % ^ ** || & | # << >> = <> != < <= > >= ~ ~* !~ !~* -> ->> #> #>>}: the
   *       operands; {@code - + ~} also take one
   *   <li>{@code and}, {@code or}: any number of operands; {@code not}: one. Each negated form (NOT
   *       IN, IS NOT NULL, ...) is {@code not} of the plain one
   *   <li>{@code is null}, {@code is true}, {@code is false}, {@code is distinct from}
   *   <li>{@code in}: value, candidates...; {@code in array}: value, array (for {@code IN UNNEST}
   *       and {@code = ANY}); {@code between}: value, low, high
   *   <li>{@code like}, {@code ilike}, {@code similar to}: value, pattern[, escape]
   *   <li>{@code case}: condition, result, ...[, else]; a simple CASE is spelt out with {@code =}
   *   <li>{@code extract}: part, value; {@code at time zone}: value, zone
   *   <li>{@code interval}: text, or quantity and unit, or text and two units ({@code HOUR TO
   *       SECOND})
   *   <li>{@code substring}: text, from[, for]; {@code position}: needle, text; {@code trim},
   *       {@code ltrim}, {@code rtrim}: text[, characters]
   *   <li>{@code .}: struct, field name; {@code struct}: name, value, ...; {@code array}: elements
   *   <li>{@code []}: array, map, struct or JSON, then the index; {@code [offset]}, {@code
   *       [safe_offset]}, {@code [ordinal]}, {@code [safe_ordinal]}: array, index
   *   <li>{@code current_date}, {@code current_timestamp}, {@code sysdate} and the like: nothing
   *   <li>{@code safe.name}: BigQuery's prefix
   * </ul>
   *
   * Date parts, units and field names are string literals, such as {@code week(sunday)}.
   */
  public static Expr bind(
      Dialect dialect, SessionZone zone, String spelling, List<Expr> arguments) {
    return bindAggregate(dialect, zone, spelling, arguments, false, null, List.of());
  }

  /** What a function means in UTC. */
  public static Expr bind(Dialect dialect, String spelling, List<Expr> arguments) {
    return bind(dialect, SessionZone.UTC, spelling, arguments);
  }

  /** Fails, with a suggestion, unless the dialect has such a function. */
  public static void requireKnown(Dialect dialect, String spelling) {
    FunctionTable.INSTANCE.requireKnown(dialect, spelling);
  }

  /** Whether a bare word at this position (from 0) is a date part rather than a column. */
  public static boolean isDatePart(Dialect dialect, String spelling, int position) {
    return FunctionTable.INSTANCE.spellings(dialect, spelling).stream()
        .anyMatch(s -> position < s.params().size() && s.param(position) == Param.PART);
  }

  /** A cast as the dialect does it. A safe one gives NULL where the other fails. */
  public static Expr cast(
      Dialect dialect, SessionZone zone, Expr value, SqlType type, boolean safe) {
    return zone.cast(dialect, NestedAsJson.beforePrinting(value, type), type, safe);
  }

  /** The type to which the dialect brings the branches of a CASE or a UNION. */
  public static SqlType branchType(Dialect dialect, List<Expr> values) {
    return Types.ofAnyOf(dialect, values);
  }

  /** The type in which the dialect compares the values. */
  public static SqlType commonType(Dialect dialect, List<Expr> values) {
    return Types.common(dialect, values);
  }

  /** A key of GROUP BY, DISTINCT or PARTITION BY, as the dialect tells its values apart. */
  public static Expr asKey(Dialect dialect, Expr value) {
    return Comparisons.asKey(dialect, value);
  }

  /** Whether the spelling is an aggregate, which may also stand before OVER. */
  public static boolean isAggregate(Dialect dialect, String spelling) {
    return isUsedAs(Spelling.Use.AGGREGATE, dialect, spelling);
  }

  /** Whether the spelling needs an OVER clause. */
  public static boolean isWindowOnly(Dialect dialect, String spelling) {
    return isUsedAs(Spelling.Use.WINDOW, dialect, spelling);
  }

  /**
   * What an aggregate or window function means: an expression over {@link Expr.AggregateCall}s, to
   * each of which an OVER clause applies. {@code count(*)} has no arguments. IGNORE NULLS is a
   * suffix of the spelling ({@code last_value ignore nulls}), {@code ANY_VALUE(x HAVING MAX y)} is
   * {@code max_by}, and WITHIN GROUP gives {@code order}.
   */
  public static Expr bindAggregate(
      Dialect dialect,
      SessionZone zone,
      String spelling,
      List<Expr> arguments,
      boolean distinct,
      @Nullable Expr filter,
      List<SortKey> order) {
    return FunctionTable.INSTANCE.bind(
        new Site(
            dialect, zone, spelling.toLowerCase(Locale.ROOT), arguments, distinct, filter, order));
  }

  /**
   * The SQL of a call or an aggregate call, with no parentheses around it.
   *
   * @param operand writes an argument, likewise without parentheses; see {@link #enclose}
   * @param over empty, or an OVER clause with a space before it
   */
  public static String write(
      Expr call, Dialect target, Function<Expr, String> operand, String over) {
    if (call instanceof AggregateCall aggregate) {
      boolean distinct = aggregate.distinct() || aggregate.function().equals("approx_distinct");
      if (distinct && !over.isEmpty() && (target == POSTGRES || target == REDSHIFT)) {
        throw new CallWriter(call, target, operand, over)
            .unsupported("a DISTINCT aggregate over a window");
      }
      return FunctionTable.INSTANCE
          .entry(aggregate.function())
          .write(
              new CallWriter(WarehouseAggregates.withoutFilter(aggregate), target, operand, over));
    }
    return entry((Call) call).write(new CallWriter(call, target, operand, over));
  }

  /** A term of an ORDER BY, which orders text by code point and puts NULLs where the key says. */
  public static String write(SortKey key, Dialect target, Function<Expr, String> operand) {
    boolean firstByDefault =
        switch (target) {
          case BIGQUERY -> !key.descending();
          case REDSHIFT, POSTGRES -> key.descending();
          case DUCKDB -> false;
        };
    return CallWriter.collated(target, key.expr().type(), operand.apply(key.expr()))
        + (key.descending() ? " desc" : "")
        + (key.nullsFirst() == firstByDefault
            ? ""
            : key.nullsFirst() ? " nulls first" : " nulls last");
  }

  /**
   * The same order with no NULLS FIRST or NULLS LAST, which BigQuery refuses inside an aggregate
   * and with a RANGE frame.
   */
  public static List<SortKey> withLowestNulls(List<SortKey> order) {
    List<SortKey> keys = new ArrayList<>();
    for (SortKey key : order) {
      if (key.nullsFirst() == key.descending() && !(key.expr() instanceof Expr.Literal)) {
        keys.add(new SortKey(Exprs.isNull(key.expr()), key.descending(), !key.descending()));
      }
      keys.add(new SortKey(key.expr(), key.descending(), !key.descending()));
    }
    return keys;
  }

  /** Whether BigQuery's SQL for the call has a subquery over its arguments. */
  public static boolean unnestsOnBigQuery(Call call) {
    return switch (call.function()) {
      case "cast" ->
          call.type().kind() == SqlType.Kind.ARRAY
              && !Casts.sameIn(BIGQUERY, call.arguments().get(0).type(), call.type());
      case "map_element", "json_strings" -> true;
      case "series" -> call.type().element().hasDate();
      default -> false;
    };
  }

  /** The SQL of an expression, in parentheses if an operator beside it could split it. */
  public static String enclose(Dialect target, String sql) {
    return CallWriter.enclose(target, sql);
  }

  /**
   * How often the meaning of the function that a {@link Call} or an {@link AggregateCall} names has
   * been corrected, in itself or in those by which it is defined. A fingerprint includes it unless
   * it is 0, as it is for a name that is no function's.
   */
  public static int revision(String function) {
    return FunctionTable.INSTANCE.revision(function);
  }

  /** Whether this call itself, apart from its arguments, reads the current time. */
  public static boolean readsClock(Call call) {
    return call.function().equals("now");
  }

  /** Whether this call itself gives another value each time, as random numbers do. */
  public static boolean isVolatile(Call call) {
    return entry(call).isVolatile();
  }

  /** Whether the JVM can evaluate this call itself. If not, its model runs in the warehouse. */
  public static boolean runsOnJvm(Call call) {
    if (Conditionals.LAZY.contains(call.function()) || readsClock(call) || kernel(call) != null) {
      return true;
    }
    Expr expansion = expand(call);
    return expansion != null && runsOnJvm(expansion, call.arguments());
  }

  private static boolean runsOnJvm(Expr expr, List<Expr> given) {
    return given.contains(expr)
        || ((!(expr instanceof Call call) || runsOnJvm(call))
            && expr.children().stream().allMatch(child -> runsOnJvm(child, given)));
  }

  /** The call's own implementation on the JVM, if it has one. */
  public static @Nullable Kernel kernel(Call call) {
    return entry(call).kernel(call);
  }

  /** The call in terms of simpler ones, if it has such a definition. */
  public static @Nullable Expr expand(Call call) {
    return entry(call).expand(call);
  }

  private static Entry entry(Call call) {
    return FunctionTable.INSTANCE.entry(call.function());
  }

  private static boolean isUsedAs(Spelling.Use use, Dialect dialect, String spelling) {
    return FunctionTable.INSTANCE.spellings(dialect, spelling).stream()
        .anyMatch(s -> s.use() == use);
  }
}
