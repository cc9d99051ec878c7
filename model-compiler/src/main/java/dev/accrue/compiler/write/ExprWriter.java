package dev.accrue.compiler.write;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.expr.Frame;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.SessionZone;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes expressions: columns, windows and subqueries itself, calls by the function table. */
final class ExprWriter {
  private static final Set<String> FRAMELESS =
      Set.of(
          "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead");

  private final Dialect target;
  private final Columns columns;
  private final @Nullable Statement statement;
  private final Lines lines;
  private final List<Expr> computedKeys;

  /** Without a statement, each subquery is one of its own. */
  ExprWriter(Dialect target, Columns columns, @Nullable Statement statement, Lines lines) {
    this(target, columns, statement, lines, List.of());
  }

  private ExprWriter(
      Dialect target,
      Columns columns,
      @Nullable Statement statement,
      Lines lines,
      List<Expr> computedKeys) {
    this.target = target;
    this.columns = columns;
    this.statement = statement;
    this.lines = lines;
    this.computedKeys = computedKeys;
  }

  /** BigQuery only sees that an expression is a group's key where it is a whole item. */
  ExprWriter grouped(Select.GroupBy groupBy) {
    if (target != Dialect.BIGQUERY || !groupBy.sets().isEmpty()) {
      return this;
    }
    List<Expr> computed =
        groupBy.keys().stream()
            .filter(key -> !(key instanceof Expr.ColumnRef) && !(key instanceof Expr.Literal))
            .toList();
    return new ExprWriter(target, columns, statement, lines, computed);
  }

  private ExprWriter perRow() {
    return computedKeys.isEmpty() ? this : new ExprWriter(target, columns, statement, lines);
  }

  /** An entry of the select list. */
  String item(Expr expr) {
    return computedKeys.contains(expr) ? perRow().write(expr) : write(expr);
  }

  String write(Expr expr) {
    if (expr instanceof Expr.ColumnRef column) {
      return columns.sql(column.id());
    } else if (expr instanceof Expr.Literal literal) {
      return Literals.write(target, literal.type(), literal.value());
    } else if (computedKeys.contains(expr)) {
      return "any_value(" + perRow().write(expr) + ")";
    } else if (expr instanceof Expr.WindowCall window) {
      return Functions.write(window.function(), target, this::write, over(window));
    } else if (expr instanceof Expr.RolledUp grouping) {
      return "cast(grouping("
          + write(grouping.key())
          + ") as "
          + TypeNames.write(target, expr.type())
          + ")";
    } else if (expr instanceof Expr.Subquery subquery) {
      return subquery(subquery);
    } else if (ElementQueries.isQuery(expr)) {
      return subquery(ElementQueries.asSubquery((Expr.Call) expr));
    }
    ExprWriter operands = expr instanceof Expr.AggregateCall ? perRow() : this;
    return Functions.write(expr, target, operands::write, "");
  }

  /** A clause with a line for each of its conditions, if they don't fit on one. */
  String conditions(String keyword, Expr condition, Lines at) {
    List<Expr> all = computedKeys.contains(condition) ? List.of() : Exprs.conjuncts(condition);
    if (all.size() < 2) {
      return keyword
          + " "
          + new ExprWriter(target, columns, statement, at, computedKeys).write(condition);
    }
    List<String> parts = new ArrayList<>();
    for (Expr part : all) {
      String sql = write(part);
      parts.add(sql.contains(" or ") ? Functions.enclose(target, sql) : sql);
    }
    return at.clause(keyword, " and", parts);
  }

  /** Constants sort nothing, and targets would take them for positions. */
  List<String> sortKeys(List<SortKey> keys) {
    return keys.stream()
        .filter(key -> !(key.expr() instanceof Expr.Literal))
        .map(key -> Functions.write(key, target, this::write))
        .toList();
  }

  private String over(Expr.WindowCall window) {
    List<String> parts = new ArrayList<>();
    List<String> partitionBy =
        window.partitionBy().stream()
            .filter(key -> !(key instanceof Expr.Literal))
            .map(this::partitionKey)
            .toList();
    if (!partitionBy.isEmpty()) {
      parts.add("partition by " + String.join(", ", partitionBy));
    }
    Frame frame = window.frame();
    if (!window.orderBy().isEmpty()) {
      List<String> keys =
          sortKeys(target == Dialect.BIGQUERY ? bigQueryOrder(window) : window.orderBy());
      parts.add("order by " + (keys.isEmpty() ? "(select 1)" : String.join(", ", keys)));
    }
    if (frame != null) {
      parts.add(frame(frame));
    }
    return " over (" + String.join(" ", parts) + ")";
  }

  private static List<Expr.SortKey> bigQueryOrder(Expr.WindowCall window) {
    Frame frame = window.frame();
    if (frame == null
        ? FRAMELESS.contains(window.function().function())
        : frame.unit() != Frame.Unit.RANGE) {
      return window.orderBy();
    }
    Expr.SortKey key = window.orderBy().get(0);
    if (frame == null || (frame.start().distance() == null && frame.end().distance() == null)) {
      return Functions.withLowestNulls(window.orderBy());
    }
    // A distance allows one key only. Negated and sorted the other way, a number keeps its order.
    return key.nullsFirst() == key.descending() && key.expr().type().isNumeric()
        ? List.of(
            new Expr.SortKey(
                Functions.bind(Dialect.BIGQUERY, SessionZone.UTC, "-", List.of(key.expr())),
                !key.descending(),
                key.nullsFirst()))
        : window.orderBy();
  }

  /** BigQuery won't partition by a floating-point number, but will by its text. */
  private String partitionKey(Expr key) {
    String sql = write(key);
    return target == Dialect.BIGQUERY && key.type().isFloat()
        ? "cast(" + Functions.enclose(target, sql) + " + 0.0 as string)"
        : sql;
  }

  private String frame(Frame frame) {
    boolean excludes = frame.exclusion() != Frame.Exclusion.NO_OTHERS;
    if ((target == Dialect.BIGQUERY || target == Dialect.REDSHIFT)
        && (excludes
            || frame.unit() == Frame.Unit.GROUPS
            || (target == Dialect.REDSHIFT && frame.unit() == Frame.Unit.RANGE))) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED,
          target.adapterType()
              + " has no window frames with "
              + (excludes ? "EXCLUDE" : frame.unit()));
    }
    return words(frame.unit())
        + " between "
        + bound(frame.start())
        + " and "
        + bound(frame.end())
        + (excludes ? " exclude " + words(frame.exclusion()) : "");
  }

  private String bound(Frame.Bound bound) {
    if (bound.side() == Frame.Side.CURRENT_ROW) {
      return words(bound.side());
    }
    Expr distance = bound.distance();
    String sql =
        distance instanceof Expr.Literal literal && literal.value() instanceof Long count
            ? count.toString()
            : distance == null ? "unbounded" : write(distance);
    return sql + " " + words(bound.side());
  }

  private static String words(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  private String subquery(Expr.Subquery subquery) {
    Plan plan = Plan.of(subquery);
    Lines inner = lines.deeper();
    String query =
        statement == null
            ? new Statement(plan, target, target::quote).write(columns, inner)
            : statement.query(plan, Collections.nCopies(plan.outputs().size(), ""), columns, inner);
    String rows = lines.block(query);
    return switch (subquery.kind()) {
      case SCALAR -> rows;
      case EXISTS -> "exists " + rows;
      case IN -> in(subquery.operands(), rows);
      case ARRAY -> {
        if (target == Dialect.REDSHIFT) {
          throw new AccrueException(
              ErrorCode.UNSUPPORTED, plan.location(), "redshift has no ARRAY of a subquery");
        }
        boolean json = TypeNames.write(target, subquery.type()).equals("jsonb");
        yield json ? "to_jsonb(array" + rows + ")" : "array" + rows;
      }
    };
  }

  private String in(List<Expr> operands, String rows) {
    if (operands.size() == 1) {
      return Functions.enclose(target, write(operands.get(0))) + " in " + rows;
    }
    return "("
        + String.join(", ", Lists.transform(operands, this::write))
        + ") in "
        + (target == Dialect.BIGQUERY ? "(select as struct * from " + rows + ")" : rows);
  }
}
