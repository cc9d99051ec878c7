package dev.accrue.compiler.job;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows some of a model's columns down to its tables. A node is crossed only if its rows with one
 * set of values are computed from its inputs' rows with those values, and from no others.
 */
final class Tracer {
  /** Shared CTEs can make a plan exponentially larger as a tree. */
  private static final int MOST_STEPS = 5_000;

  /**
   * @param complete whether each row's values are those of some row on a direct route
   */
  private record Trace(Set<Route> routes, boolean complete) {
    Trace plus(Trace other) {
      return new Trace(plus(other.routes).routes, complete && other.complete);
    }

    Trace plus(Collection<? extends Route> more) {
      Set<Route> all = new LinkedHashSet<>(routes);
      all.addAll(more);
      return new Trace(all, complete);
    }
  }

  /** Two expressions that are equal in each pair of rows that a join matches. */
  private record Match(Expr own, Expr other) {}

  private final Inlined model;
  private int steps;

  private Tracer(Inlined model) {
    this.model = model;
  }

  /** The routes from every table to the columns at these positions. */
  static Set<Route> routes(Inlined model, List<Integer> columns) {
    List<Slot> outputs = model.plan().outputs();
    List<Expr> values = columns.stream().<Expr>map(column -> outputs.get(column).ref()).toList();
    return new Tracer(model).trace(model.plan(), values, List.of()).routes();
  }

  /**
   * @param values over the node's outputs
   * @param where the conditions of a WHERE right above a join, which may be its true ON clause
   */
  private Trace trace(Plan node, List<Expr> values, List<Expr> where) {
    if (++steps > MOST_STEPS || values.isEmpty() || !values.stream().allMatch(Tracer::isPlain)) {
      return lost(node);
    }
    if (node instanceof Plan.Join join) {
      return join(join, values, where).plus(inSubqueries(join));
    }
    List<Expr> positional =
        values.stream().map(v -> Rewrites.positional(v, node.outputs())).toList();
    if (node instanceof Select select) {
      return select(select, positional);
    }
    if (node instanceof Plan.Scan scan) {
      Plan inner = model.above().get(scan.table());
      return inner == null
          ? new Trace(Set.of(new Route.Direct(scan.table(), positional)), true)
          : byPosition(inner, positional);
    }
    if (node.inputs().isEmpty()
        || isLateral(node)
        || (node instanceof Plan.CteScan cte && cte.cte().recursive())) {
      return lost(node);
    }
    return node.inputs().stream()
        .map(input -> byPosition(input, positional))
        .reduce(Trace::plus)
        .orElseThrow();
  }

  private Trace byPosition(Plan node, List<Expr> positional) {
    return trace(
        node,
        Rewrites.substitute(positional, node.outputs().stream().map(Slot::ref).toList()),
        List.of());
  }

  private Trace select(Select select, List<Expr> positional) {
    List<Expr> values =
        Rewrites.substitute(positional, select.items().stream().map(Select.Item::expr).toList());
    List<List<Expr>> partitions = new ArrayList<>();
    select
        .expressions()
        .forEach(expr -> expr.find(WindowCall.class).forEach(w -> partitions.add(w.partitionBy())));
    Select.GroupBy groups = select.groupBy();
    if (groups != null) {
      partitions.add(groups.keys());
    }
    if (select.from() == null
        || select.limit() != null
        || (groups != null && (groups.keys().isEmpty() || !groups.sets().isEmpty()))
        || values.stream().anyMatch(Rewrites::isHuge)
        || !partitions.stream()
            .allMatch(keys -> values.stream().allMatch(v -> Rewrites.builtFrom(v, keys)))) {
      return lost(select);
    }
    List<Expr> where = conditions(select.where());
    // A column that the filter pins to one value tells no rows apart.
    if (values.stream().allMatch(value -> isPinned(value, where))) {
      return lost(select);
    }
    Trace trace = trace(select.from(), values, where);
    for (Expr expr : select.expressions()) {
      for (Expr.Subquery subquery : expr.find(Expr.Subquery.class)) {
        trace = trace.plus(subquery(subquery, select.from(), values, where));
      }
    }
    return trace;
  }

  private static boolean isPinned(Expr value, List<Expr> where) {
    return where.stream()
        .anyMatch(
            condition ->
                condition instanceof Call call
                    && call.function().equals("=")
                    && call.arguments().contains(value)
                    && call.arguments().stream().anyMatch(Literal.class::isInstance));
  }

  /** A subquery that asks for the rows with a key is the other side of a join on that key. */
  private Set<Route> subquery(
      Expr.Subquery subquery, Plan from, List<Expr> values, List<Expr> where) {
    Plan rows = Plan.of(subquery);
    // Elsewhere, as under NOT, a NULL among its values would change the answer for every row.
    if (subquery.kind() == Expr.Subquery.Kind.IN
        && where.contains(subquery)
        && Plans.outerColumns(rows).isEmpty()) {
      Expr same = Exprs.equal(subquery.operands().get(0), rows.outputs().get(0).ref());
      return otherSide(from, rows, values, matches(List.of(same), from, rows), where);
    }
    if (!(rows instanceof Select inner) || inner.from() == null) {
      return lost(rows).routes();
    }
    List<Expr> own = conditions(inner.where());
    Set<Route> routes =
        new LinkedHashSet<>(
            otherSide(
                from,
                inner.from(),
                values,
                matches(own, from, inner.from()),
                Stream.concat(where.stream(), own.stream()).toList()));
    routes.addAll(inSubqueries(inner));
    return routes;
  }

  private Trace join(Plan.Join join, List<Expr> values, List<Expr> where) {
    boolean inner = join.kind() == Plan.Join.Kind.INNER || join.kind() == Plan.Join.Kind.CROSS;
    List<Expr> on = new ArrayList<>(conditions(join.on()));
    if (inner) {
      on.addAll(where);
    }
    if (join.kind() == Plan.Join.Kind.FULL) {
      return fullJoin(join, values, matches(on, join.left(), join.right()));
    }
    for (boolean left : List.of(true, false)) {
      Plan kept = left ? join.left() : join.right();
      Plan other = left ? join.right() : join.left();
      if (inner || left == (join.kind() == Plan.Join.Kind.LEFT)) {
        List<Match> matches = matches(on, kept, other);
        Map<Expr, Expr> toKept = new HashMap<>();
        if (inner) {
          matches.forEach(match -> toKept.putIfAbsent(match.other(), match.own()));
        }
        Optional<List<Expr>> own = over(kept, values, toKept);
        if (own.isPresent()) {
          return trace(kept, own.get(), where)
              .plus(otherSide(kept, other, own.get(), matches, where));
        }
      }
    }
    return lost(join);
  }

  /** A dimension's change reaches the rows of the same key, or of the facts that have that key. */
  private Set<Route> otherSide(
      Plan kept, Plan other, List<Expr> values, List<Match> matches, List<Expr> where) {
    Map<Expr, Expr> toOther = new HashMap<>();
    matches.forEach(match -> toOther.putIfAbsent(match.own(), match.other()));
    Optional<List<Expr>> same = over(other, values, toOther);
    if (same.isPresent()) {
      return trace(other, same.get(), where).routes();
    }
    for (Match match : matches) {
      List<Expr> withKey = Stream.concat(values.stream(), Stream.of(match.own())).toList();
      Trace partners = trace(kept, withKey, where);
      if (partners.complete()) {
        Set<Route> routes = new LinkedHashSet<>();
        trace(other, List.of(match.other()), where)
            .routes()
            .forEach(route -> routes.addAll(through(route, partners)));
        return routes;
      }
    }
    return lost(other).routes();
  }

  private static List<Route> through(Route toKey, Trace partners) {
    if (!(toKey instanceof Route.Direct key)) {
      return List.of(new Route.Anywhere(toKey.table()));
    }
    List<Route> routes = new ArrayList<>();
    for (Route route : partners.routes()) {
      if (route instanceof Route.Direct partner) {
        int last = partner.values().size() - 1;
        Route.Direct values = new Route.Direct(partner.table(), partner.values().subList(0, last));
        routes.add(
            new Route.Joined(key.table(), key.values().get(0), values, partner.values().get(last)));
      }
    }
    return routes;
  }

  /** Only the key that is taken from whichever side has a row is common to both. */
  private Trace fullJoin(Plan.Join join, List<Expr> values, List<Match> matches) {
    Map<Expr, Expr> toLeft = new HashMap<>();
    Map<Expr, Expr> toRight = new HashMap<>();
    for (Match match : matches) {
      for (Expr either :
          List.of(
              Exprs.coalesce(match.own(), match.other()),
              Exprs.coalesce(match.other(), match.own()))) {
        // Anything but a bare column may have a value where its side has no row.
        if (match.own() instanceof ColumnRef && match.other() instanceof ColumnRef) {
          toLeft.put(either, match.own());
          toRight.put(either, match.other());
        }
      }
    }
    Optional<List<Expr>> left = over(join.left(), values, toLeft);
    Optional<List<Expr>> right = over(join.right(), values, toRight);
    return left.isPresent() && right.isPresent()
        ? trace(join.left(), left.get(), List.of())
            .plus(trace(join.right(), right.get(), List.of()))
        : lost(join);
  }

  /** The values over one side's columns alone, if the replacements get them there. */
  private static Optional<List<Expr>> over(Plan side, List<Expr> values, Map<Expr, Expr> equal) {
    return Optional.of(values.stream().map(value -> Rewrites.replace(value, equal)).toList())
        .filter(all -> all.stream().allMatch(value -> isOver(side, value)));
  }

  private static List<Match> matches(List<Expr> conditions, Plan own, Plan other) {
    List<Match> matches = new ArrayList<>();
    for (Expr condition : conditions) {
      if (condition instanceof Call call && call.function().equals("=") && isPlain(call)) {
        for (int first = 0; first < 2; first++) {
          Match match = new Match(call.arguments().get(first), call.arguments().get(1 - first));
          if (isOver(own, match.own())
              && isOver(other, match.other())
              && !Rewrites.isConstant(match.own())
              && !Rewrites.isConstant(match.other())
              && match.own().type().kind() == match.other().type().kind()
              && ScopeChoice.canScope(match.own().type())) {
            matches.add(match);
          }
        }
      }
    }
    return matches;
  }

  private static boolean isOver(Plan side, Expr expr) {
    return Rewrites.builtFrom(expr, side.outputs().stream().map(Slot::ref).toList());
  }

  /** Whether the value follows from one row, and is the same whenever it is computed. */
  private static boolean isPlain(Expr expr) {
    return expr.descendants()
        .allMatch(
            part ->
                part instanceof Call call
                    ? !Functions.readsClock(call) && !Functions.isVolatile(call)
                    : part instanceof ColumnRef || part instanceof Literal);
  }

  private static boolean isLateral(Plan node) {
    return node instanceof Plan.Derived derived && derived.lateral();
  }

  private static List<Expr> conditions(@Nullable Clause clause) {
    return clause == null ? List.of() : Exprs.conjuncts(clause.expr());
  }

  private List<Route> inSubqueries(Plan node) {
    return Inlined.subqueries(node).stream()
        .flatMap(subquery -> lost(subquery).routes().stream())
        .toList();
  }

  private Trace lost(Plan node) {
    Set<Route> routes = new LinkedHashSet<>();
    model.scans(node).forEach(scan -> routes.add(new Route.Anywhere(scan.table())));
    return new Trace(routes, false);
  }
}
