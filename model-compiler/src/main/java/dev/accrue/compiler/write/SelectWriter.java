package dev.accrue.compiler.write;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes one SELECT, a clause to a line. */
final class SelectWriter {
  private final Statement statement;
  private final Select select;
  private final Columns outer;
  private final Lines lines;
  private final List<String> clauses = new ArrayList<>();

  SelectWriter(Statement statement, Select select, Columns outer, Lines lines) {
    this.statement = statement;
    this.select = select;
    this.outer = outer;
    this.lines = lines;
  }

  /** An empty name leaves a column unnamed. */
  String write(List<String> names) {
    // Where an alias could be taken for a column, the column gets its table's name before it.
    Set<String> hiddenNames = new HashSet<>();
    FromWriter from = new FromWriter(statement, select.from(), hiddenNames, outer);
    ExprWriter perRow = new ExprWriter(statement.target, from, statement, lines.deeper());
    Select.GroupBy groupBy = select.groupBy();
    ExprWriter perGroup = groupBy == null ? perRow : perRow.grouped(groupBy);
    List<String> items = new ArrayList<>();
    Set<String> aliases = new HashSet<>();
    for (Select.Item item : select.items()) {
      String name = names.get(items.size());
      String sql = item(item, perGroup);
      boolean named =
          name.isEmpty()
              || (item.expr() instanceof Expr.ColumnRef column && from.isNamed(column.id(), name));
      items.add(named ? sql : sql + " as " + statement.name(name));
      if (!named) {
        aliases.add(Identifiers.key(name));
      }
    }
    clauses.add(lines.clause(select.distinct() ? "select distinct" : "select", ",", items));
    condition("where", select.where(), perRow);
    hiddenNames.addAll(aliases);
    if (groupBy != null) {
      groups(groupBy, perRow, perGroup);
    }
    condition("qualify", select.qualify(), perGroup);
    List<String> order = perGroup.sortKeys(select.orderBy());
    if (!order.isEmpty()) {
      clauses.add(lines.clause("order by", ",", order));
    }
    limit(select.limit());
    if (select.from() != null) {
      clauses.add(1, "from " + from.write(select.from(), lines));
    } else if (statement.target == Dialect.BIGQUERY
        && (select.where() != null
            || select.expressions().stream().anyMatch(e -> !e.find(Expr.WindowCall.class).isEmpty())
            || groupBy != null)) {
      clauses.add(1, "from unnest([1])");
    }
    return String.join(lines.next(), clauses);
  }

  private static String item(Select.Item item, ExprWriter expressions) {
    try {
      return expressions.item(item.expr());
    } catch (AccrueException e) {
      throw e.at(item.location());
    }
  }

  private void condition(String keyword, @Nullable Clause clause, ExprWriter expressions) {
    try {
      if (clause != null) {
        clauses.add(expressions.conditions(keyword, clause.expr(), lines));
      }
    } catch (AccrueException e) {
      throw clause == null ? e : e.at(clause.location());
    }
  }

  private void groups(Select.GroupBy groupBy, ExprWriter perRow, ExprWriter perGroup) {
    Clause having = select.having();
    if (!groupBy.sets().isEmpty()) {
      List<String> keys = groupBy.keys().stream().map(perRow::write).toList();
      List<String> sets =
          groupBy.sets().stream()
              .map(set -> set.stream().map(keys::get).collect(Collectors.joining(", ", "(", ")")))
              .toList();
      clauses.add(
          lines.clause("group by grouping sets (", ",", sets).replaceFirst("\\( ", "(") + ")");
      condition("having", having, perGroup);
      return;
    }
    List<Expr> items = select.items().stream().map(Select.Item::expr).toList();
    List<String> keys = new ArrayList<>();
    for (Expr key : groupBy.keys()) {
      if (key instanceof Expr.ColumnRef || !(items.contains(key) || key instanceof Expr.Literal)) {
        keys.add(perRow.write(key));
      } else if (!(key instanceof Expr.Literal)) {
        keys.add(Integer.toString(items.indexOf(key) + 1));
      }
    }
    if (!keys.isEmpty()) {
      clauses.add(lines.clause("group by", ",", keys));
    } else if (select.expressions().stream()
        .allMatch(e -> e.find(Expr.AggregateCall.class).isEmpty())) {
      clauses.add("group by ()");
    }
    if (keys.isEmpty() && !groupBy.keys().isEmpty()) {
      // Targets take a constant key for a position or refuse it. All it does is drop an empty
      // group.
      clauses.add(
          "having count(*) > 0"
              + (having == null ? "" : " and (" + perGroup.write(having.expr()) + ")"));
    } else {
      condition("having", having, perGroup);
    }
  }

  private void limit(Select.@Nullable Limit limit) {
    if (limit == null) {
      return;
    }
    if (limit.count() != null) {
      clauses.add("limit " + limit.count());
    } else if (limit.offset() > 0 && statement.target == Dialect.BIGQUERY) {
      clauses.add("limit " + (Long.MAX_VALUE - limit.offset()));
    }
    if (limit.offset() > 0) {
      clauses.add("offset " + limit.offset());
    }
  }
}
