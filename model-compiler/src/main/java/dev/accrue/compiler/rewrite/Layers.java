package dev.accrue.compiler.rewrite;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.math.LongMath;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.RolledUp;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Splits a SELECT in two, or joins two into one. */
public final class Layers {
  private Layers() {}

  /**
   * A query as an inner one and the rest.
   *
   * @param around gives the whole, from any query that has the inner one's rows
   */
  public record Split(Select inner, Function<Plan, Select> around) {}

  /** The groups of an aggregating SELECT, with their keys and aggregates, apart from all above. */
  public static Split groupsApart(Select select, Slots slots) {
    Select.GroupBy groups = requireNonNull(select.groupBy());
    Set<Expr> values = new LinkedHashSet<>(groups.keys());
    values.removeIf(Expr.Literal.class::isInstance);
    for (Expr expr : select.expressions()) {
      values.addAll(expr.find(AggregateCall.class));
      values.addAll(expr.find(RolledUp.class));
    }
    if (values.isEmpty()) {
      values.add(new AggregateCall("count", List.of(), SqlType.INT64));
    }
    List<Select.Item> items =
        values.stream().map(v -> slots.item(nameOf(v, select), v, select.location())).toList();
    Select inner =
        new Select(
            select.from(),
            select.where(),
            groups,
            null,
            null,
            false,
            items,
            List.of(),
            null,
            select.location());
    List<Slot> outputs = slots.like(inner.outputs());
    Map<Expr, Expr> columns = new HashMap<>();
    values.forEach(value -> columns.put(value, outputs.get(columns.size()).ref()));
    Select above =
        new Select(
            null,
            select.having(),
            null,
            null,
            select.qualify(),
            select.distinct(),
            select.items(),
            select.orderBy(),
            select.limit(),
            select.location());
    return new Split(
        inner,
        rows ->
            Trees.over(
                above,
                new Plan.Derived(rows, false, "grouped", outputs, select.location()),
                expr -> replaceAbove(expr, columns)));
  }

  /**
   * The rows of the FROM and WHERE clauses, with the columns that are used, apart from the rest.
   */
  public static Split rowsApart(Select select, Slots slots) {
    Select rest = select.withWhere(null);
    Set<ColumnRef> read = Trees.columns(rest.expressions());
    List<Slot> all = requireNonNull(select.from()).outputs();
    List<Slot> used = all.stream().filter(slot -> read.contains(slot.ref())).toList();
    List<Select.Item> items =
        used.isEmpty()
            ? List.of(slots.item("one", Expr.Literal.of(1), select.location()))
            : used.stream()
                .map(slot -> slots.item(slot.name(), slot.ref(), select.location()))
                .toList();
    Select inner = Select.of(select.from(), items, select.location()).withWhere(select.where());
    List<Slot> outputs = slots.like(inner.outputs());
    Map<Expr, Expr> columns = new HashMap<>();
    used.forEach(slot -> columns.put(slot.ref(), outputs.get(columns.size()).ref()));
    return new Split(
        inner,
        rows ->
            Trees.over(
                rest,
                new Plan.Derived(rows, false, "joined", outputs, select.location()),
                expr -> Trees.replace(expr, columns)));
  }

  /** The rows that a LIMIT takes or skips, with their sort keys, apart from the skipping. */
  public static Split firstRowsApart(Select select, Slots slots) {
    Select.Limit limit = requireNonNull(select.limit());
    Set<Expr> values = new LinkedHashSet<>();
    select.items().forEach(item -> values.add(item.expr()));
    select.orderBy().forEach(key -> values.add(key.expr()));
    List<Select.Item> items =
        values.stream().map(v -> slots.item(nameOf(v, select), v, select.location())).toList();
    Select.Limit all =
        new Select.Limit(
            LongMath.saturatedAdd(requireNonNull(limit.count()), limit.offset()),
            0,
            limit.location());
    Select inner =
        new Select(
            select.from(),
            select.where(),
            null,
            null,
            null,
            false,
            items,
            select.orderBy(),
            all,
            select.location());
    List<Slot> outputs = slots.like(inner.outputs());
    Map<Expr, Expr> columns = new HashMap<>();
    values.forEach(value -> columns.put(value, outputs.get(columns.size()).ref()));
    return new Split(
        inner,
        rows ->
            Trees.over(
                select.withWhere(null),
                new Plan.Derived(rows, false, "leading_rows", outputs, select.location()),
                expr -> requireNonNull(columns.get(expr))));
  }

  /** An aggregate in a subquery is that query's own, however much it looks like one of these. */
  static Expr replaceAbove(Expr expr, Map<Expr, Expr> parts) {
    Expr replacement = parts.get(expr);
    if (replacement != null) {
      return replacement;
    }
    Expr mapped = expr.mapChildren(child -> replaceAbove(child, parts));
    return mapped instanceof Subquery subquery
        ? Trees.withRows(
            subquery,
            Trees.replace(
                Plan.of(subquery),
                Maps.filterKeys(
                    parts, part -> !(part instanceof AggregateCall) && !Rewrites.isConstant(part))))
        : mapped;
  }

  /** What the user calls a value, or else something that hints at it. */
  static String nameOf(Expr value, Select select) {
    Stream<Slot> selected =
        select.items().stream().filter(item -> item.expr().equals(value)).map(Select.Item::slot);
    Stream<Slot> read =
        Stream.ofNullable(select.from())
            .flatMap(from -> from.outputs().stream())
            .filter(slot -> value.descendants().anyMatch(slot.ref()::equals));
    return value instanceof AggregateCall call
        ? call.function() + read.findFirst().map(slot -> "_" + slot.name()).orElse("")
        : Stream.concat(selected, read).findFirst().map(Slot::name).orElse("value");
  }

  /** An aggregating SELECT whose aggregates read windows, with those computed in a query below. */
  static Select windowsBelow(Select select, Slots slots) {
    Set<Expr> values = new LinkedHashSet<>();
    for (Expr expr : select.expressions()) {
      expr.find(AggregateCall.class).forEach(call -> values.addAll(call.find(WindowCall.class)));
    }
    if (values.isEmpty()) {
      return select;
    }
    Plan from = requireNonNull(select.from());
    from.outputs().forEach(slot -> values.add(slot.ref()));
    List<Select.Item> items =
        values.stream().map(v -> slots.item(nameOf(v, select), v, select.location())).toList();
    Plan below =
        slots.derived(
            Select.of(from, items, select.location()).withWhere(select.where()), "ranked");
    Map<Expr, Expr> columns = new HashMap<>();
    values.forEach(value -> columns.put(value, below.outputs().get(columns.size()).ref()));
    return Trees.over(select.withWhere(null), below, expr -> Trees.replace(expr, columns));
  }

  /**
   * The SELECT with the joins that its FROM clause hides in plain subqueries brought up into it.
   */
  static Select joinsUp(Select select) {
    Plan from = select.from();
    Optional<Plan.Derived> found = from == null ? Optional.empty() : hiddenJoin(from);
    if (from == null || found.isEmpty()) {
      return select;
    }
    Plan.Derived derived = found.get();
    Select inner = (Select) derived.query();
    Map<Expr, Expr> meanings = new HashMap<>();
    derived
        .outputs()
        .forEach(s -> meanings.put(s.ref(), inner.items().get(meanings.size()).expr()));
    Select merged =
        (Select)
            Trees.replace(
                Trees.withFrom(select, with(from, derived, requireNonNull(inner.from()))),
                meanings);
    if (merged.expressions().stream().anyMatch(Rewrites::isHuge) || hasEqualKeys(merged)) {
      return select;
    }
    List<Expr> conditions = new ArrayList<>(Trees.conjuncts(inner.where()));
    conditions.addAll(Trees.conjuncts(merged.where()));
    return joinsUp(merged.withWhere(Trees.clause(conditions, select)));
  }

  private static boolean hasEqualKeys(Select select) {
    List<Expr> keys = select.groupBy() == null ? List.of() : select.groupBy().keys();
    return Set.copyOf(keys).size() < keys.size();
  }

  /** Only on a side that a join keeps whole: elsewhere an expression over NULLs may not be NULL. */
  private static Optional<Plan.Derived> hiddenJoin(Plan from) {
    if (from instanceof Plan.Join join) {
      return FactJoin.keptSides(join).stream()
          .flatMap(side -> hiddenJoin(side).stream())
          .findFirst();
    }
    return from instanceof Plan.Derived derived
            && !derived.lateral()
            && derived.query() instanceof Select inner
            && inner.from() != null
            && Trees.isRowByRow(inner)
            && inner.items().stream()
                .allMatch(
                    item ->
                        !Rewrites.isVolatile(item.expr())
                            && Plans.subqueries(item.expr()).isEmpty())
            && (inner.from() instanceof Plan.Join
                || hiddenJoin(inner.from()).isPresent()
                || Trees.conjuncts(inner.where()).stream()
                    .anyMatch(c -> Rewrites.readsClock(c) || !Plans.subqueries(c).isEmpty()))
        ? Optional.of(derived)
        : Optional.empty();
  }

  /** The FROM clause with one entry in another's place. */
  static Plan with(Plan from, Plan entry, Plan replacement) {
    if (from instanceof Plan.Join) {
      return Trees.map(from, side -> with(side, entry, replacement), expr -> expr);
    }
    return from.outputs().equals(entry.outputs()) ? replacement : from;
  }
}
