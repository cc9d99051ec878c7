package dev.accrue.compiler.bind;

import com.google.common.collect.Lists;
import dev.accrue.compiler.bind.Scope.Field;
import dev.accrue.compiler.bind.Scope.Range;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.parse.Query;
import dev.accrue.compiler.parse.Query.From;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Binds a FROM clause. */
final class SourceBinder {
  /** A part of the clause, and the names that it brings. */
  record Bound(Plan plan, List<Range> ranges, List<Field> columns) {}

  private final Binding binding;
  private final Scope outer;
  private final Names names;
  private final QueryBinder queries;

  SourceBinder(Binding binding, Scope outer) {
    this.binding = binding;
    this.outer = outer;
    this.names = new Names(binding);
    this.queries = new QueryBinder(binding);
  }

  /** {@code beside} is the outer scope with the sources to the left of this one. */
  Bound bind(From from, Scope beside) {
    if (from instanceof From.Table table) {
      return binding.at(table.name().line(), () -> table(table, beside));
    } else if (from instanceof From.Subquery subquery) {
      return subquery(subquery, beside);
    } else if (from instanceof From.Rows rows) {
      int line = rows.call().line();
      return binding.at(
          line,
          () ->
              unnest(
                  CallBinder.elements(new TermBinder(binding, beside), rows.call()), rows, line));
    }
    if (from instanceof From.Pivot pivot) {
      Bound input = bind(pivot.input(), outer);
      Plan query =
          binding.at(pivot.line(), () -> new PivotBinder(binding, pivot, input, outer).bind());
      return source(binding.derived(query), List.of(""), null);
    }
    From.Join join = (From.Join) from;
    return binding.at(join.line(), () -> join(join, beside));
  }

  private Bound table(From.Table table, Scope beside) {
    List<String> parts = table.name().parts();
    Query.Alias alias = table.alias();
    String name = alias == null ? table.name().last() : alias.name();
    Location location = binding.locate(table.name().line());
    List<Cte> ctes = outer.levels().stream().flatMap(level -> level.ctes().stream()).toList();
    for (Cte cte : parts.size() == 1 ? ctes : List.<Cte>of()) {
      if (binding.sameName(cte.name(), parts.get(0))) {
        List<Slot> slots = binding.slots(cte.query().columns());
        // The writer lifts CTEs to the top, where an outer query's columns are out of reach.
        boolean correlated = insideSubquery() && !Plans.outerColumns(cte.query()).isEmpty();
        if (correlated) {
          binding.countCopy(cte.query(), table.name().line());
        }
        return source(
            correlated
                ? new Plan.Derived(cte.query(), false, name, slots, location)
                : new Plan.CteScan(cte, name, slots, location),
            parts,
            alias);
      }
    }
    Expr array = parts.size() > 1 ? arrayColumn(parts, beside) : null;
    if (array != null) {
      Query.Alias named = new Query.Alias(name, List.of(), table.name().line());
      return elements(array, named, null, location);
    }
    int size = parts.size();
    TableName full =
        new TableName(
            size > 2 ? String.join(".", parts.subList(0, size - 2)) : null,
            size > 1 ? parts.get(size - 2) : binding.tables.defaultSchema(),
            parts.get(size - 1));
    List<Column> columns = binding.tables.columns(full);
    if (columns == null) {
      throw new AccrueException(
              ErrorCode.SQL_MEANING, "unknown table '" + String.join(".", parts) + "'")
          .withHelp(Suggestions.didYouMean(full.name(), Lists.transform(ctes, Cte::name)));
    }
    List<Slot> slots = binding.slots(columns);
    String suffix = binding.tables.suffixColumn(full);
    slots.stream()
        .filter(slot -> slot.name().equals(suffix))
        .forEach(slot -> binding.suffixColumns.add(slot.ref()));
    return source(new Plan.Scan(full, name, slots, location), parts, alias);
  }

  private boolean insideSubquery() {
    return outer.levels().stream().anyMatch(level -> !level.columns().isEmpty());
  }

  /** BigQuery and Redshift unnest an array that is named like a table: {@code from t, t.tags}. */
  private @Nullable Expr arrayColumn(List<String> parts, Scope beside) {
    for (Scope level : beside.levels()) {
      Range range = names.range(level, parts.subList(0, 1));
      if (range != null && names.field(range.columns(), parts.get(1)) != null) {
        Expr column = names.column(level, parts);
        return column != null
                && Set.of(SqlType.Kind.ARRAY, SqlType.Kind.MAP).contains(column.type().kind())
            ? column
            : null;
      }
    }
    return null;
  }

  private Bound subquery(From.Subquery subquery, Scope beside) {
    boolean mayBeLateral = subquery.lateral() || binding.dialect == Dialect.DUCKDB;
    Plan query = queries.bind(subquery.query(), mayBeLateral ? beside : outer);
    List<Expr> left =
        beside.levels().stream()
            .limit(beside.levels().size() - outer.levels().size())
            .flatMap(level -> level.ranges().stream())
            .flatMap(range -> range.columns().stream())
            .flatMap(field -> field.expr().descendants())
            .toList();
    boolean lateral =
        mayBeLateral
            && !left.isEmpty()
            && Plans.outerColumns(query).stream().anyMatch(left::contains);
    Query.Alias alias = subquery.alias();
    String name = alias == null ? "subquery" : alias.name();
    List<Column> columns =
        alias == null ? query.columns() : queries.renamed(query.columns(), alias);
    Plan plan = new Plan.Derived(query, lateral, name, binding.slots(columns), query.location());
    return source(plan, List.of(""), alias);
  }

  private Bound source(Plan plan, List<String> path, Query.@Nullable Alias alias) {
    List<Column> columns = alias == null ? plan.columns() : queries.renamed(plan.columns(), alias);
    List<Field> fields = new ArrayList<>();
    for (Slot slot : plan.outputs()) {
      fields.add(Field.of(columns.get(fields.size()).name(), slot));
    }
    Range range = new Range(alias == null ? path : List.of(alias.name()), fields, null);
    return new Bound(plan, List.of(range), fields);
  }

  private Bound unnest(Expr array, From.Rows rows, int line) {
    Location location = binding.locate(line);
    Query.Alias alias = rows.alias();
    if (binding.dialect == Dialect.BIGQUERY) {
      return elements(array, alias, rows.offset(), location);
    }
    if (rows.offset() != null) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "WITH OFFSET is BigQuery's")
          .withHelp("write WITH ORDINALITY");
    }
    String function = rows.call().name();
    String table = alias == null ? function : alias.name();
    Slot element =
        binding.slot(binding.dialect == Dialect.DUCKDB ? function : table, elementType(array));
    Slot position = rows.ordinality() ? binding.slot("ordinality", SqlType.INT64) : null;
    return source(
        new Plan.Unnest(array, table, element, position, 1, location), List.of(table), alias);
  }

  /** As in BigQuery: the alias names the element, and a struct's fields are columns. */
  private Bound elements(
      Expr array, Query.@Nullable Alias alias, @Nullable String offset, Location location) {
    String name = alias == null ? "f0_" : alias.name();
    Slot element = binding.slot(name, elementType(array));
    Slot position = offset == null ? null : binding.slot(offset, SqlType.INT64);
    List<Field> fields =
        element.type().kind() == SqlType.Kind.STRUCT
            ? names.fieldsOf(element.ref())
            : List.of(Field.of(name, element));
    return new Bound(
        new Plan.Unnest(array, name, element, position, 0, location),
        List.of(new Range(List.of(name), fields, element.ref())),
        position == null ? fields : concat(fields, List.of(Field.of(position.name(), position))));
  }

  /** A map counts as the array of its entries, which is how BigQuery holds one. */
  static SqlType elementType(Expr array) {
    if (array.type().kind() == SqlType.Kind.MAP) {
      return SqlType.struct(array.type().fields());
    }
    if (array.type().kind() != SqlType.Kind.ARRAY) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, "UNNEST needs an array, but this is of type " + array.type());
    }
    return array.type().element();
  }

  private Bound join(From.Join join, Scope beside) {
    Bound left = bind(join.left(), beside);
    Bound right = bind(join.right(), beside.inner(left.ranges(), left.columns()));
    boolean full = join.kind() == Plan.Join.Kind.FULL;
    List<Range> ranges =
        concat(
            ranges(left, full || join.kind() == Plan.Join.Kind.RIGHT),
            ranges(right, full || join.kind() == Plan.Join.Kind.LEFT));
    List<Field> columns = concat(left.columns(), right.columns());
    Location location = binding.locate(join.line());
    List<String> using = join.natural() ? shared(left, right) : join.using();
    Clause on = null;
    if (join.on() != null) {
      TermBinder terms = new TermBinder(binding, beside.inner(ranges, columns));
      on = terms.condition(terms.perRow(join.on(), "ON"), "ON", join.on().line());
    } else if (!using.isEmpty()) {
      on = new Clause(using(join.kind(), using, left, right, columns), location);
    } else if (join.kind() != Plan.Join.Kind.CROSS) {
      if (!join.natural() && !(right.plan() instanceof Plan.Unnest)) {
        throw new AccrueException(ErrorCode.SQL_MEANING, "this join needs ON or USING");
      }
      on = new Clause(Expr.Literal.TRUE, location);
    }
    return new Bound(
        new Plan.Join(join.kind(), left.plan(), right.plan(), on, location), ranges, columns);
  }

  private static List<Range> ranges(Bound side, boolean optional) {
    return side.ranges().stream()
        .map(
            range ->
                optional ? new Range(range.path(), range.columns(), range.value(), true) : range)
        .toList();
  }

  private List<String> shared(Bound left, Bound right) {
    return left.columns().stream()
        .map(Field::name)
        .filter(name -> names.field(right.columns(), name) != null)
        .toList();
  }

  /** Gives the condition, and leaves one column in {@code columns} for each pair. */
  private Expr using(
      Plan.Join.Kind kind, List<String> using, Bound left, Bound right, List<Field> columns) {
    List<Expr> conditions = new ArrayList<>();
    for (String name : using) {
      Field a = usingColumn(left, name, "left");
      Field b = usingColumn(right, name, "right");
      if (!columns.contains(b)) {
        throw new AccrueException(ErrorCode.SQL_MEANING, "USING names '" + name + "' twice");
      }
      SqlType type = Functions.commonType(binding.dialect, List.of(a.expr(), b.expr()));
      boolean keepsType = binding.dialect == Dialect.DUCKDB;
      Expr one = kind == Plan.Join.Kind.RIGHT ? b.expr() : a.expr();
      Expr merged =
          kind == Plan.Join.Kind.FULL
              ? binding.call("coalesce", a.expr(), b.expr())
              : keepsType ? one : binding.cast(one, type);
      int place = binding.dialect == Dialect.DUCKDB ? columns.indexOf(a) : conditions.size();
      columns.remove(columns.lastIndexOf(b));
      columns.remove(a);
      columns.add(Math.min(place, columns.size()), new Field(a.name(), merged));
      conditions.add(binding.call("=", a.expr(), b.expr()));
    }
    return Exprs.and(conditions);
  }

  private Field usingColumn(Bound side, String name, String which) {
    Field field = names.field(side.columns(), name);
    if (field == null) {
      throw names.unknownColumn(name, " on the " + which + " of this join", side.columns());
    }
    return field;
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    List<T> both = new ArrayList<>(first);
    both.addAll(second);
    return both;
  }
}
