package dev.accrue.compiler.bind;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.parse.Query;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Binds whole queries: CTEs, set operations and VALUES, down to each SELECT. */
final class QueryBinder {
  /** Each CTE that reads another is a level of recursion for whatever walks the plan. */
  private static final int MAX_CTES = 500;

  private final Binding binding;

  QueryBinder(Binding binding) {
    this.binding = binding;
  }

  Plan bind(Query query, Scope outer) {
    return binding.at(
        query.line(),
        () -> {
          if (query instanceof Query.With with) {
            return bind(with.body(), with(with, outer));
          } else if (query instanceof Query.Combination combination) {
            return combine(combination, bindAll(combination.inputs(), outer));
          } else if (query instanceof Query.Values values) {
            return values(values, outer);
          }
          return new SelectBinder(binding, (Query.Select) query, outer).bind();
        });
  }

  private List<Plan> bindAll(List<Query> queries, Scope outer) {
    return queries.stream().map(query -> bind(query, outer)).toList();
  }

  private Scope with(Query.With with, Scope outer) {
    if (with.tables().size() > MAX_CTES) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED, "a WITH clause can have at most " + MAX_CTES + " queries");
    }
    List<Cte> ctes = new ArrayList<>();
    Scope scope = new Scope(List.of(), List.of(), ctes, outer);
    for (Query.Named table : with.tables()) {
      Query.Alias alias = table.alias();
      if (ctes.stream().anyMatch(cte -> binding.sameName(cte.name(), alias.name()))) {
        throw binding.error(alias.line(), "'" + alias.name() + "' is defined twice in this WITH");
      }
      ctes.add(cte(alias, table.query(), with.recursive(), scope));
    }
    return scope;
  }

  private Cte cte(Query.Alias alias, Query query, boolean mayRecur, Scope scope) {
    if (mayRecur && query instanceof Query.With with) {
      return cte(alias, with.body(), true, with(with, scope));
    }
    int id = binding.newId();
    if (!mayRecur
        || !(query instanceof Query.Combination union)
        || union.kind() != Plan.SetOperation.Kind.UNION) {
      return new Cte(id, alias.name(), renamed(bind(query, scope), alias), false);
    }
    int last = union.inputs().size() - 1;
    List<Plan> inputs = new ArrayList<>(bindAll(union.inputs().subList(0, last), scope));
    Plan start = renamed(typed(last == 1 ? inputs.get(0) : combine(union, inputs)), alias);
    Cte self = new Cte(id, alias.name(), start, true);
    Plan step =
        bind(union.inputs().get(last), new Scope(List.of(), List.of(), List.of(self), scope));
    inputs.add(step);
    if (Plans.nodes(step).stream()
        .noneMatch(node -> node instanceof Plan.CteScan scan && scan.cte().equals(self))) {
      return new Cte(id, alias.name(), renamed(combine(union, inputs), alias), false);
    }
    requireSameWidth(start, step);
    List<Plan> parts = List.of(start, convert(step, types(start)));
    Plan whole =
        new Plan.SetOperation(
            union.kind(), union.all(), parts, binding.slots(start.columns()), start.location());
    if (!Plans.outerColumns(whole).isEmpty()) {
      throw binding.error(
          alias.line(), "a recursive CTE that reads an outer column isn't supported");
    }
    return new Cte(id, alias.name(), whole, true);
  }

  /** The columns under the names that an alias gives to the first of them. */
  List<Column> renamed(List<Column> columns, Query.Alias alias) {
    List<String> names = alias.columns();
    if (names.size() > columns.size()) {
      throw binding.error(
          alias.line(),
          "'" + alias.name() + "' names " + names.size() + " columns but has " + columns.size());
    }
    return IntStream.range(0, columns.size())
        .mapToObj(
            i ->
                i < names.size() ? new Column(names.get(i), columns.get(i).type()) : columns.get(i))
        .toList();
  }

  private Plan renamed(Plan query, Query.Alias alias) {
    if (alias.columns().isEmpty()) {
      return query;
    }
    List<Slot> slots = binding.slots(renamed(query.columns(), alias));
    if (query instanceof Plan.SetOperation set) {
      return new Plan.SetOperation(set.kind(), set.all(), set.inputs(), slots, set.location());
    }
    List<Select.Item> items = ((Select) query).items();
    return ((Select) query)
        .withItems(
            IntStream.range(0, slots.size())
                .mapToObj(
                    i ->
                        new Select.Item(slots.get(i), items.get(i).expr(), items.get(i).location()))
                .toList());
  }

  private Plan combine(Query.Combination combination, List<Plan> written) {
    List<Plan> inputs = combination.byName() ? alignedByName(written) : written;
    Plan first = inputs.get(0);
    inputs.forEach(input -> requireSameWidth(first, input));
    List<Slot> outputs = new ArrayList<>();
    for (Slot slot : first.outputs()) {
      int position = outputs.size();
      List<Expr> values = inputs.stream().map(input -> value(input, position)).toList();
      // Unlike in a CASE, DuckDB here turns any other type into text.
      boolean text =
          binding.dialect == Dialect.DUCKDB
              && values.stream().anyMatch(value -> value.type().kind() == SqlType.Kind.STRING);
      SqlType type = text ? SqlType.STRING : commonType(values, "column '" + slot.name() + "'");
      outputs.add(binding.slot(slot.name(), type));
    }
    List<SqlType> types = outputs.stream().map(Slot::type).toList();
    boolean compares = !combination.all() || combination.kind() != Plan.SetOperation.Kind.UNION;
    return new Plan.SetOperation(
        combination.kind(),
        combination.all(),
        inputs.stream()
            .map(input -> convert(input, types))
            .map(input -> compares ? keyed(input) : input)
            .toList(),
        outputs,
        first.location());
  }

  /** The query with its columns as rows are told apart by them. */
  private Plan keyed(Plan query) {
    if (query.outputs().stream().allMatch(slot -> binding.key(slot.ref()).equals(slot.ref()))) {
      return query;
    }
    Select select = query instanceof Select own ? own : binding.selectAll(binding.derived(query));
    return select.withItems(
        select.items().stream()
            .map(item -> new Select.Item(item.slot(), binding.key(item.expr()), item.location()))
            .toList());
  }

  private SqlType commonType(List<Expr> values, String what) {
    try {
      return Functions.branchType(binding.dialect, values);
    } catch (AccrueException e) {
      throw new AccrueException(ErrorCode.SQL_MEANING, what + ": " + e.diagnostic().reason(), e);
    }
  }

  /** Each query with the columns of them all, NULL where it has none of that name. */
  private List<Plan> alignedByName(List<Plan> inputs) {
    List<String> all = new ArrayList<>();
    for (Plan input : inputs) {
      for (Slot slot : input.outputs()) {
        if (all.stream().noneMatch(name -> binding.sameName(name, slot.name()))) {
          all.add(slot.name());
        }
      }
    }
    Names names = new Names(binding);
    List<Plan> aligned = new ArrayList<>();
    for (Plan input : inputs) {
      Plan source = binding.derived(input);
      List<Scope.Field> fields =
          source.outputs().stream().map(slot -> Scope.Field.of(slot.name(), slot)).toList();
      List<Select.Item> items = new ArrayList<>();
      for (String name : all) {
        Scope.Field field = names.field(fields, name);
        Expr value = field == null ? new Expr.Literal(null, SqlType.NULL) : field.expr();
        items.add(binding.item(name, value, input.location()));
      }
      aligned.add(Select.of(source, items, input.location()));
    }
    return aligned;
  }

  private static void requireSameWidth(Plan first, Plan other) {
    int wanted = first.outputs().size();
    int actual = other.outputs().size();
    if (actual != wanted) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          other.location(),
          "this query has " + actual + " columns, but the one it is combined with has " + wanted);
    }
  }

  private Plan values(Query.Values values, Scope outer) {
    TermBinder terms = new TermBinder(binding, outer);
    List<List<Expr>> rows =
        values.rows().stream()
            .map(row -> row.stream().map(term -> terms.perRow(term, "VALUES")).toList())
            .toList();
    int width = rows.get(0).size();
    if (width == 0 || rows.stream().anyMatch(row -> row.size() != width)) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, "all rows of VALUES must have the same number of values");
    }
    List<Slot> slots = new ArrayList<>();
    for (int i = 0; i < width; i++) {
      int position = i;
      String name = binding.dialect == Dialect.DUCKDB ? "col" + i : "column" + (i + 1);
      List<Expr> column = rows.stream().map(row -> row.get(position)).toList();
      slots.add(binding.slot(name, commonType(column, "column " + (i + 1) + " of VALUES")));
    }
    List<List<Expr>> converted =
        rows.stream()
            .map(
                row ->
                    IntStream.range(0, width)
                        .mapToObj(i -> binding.cast(row.get(i), slots.get(i).type()))
                        .toList())
            .toList();
    Location location = binding.locate(values.line());
    return binding.selectAll(new Plan.Values(converted, "values", slots, location));
  }

  /** A query's column as far as its type goes: a literal may still become another type. */
  static Expr value(Plan query, int position) {
    return query instanceof Select select
        ? select.items().get(position).expr()
        : query.outputs().get(position).ref();
  }

  /** The query with its columns cast to these types. */
  Plan convert(Plan query, List<SqlType> types) {
    if (types(query).equals(types)) {
      return query;
    }
    // A cast under DISTINCT could merge rows; only literals are sure to stay as distinct as before.
    boolean inPlace =
        query instanceof Select select
            && (!select.distinct()
                || IntStream.range(0, types.size())
                    .allMatch(
                        i ->
                            value(select, i) instanceof Expr.Literal
                                || value(select, i).type().equals(types.get(i))));
    Select select = inPlace ? (Select) query : binding.selectAll(binding.derived(query));
    List<Select.Item> items = new ArrayList<>();
    for (Select.Item item : select.items()) {
      SqlType type = types.get(items.size());
      Expr value =
          item.expr().type().equals(SqlType.NULL) ? new Expr.Literal(null, type) : item.expr();
      items.add(binding.item(item.slot().name(), binding.cast(value, type), item.location()));
    }
    return select.withItems(items);
  }

  /** The query with a real type for each column that is a bare NULL. */
  Plan typed(Plan query) {
    return convert(query, types(query).stream().map(this::orDefault).toList());
  }

  SqlType orDefault(SqlType type) {
    if (!type.equals(SqlType.NULL)) {
      return type;
    }
    return switch (binding.dialect) {
      case BIGQUERY -> SqlType.INT64;
      case DUCKDB -> SqlType.INT32;
      case POSTGRES, REDSHIFT -> SqlType.STRING;
    };
  }

  private static List<SqlType> types(Plan query) {
    return query.outputs().stream().map(Slot::type).toList();
  }
}
