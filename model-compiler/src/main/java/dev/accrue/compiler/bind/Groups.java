package dev.accrue.compiler.bind;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The groups of one SELECT, and what may be read outside an aggregate. */
final class Groups {
  /** PostgreSQL's limit, and BigQuery's. */
  private static final int MAX_SETS = 4096;

  private final Binding binding;
  private final Map<Integer, Slot> input = new HashMap<>();
  private final List<Expr> keys = new ArrayList<>();
  private final @Nullable Plan from;
  private List<List<Integer>> sets = List.of();

  Groups(Binding binding, @Nullable Plan from) {
    this.binding = binding;
    this.from = from;
    if (from != null) {
      from.outputs().forEach(slot -> input.put(slot.id(), slot));
    }
  }

  /** GROUP BY ALL: the items that read a column and neither aggregate nor have a window. */
  void addAll(List<Expr> items) {
    for (Expr item : items) {
      if (!CallBinder.aggregates(item) && !CallBinder.hasWindow(item) && ungrouped(item) != null) {
        position(item);
      }
    }
  }

  void add(List<Term> elements, Function<Term, Expr> bindKey) {
    List<List<Integer>> product = List.of(List.of());
    for (Term element : elements) {
      List<List<Integer>> alternatives = sets(element, bindKey);
      requireFew((long) product.size() * alternatives.size());
      product = Lists.cartesianProduct(product, alternatives).stream().map(Groups::union).toList();
    }
    sets = product.size() > 1 ? product : List.of();
    if (!sets.isEmpty() && keys.stream().anyMatch(Expr.Literal.class::isInstance)) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED, "a constant in ROLLUP, CUBE or GROUPING SETS isn't supported");
    }
  }

  private List<List<Integer>> sets(Term element, Function<Term, Expr> bindKey) {
    if (!(element instanceof Term.Call call)
        || !Set.of("rollup", "cube", "grouping sets").contains(call.name())
        || !call.modifiers().equals(Term.Modifiers.NONE)) {
      return List.of(positions(element, bindKey));
    }
    List<List<Integer>> result = new ArrayList<>();
    if (call.name().equals("grouping sets")) {
      call.arguments().forEach(set -> result.addAll(sets(set, bindKey)));
      return result;
    }
    List<List<Integer>> parts =
        call.arguments().stream().map(part -> positions(part, bindKey)).toList();
    if (call.name().equals("rollup")) {
      for (int length = parts.size(); length >= 0; length--) {
        result.add(union(parts.subList(0, length)));
      }
      return result;
    }
    requireFew(1L << Math.min(parts.size(), Integer.SIZE));
    List<List<List<Integer>>> inOrOut =
        parts.stream().map(part -> List.of(part, List.<Integer>of())).toList();
    return Lists.cartesianProduct(inOrOut).stream().map(Groups::union).toList();
  }

  private static void requireFew(long sets) {
    if (sets == 0 || sets > MAX_SETS) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, "GROUP BY must have from 1 to " + MAX_SETS + " grouping sets");
    }
  }

  private List<Integer> positions(Term term, Function<Term, Expr> bindKey) {
    List<Term> parts = term.bare() instanceof Term.Row row ? row.values() : List.of(term);
    return parts.stream().map(part -> position(bindKey.apply(part))).toList();
  }

  private int position(Expr key) {
    if (!keys.contains(key)) {
      keys.add(key);
    }
    return keys.indexOf(key);
  }

  private static List<Integer> union(List<List<Integer>> parts) {
    Set<Integer> all = new LinkedHashSet<>();
    parts.forEach(all::addAll);
    return List.copyOf(all);
  }

  /**
   * PostgreSQL lets a query read any column of a table whose primary key it groups by. Such a
   * column splits no group, so it becomes a key.
   */
  void addDependents(Expr expr) {
    for (Slot column = ungrouped(expr);
        column != null && dependsOnKeys(column);
        column = ungrouped(expr)) {
      position(column.ref());
    }
  }

  private boolean dependsOnKeys(Slot column) {
    if (from == null || binding.dialect != Dialect.POSTGRES || keys.isEmpty() || !sets.isEmpty()) {
      return false;
    }
    for (Plan.Scan scan : Plans.scans(from)) {
      if (scan.outputs().stream().anyMatch(slot -> slot.id() == column.id())) {
        List<String> grouped =
            scan.outputs().stream()
                .filter(slot -> keys.contains(slot.ref()))
                .map(Slot::name)
                .toList();
        List<String> primaryKey =
            grouped.isEmpty() ? List.of() : binding.tables.primaryKey(scan.table());
        return !primaryKey.isEmpty() && grouped.containsAll(primaryKey);
      }
    }
    return false;
  }

  /** The first column that {@code expr} reads outside every aggregate and key. */
  @Nullable Slot ungrouped(Expr expr) {
    if (expr instanceof Expr.AggregateCall || keys.contains(expr)) {
      return null;
    }
    if (expr instanceof Expr.ColumnRef column) {
      return input.get(column.id());
    }
    List<Expr> read = new ArrayList<>(expr.children());
    if (expr instanceof Expr.Subquery subquery) {
      read.addAll(Plans.outerColumns(Plan.of(subquery)));
    }
    for (Expr child : read) {
      Slot found = ungrouped(child);
      if (found != null) {
        return found;
      }
    }
    return null;
  }

  /** An expression that is computed once for each group, checked and over the final keys. */
  Expr perGroup(Expr expr, Location location) {
    Slot column = ungrouped(expr);
    if (column != null) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          location,
          "column '" + column.name() + "' must be in GROUP BY or inside an aggregate");
    }
    return overKeys(expr, location);
  }

  private Expr overKeys(Expr expr, Location location) {
    if (keys.contains(expr)) {
      return binding.key(expr);
    }
    if (expr instanceof Expr.RolledUp grouping) {
      if (!keys.contains(grouping.key())) {
        throw new AccrueException(
            ErrorCode.SQL_MEANING, location, "GROUPING takes only keys of the GROUP BY");
      }
      return sets.isEmpty() ? Expr.Literal.of(0) : new Expr.RolledUp(binding.key(grouping.key()));
    }
    if (expr instanceof Expr.AggregateCall) {
      List<Expr.ColumnRef> read = expr.find(Expr.ColumnRef.class);
      if (!read.isEmpty() && read.stream().noneMatch(column -> input.containsKey(column.id()))) {
        throw new AccrueException(
            ErrorCode.UNSUPPORTED,
            location,
            "an aggregate of only an outer query's columns isn't supported");
      }
      return expr;
    }
    if (expr instanceof Expr.Subquery subquery
        && Plans.outerColumns(Plan.of(subquery)).stream()
            .anyMatch(column -> keys.contains(column) && !binding.key(column).equals(column))) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED,
              location,
              "a subquery that reads a text key of the GROUP BY isn't supported")
          .withHelp("group in a CTE first");
    }
    return expr.mapChildren(child -> overKeys(child, location));
  }

  Select.GroupBy clause(Location location) {
    List<Expr> grouped = keys.stream().map(binding::key).toList();
    List<Expr> distinct = grouped.stream().distinct().toList();
    List<List<Integer>> positions =
        sets.stream()
            .map(set -> set.stream().map(i -> distinct.indexOf(grouped.get(i))).distinct().toList())
            .toList();
    return new Select.GroupBy(distinct, positions, location);
  }
}
