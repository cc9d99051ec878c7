package dev.accrue.compiler.bind;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.SessionZone;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** What all parts of one query share while it is bound. */
final class Binding {
  /** An alias is copied to each place that names it, which can double a query at every step. */
  private static final int MAX_TERMS = 1_000_000;

  final Dialect dialect;
  final SessionZone zone;
  final Tables tables;
  final CastBinder casts = new CastBinder(this);

  /** The columns that give their wildcard table its {@code _TABLE_SUFFIX}. */
  final Set<Expr> suffixColumns = new HashSet<>();

  private final SqlText source;
  private int nextId;
  private int depth;
  private long terms;

  Binding(SqlText source, Dialect dialect, Tables tables) {
    this.source = source;
    this.dialect = dialect;
    this.tables = tables;
    zone = SessionZone.of(dialect, tables::timeZone);
  }

  int newId() {
    return nextId++;
  }

  Slot slot(String name, SqlType type) {
    return new Slot(newId(), name, type);
  }

  List<Slot> slots(List<Column> columns) {
    return columns.stream().map(column -> slot(column.name(), column.type())).toList();
  }

  Select.Item item(String name, Expr expr, Location location) {
    return new Select.Item(slot(name, expr.type()), expr, location);
  }

  /** All of a source's columns. */
  Select selectAll(Plan source) {
    Location location = source.location();
    return Select.of(
        source,
        source.outputs().stream().map(slot -> item(slot.name(), slot.ref(), location)).toList(),
        location);
  }

  /** A query as an entry of a FROM clause that the user didn't write. */
  Plan derived(Plan query) {
    return new Plan.Derived(query, false, "subquery", slots(query.columns()), query.location());
  }

  Expr call(String spelling, Expr... arguments) {
    return Functions.bind(dialect, zone, spelling, List.of(arguments));
  }

  Expr cast(Expr value, SqlType type) {
    return value.type().equals(type) ? value : Functions.cast(dialect, zone, value, type, false);
  }

  /** What rows are told apart by, where they are grouped by {@code value}. */
  Expr key(Expr value) {
    return Functions.asKey(dialect, value);
  }

  /** Only PostgreSQL tells apart names that differ in case, and it has folded the unquoted ones. */
  boolean sameName(String a, String b) {
    return dialect == Dialect.POSTGRES ? a.equals(b) : a.equalsIgnoreCase(b);
  }

  /** Takes one more step down an expression; errors without a place get this line. */
  <T> T at(int line, Supplier<T> step) {
    count(1, line);
    if (++depth > Term.MAX_DEPTH) {
      throw error(line, "this expression is more than " + Term.MAX_DEPTH + " operators deep");
    }
    try {
      return step.get();
    } catch (AccrueException e) {
      throw e.at(locate(line));
    } finally {
      depth--;
    }
  }

  /** Counts a plan that will be written once more. */
  void countCopy(Plan plan, int line) {
    count(Plans.expressions(plan).count(), line);
  }

  void count(long moreTerms, int line) {
    terms += moreTerms;
    if (terms > MAX_TERMS) {
      throw error(line, "the query has over " + MAX_TERMS + " terms once aliases are spelt out")
          .withHelp("compute the aliases that are used most in a CTE");
    }
  }

  Location locate(int line) {
    return source.locate(line);
  }

  AccrueException error(int line, String reason) {
    return new AccrueException(ErrorCode.SQL_MEANING, locate(line), reason);
  }
}
