package dev.accrue.compiler.bind;

import dev.accrue.compiler.bind.Scope.Field;
import dev.accrue.compiler.bind.TermBinder.Aliases;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.parse.Query;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Binds one SELECT. Which clause sees the select list's aliases depends on the dialect: in BigQuery
 * they hide columns from GROUP BY on; DuckDB and Redshift fall back on them anywhere, even in later
 * items; PostgreSQL knows them only as a whole term of GROUP BY or ORDER BY.
 */
final class SelectBinder {
  private final Binding binding;
  private final Query.Select select;
  private final Scope scope;
  private final Names names;
  private final Groups groups;
  private final boolean fallsBackOnAliases;
  private final List<Field> items = new ArrayList<>();
  private final List<Location> itemLocations = new ArrayList<>();
  private final @Nullable Plan sources;
  private Plan.@Nullable Unnest unnest;
  private boolean grouped;

  SelectBinder(Binding binding, Query.Select select, Scope outer) {
    this.binding = binding;
    this.select = select;
    this.names = new Names(binding);
    this.fallsBackOnAliases =
        binding.dialect == Dialect.DUCKDB || binding.dialect == Dialect.REDSHIFT;
    SourceBinder.Bound from =
        select.from() == null ? null : new SourceBinder(binding, outer).bind(select.from(), outer);
    this.sources = from == null ? null : from.plan();
    this.scope =
        from == null
            ? outer.inner(List.of(), List.of())
            : outer.inner(from.ranges(), from.columns());
    this.groups = new Groups(binding, sources);
  }

  Select bind() {
    bindItems();
    Term condition = select.where();
    TermBinder rows = terms(lateAliases());
    Clause where =
        condition == null
            ? null
            : rows.condition(rows.perRow(condition, "WHERE"), "WHERE", condition.line());
    bindGroups();
    Clause having = condition(select.having(), "HAVING");
    Clause qualify = condition(select.qualify(), "QUALIFY");
    List<SortKey> order = orderBy();
    if (having != null && CallBinder.hasWindow(having.expr())) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, having.location(), "HAVING can't hold a window function");
    }
    boolean distinct = select.distinctOn() != null && select.distinctOn().isEmpty();
    if (select.distinctOn() != null && !distinct) {
      qualify = firstOfEach(select.distinctOn(), order, qualify);
    }
    grouped |=
        (qualify != null && CallBinder.aggregates(qualify.expr()))
            || order.stream().anyMatch(key -> CallBinder.aggregates(key.expr()));
    if (grouped) {
      items.forEach(item -> groups.addDependents(item.expr()));
      order.forEach(key -> groups.addDependents(key.expr()));
      Stream.of(having, qualify)
          .filter(Objects::nonNull)
          .forEach(clause -> groups.addDependents(clause.expr()));
    }
    Location location = binding.locate(select.line());
    Location groupLocation =
        select.groupBy().isEmpty() ? location : binding.locate(select.groupBy().get(0).line());
    Select bound =
        new Select(
            from(location),
            where,
            grouped ? groups.clause(groupLocation) : null,
            finished(having),
            finished(qualify),
            distinct,
            outputs(distinct, location),
            finished(order, distinct),
            limit(),
            location);
    if (unnest != null
        && (grouped
            || qualify != null
            || bound.expressions().stream().anyMatch(CallBinder::hasWindow))) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED, "UNNEST beside aggregates or windows isn't supported")
          .withHelp("move it to FROM");
    }
    return bound;
  }

  private TermBinder terms(Aliases aliases) {
    return new TermBinder(binding, scope, aliases, select.windows(), null);
  }

  private Aliases lateAliases() {
    return fallsBackOnAliases ? new Aliases(items, alias -> false) : Aliases.NONE;
  }

  /** The aliases of GROUP BY and the clauses after it. */
  private Aliases groupAliases() {
    return binding.dialect == Dialect.BIGQUERY ? new Aliases(items, alias -> true) : lateAliases();
  }

  private void bindItems() {
    SelectList list =
        new SelectList(
            new TermBinder(binding, scope, lateAliases(), select.windows(), this::unnest));
    for (Query.Item item : select.items()) {
      for (Field field : list.bind(item)) {
        items.add(field);
        itemLocations.add(binding.locate(item.term().line()));
      }
    }
    if (items.isEmpty()) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "this query has no columns left");
    }
  }

  private Expr unnest(Expr array) {
    if (binding.dialect == Dialect.BIGQUERY || (unnest != null && !unnest.array().equals(array))) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "this UNNEST must go in FROM");
    }
    if (unnest == null) {
      Slot element = binding.slot("element", SourceBinder.elementType(array));
      unnest = new Plan.Unnest(array, "elements", element, null, 1, binding.locate(select.line()));
    }
    return unnest.element().ref();
  }

  private @Nullable Plan from(Location location) {
    if (unnest == null || sources == null) {
      return unnest == null ? sources : unnest;
    }
    return new Plan.Join(Plan.Join.Kind.CROSS, sources, unnest, null, location);
  }

  private void bindGroups() {
    List<Term> terms = select.groupBy();
    List<Expr> values = items.stream().map(Field::expr).toList();
    grouped =
        !terms.isEmpty()
            || select.having() != null
            || values.stream().anyMatch(CallBinder::aggregates);
    if (terms.size() == 1 && terms.get(0) instanceof Term.All) {
      groups.addAll(values);
    } else if (!terms.isEmpty()) {
      try {
        groups.add(terms, this::groupKey);
      } catch (AccrueException e) {
        throw e.at(binding.locate(terms.get(0).line()));
      }
    }
  }

  private Expr groupKey(Term term) {
    Expr key = byPosition(term, "GROUP BY");
    boolean whole = term.bare() instanceof Term.Name;
    TermBinder terms =
        terms(
            whole && binding.dialect == Dialect.POSTGRES
                ? new Aliases(items, alias -> false)
                : groupAliases());
    return terms.requirePerRow(key == null ? terms.bind(term) : key, "GROUP BY", term.line());
  }

  private @Nullable Expr byPosition(Term term, String clause) {
    if (!(term.bare() instanceof Term.Numeral number) || !number.digits().matches("-?\\d{1,9}")) {
      return null;
    }
    int position = Integer.parseInt(number.digits());
    if (position < 1 || position > items.size()) {
      throw binding.error(
          term.line(), clause + " " + position + " is not among the " + items.size() + " columns");
    }
    return items.get(position - 1).expr();
  }

  /** An expression of QUALIFY or ORDER BY, or of HAVING outside DuckDB. */
  private Expr afterGroups(Term term) {
    Expr expr = terms(groupAliases()).bind(term);
    Slot column = grouped && fallsBackOnAliases ? groups.ungrouped(expr) : null;
    return column == null || names.field(items, column.name()) == null
        ? expr
        : terms(aliasesOverUngrouped()).bind(term);
  }

  /** In {@code sum(x) as x ... having x > 0} the column can't be meant, since it isn't a key. */
  private Aliases aliasesOverUngrouped() {
    return new Aliases(
        items,
        alias ->
            scope.columns().stream()
                .filter(column -> binding.sameName(column.name(), alias.name()))
                .anyMatch(column -> groups.ungrouped(column.expr()) != null));
  }

  private @Nullable Clause condition(@Nullable Term term, String clause) {
    if (term == null) {
      return null;
    }
    TermBinder terms = terms(aliasesOverUngrouped());
    boolean aliasesWin = binding.dialect == Dialect.DUCKDB && clause.equals("HAVING");
    return terms.condition(aliasesWin ? terms.bind(term) : afterGroups(term), clause, term.line());
  }

  private List<SortKey> orderBy() {
    TermBinder terms = terms(Aliases.NONE);
    List<Term.Ordering> order = select.tail().orderBy();
    if (order.size() == 1 && order.get(0).term() instanceof Term.All) {
      return items.stream().map(item -> terms.sortKey(item.expr(), order.get(0))).toList();
    }
    return order.stream().map(by -> terms.sortKey(sortTerm(by.term(), "ORDER BY"), by)).toList();
  }

  private Expr sortTerm(Term term, String clause) {
    Expr item = byPosition(term, clause);
    if (item == null && term.bare() instanceof Term.Name name && name.parts().size() == 1) {
      return terms(new Aliases(items, alias -> true)).bind(name);
    }
    return item == null ? afterGroups(term) : item;
  }

  /** DISTINCT ON keeps the first row for each value of its keys. */
  private Clause firstOfEach(List<Term> on, List<SortKey> order, @Nullable Clause qualify) {
    List<Expr> keys = on.stream().map(term -> sortTerm(term, "DISTINCT ON")).toList();
    Expr place =
        Functions.bindAggregate(
            binding.dialect, binding.zone, "row_number", List.of(), false, null, List.of());
    Expr.AggregateCall function = place.find(Expr.AggregateCall.class).get(0);
    Expr window =
        new Expr.WindowCall(
            function,
            keys,
            order.stream().filter(key -> !keys.contains(key.expr())).toList(),
            null);
    if (qualify != null || window.children().stream().anyMatch(CallBinder::hasWindow)) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED,
          "DISTINCT ON isn't supported with QUALIFY, or ordered by a window");
    }
    return new Clause(
        binding.call("=", window, Expr.Literal.of(1)), binding.locate(on.get(0).line()));
  }

  private List<Select.Item> outputs(boolean distinct, Location location) {
    if (select.asStruct()) {
      return List.of(binding.item("f0_", finished(names.struct(items), location), location));
    }
    List<Select.Item> outputs = new ArrayList<>();
    for (Field item : items) {
      Location place = itemLocations.get(outputs.size());
      Expr value = finished(item.expr(), place);
      outputs.add(binding.item(item.name(), distinct ? binding.key(value) : value, place));
    }
    return outputs;
  }

  private Expr finished(Expr expr, Location location) {
    return grouped ? groups.perGroup(expr, location) : expr;
  }

  private @Nullable Clause finished(@Nullable Clause clause) {
    return clause == null
        ? null
        : new Clause(finished(clause.expr(), clause.location()), clause.location());
  }

  private List<SortKey> finished(List<SortKey> order, boolean distinct) {
    if (order.isEmpty()) {
      return order;
    }
    Location place = binding.locate(select.tail().orderBy().get(0).term().line());
    return order.stream()
        .map(key -> key.map(expr -> distinct ? overItems(expr, place) : finished(expr, place)))
        .toList();
  }

  /** After DISTINCT only the select list is left to sort by. */
  private Expr overItems(Expr expr, Location location) {
    if (!select.asStruct() && items.stream().anyMatch(item -> item.expr().equals(expr))) {
      return binding.key(finished(expr, location));
    }
    if (!(expr instanceof Expr.Call) && !(expr instanceof Expr.Literal)) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          location,
          "with DISTINCT, ORDER BY can only use the selected columns");
    }
    return expr.mapChildren(child -> overItems(child, location));
  }

  private Select.@Nullable Limit limit() {
    Term count = select.tail().limit();
    Term offset = select.tail().offset();
    Term first = count == null ? offset : count;
    if (first == null) {
      return null;
    }
    Long skipped = rowCount(offset);
    return new Select.Limit(
        rowCount(count), skipped == null ? 0 : skipped, binding.locate(first.line()));
  }

  private @Nullable Long rowCount(@Nullable Term term) {
    if (term == null) {
      return null;
    }
    if (new TermBinder(binding, Scope.NONE).bind(term) instanceof Expr.Literal literal
        && (literal.value() == null || (literal.value() instanceof Long count && count >= 0))) {
      return (Long) literal.value();
    }
    throw binding.error(term.line(), "LIMIT and OFFSET need a constant whole number, 0 or more");
  }
}
