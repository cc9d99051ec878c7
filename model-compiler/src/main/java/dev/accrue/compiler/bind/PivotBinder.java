package dev.accrue.compiler.bind;

import dev.accrue.compiler.bind.Scope.Field;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.parse.Query.From;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Spells out PIVOT as filtered aggregates, and UNPIVOT as a join with the columns' names. */
final class PivotBinder {
  private final Binding binding;
  private final From.Pivot pivot;
  private final SourceBinder.Bound input;
  private final TermBinder terms;
  private final Location location;
  private final boolean bigQuery;

  PivotBinder(Binding binding, From.Pivot pivot, SourceBinder.Bound input, Scope outer) {
    this.binding = binding;
    this.pivot = pivot;
    this.input = input;
    this.terms = new TermBinder(binding, outer.inner(input.ranges(), input.columns()));
    this.location = binding.locate(pivot.line());
    this.bigQuery = binding.dialect == Dialect.BIGQUERY;
  }

  Plan bind() {
    return pivot.reverse() ? unpivot() : pivot();
  }

  private Plan pivot() {
    Expr key = terms.perRow(pivot.key(), "FOR");
    List<Field> cells = new ArrayList<>();
    for (Term each : pivot.cases()) {
      if (!(terms.bind(value(each)) instanceof Expr.Literal constant)) {
        throw new AccrueException(ErrorCode.SQL_MEANING, "PIVOT needs constants after IN");
      }
      Expr matches =
          constant.value() == null ? Exprs.isNull(key) : binding.call("=", key, constant);
      String name = each instanceof Term.Labeled labeled ? labeled.label() : name(constant);
      for (Term aggregate : pivot.values()) {
        String label = label(aggregate);
        if (label == null && pivot.values().size() > 1) {
          throw new AccrueException(
              ErrorCode.SQL_MEANING, "each of a PIVOT's aggregates needs an alias");
        }
        String full =
            label == null
                ? name
                : bigQuery ? label + (name.startsWith("_") ? "" : "_") + name : name + "_" + label;
        cells.add(new Field(full, filtered(terms.bind(value(aggregate)), matches)));
      }
    }
    List<Expr> read = new ArrayList<>(List.of(key));
    pivot.values().forEach(aggregate -> read.add(terms.bind(value(aggregate))));
    List<Field> fields = columnsOutside(read);
    Groups groups = new Groups(binding, input.plan());
    groups.addAll(fields.stream().map(Field::expr).toList());
    fields.addAll(cells);
    List<Select.Item> items =
        fields.stream()
            .map(
                field ->
                    binding.item(field.name(), groups.perGroup(field.expr(), location), location))
            .toList();
    return new Select(
        input.plan(),
        null,
        groups.clause(location),
        null,
        null,
        false,
        items,
        List.of(),
        null,
        location);
  }

  private String name(Expr.Literal constant) {
    Object value = constant.value();
    String text = value == null ? "NULL" : ValueText.format(constant.type(), value);
    if (bigQuery && value != null && constant.type().isNumeric()) {
      return (text.startsWith("-") ? text.replace("-", "minus_") : "_" + text)
          .replace(".", "_point_");
    }
    return bigQuery && value != null && constant.type().hasDate()
        ? "_" + text.replace('-', '_')
        : text;
  }

  private static Expr filtered(Expr expr, Expr condition) {
    if (expr instanceof Expr.AggregateCall call) {
      Expr filter = call.filter() == null ? condition : Exprs.and(call.filter(), condition);
      return new Expr.AggregateCall(
          call.function(), call.arguments(), call.distinct(), filter, call.order(), call.type());
    }
    return expr.mapChildren(child -> filtered(child, condition));
  }

  private Plan unpivot() {
    String valueName = pivot.values().size() == 1 ? ColumnNames.own(pivot.values().get(0)) : null;
    String keyName = ColumnNames.own(pivot.key());
    if (valueName == null || keyName == null) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED,
          "UNPIVOT is only supported into one column of names and one of values");
    }
    Slot place = binding.slot("place", SqlType.INT64);
    Slot name = binding.slot("name", SqlType.STRING);
    List<List<Expr>> names = new ArrayList<>();
    List<Expr> columns = new ArrayList<>();
    List<Expr> branches = new ArrayList<>();
    for (Term each : pivot.cases()) {
      String label = each instanceof Term.Labeled labeled ? labeled.label() : ColumnNames.own(each);
      if (label == null) {
        throw new AccrueException(ErrorCode.SQL_MEANING, "UNPIVOT needs columns after IN");
      }
      Expr number = Expr.Literal.of(names.size());
      Expr column = terms.perRow(value(each), "UNPIVOT");
      names.add(List.of(number, Expr.Literal.of(label)));
      columns.add(column);
      branches.addAll(List.of(Exprs.equal(place.ref(), number), column));
    }
    Expr value = Functions.bind(binding.dialect, binding.zone, "case", branches);
    List<Field> fields = columnsOutside(columns);
    fields.add(new Field(keyName, name.ref()));
    fields.add(fields.size() - (bigQuery ? 1 : 0), new Field(valueName, value));
    Plan cases = new Plan.Values(names, "unpivoted", List.of(place, name), location);
    return Select.of(
            new Plan.Join(Plan.Join.Kind.CROSS, input.plan(), cases, null, location),
            fields.stream()
                .map(field -> binding.item(field.name(), field.expr(), location))
                .toList(),
            location)
        .withWhere(
            pivot.keepsNulls() ? null : new Clause(Exprs.not(Exprs.isNull(value)), location));
  }

  /** The input's columns that none of these expressions reads. */
  private List<Field> columnsOutside(List<Expr> expressions) {
    List<Expr> read = expressions.stream().flatMap(Expr::descendants).toList();
    List<Field> rest = new ArrayList<>(input.columns());
    rest.removeIf(column -> read.contains(column.expr()));
    return rest;
  }

  private static Term value(Term term) {
    return term instanceof Term.Labeled labeled ? labeled.value() : term;
  }

  private static @Nullable String label(Term term) {
    return term instanceof Term.Labeled labeled ? labeled.label() : null;
  }
}
