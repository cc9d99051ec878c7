package dev.accrue.compiler.parse;

import com.google.common.base.Ascii;
import dev.accrue.compiler.parse.Query.From;
import dev.accrue.compiler.parse.Query.Tail;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import net.sf.jsqlparser.expression.Alias;
import net.sf.jsqlparser.expression.WindowDefinition;
import net.sf.jsqlparser.schema.Table;
import net.sf.jsqlparser.statement.select.ExceptOp;
import net.sf.jsqlparser.statement.select.FromItem;
import net.sf.jsqlparser.statement.select.IntersectOp;
import net.sf.jsqlparser.statement.select.Join;
import net.sf.jsqlparser.statement.select.LateralSubSelect;
import net.sf.jsqlparser.statement.select.ParenthesedFromItem;
import net.sf.jsqlparser.statement.select.ParenthesedSelect;
import net.sf.jsqlparser.statement.select.PlainSelect;
import net.sf.jsqlparser.statement.select.Select;
import net.sf.jsqlparser.statement.select.SelectItem;
import net.sf.jsqlparser.statement.select.SetOperation;
import net.sf.jsqlparser.statement.select.SetOperationList;
import net.sf.jsqlparser.statement.select.TableFunction;
import net.sf.jsqlparser.statement.select.Values;
import net.sf.jsqlparser.statement.select.WithItem;
import org.jspecify.annotations.Nullable;

/** Turns JSqlParser's statements into queries. */
final class QueryReader {
  private static final Set<String> QUERY =
      Words.of(
          """
          withItemsList orderByElements limit offset alias select prefix selects operations
          expressions distinct top bigQuerySelectQualifier selectItems fromItem joins where groupBy
          having qualify windowDefinitions emitMode
          """);
  private static final Set<String> CTE = Words.of("statement alias recursive");
  private static final Set<String> GROUP_BY = Words.of("groupByExpressions groupBySortDirections");
  private static final Set<String> SOURCE =
      Words.of("partItems partDelimiters alias function fromItem joins");
  private static final Set<String> JOIN =
      Words.of("fromItem onExpressions usingColumns left right full inner cross natural simple");

  private final Skeleton skeleton;
  private final Cursor source;
  private final Dialect dialect;
  private final TermReader terms;

  QueryReader(Skeleton skeleton, Cursor source, Dialect dialect) {
    this.skeleton = skeleton;
    this.source = source;
    this.dialect = dialect;
    this.terms = new TermReader(skeleton, source, dialect, this);
  }

  Query query(Select select) {
    List<WithItem<?>> with = orEmpty(select.getWithItemsList());
    List<Query.Named> tables = new ArrayList<>();
    for (WithItem<?> item : with) {
      terms.understand(item, CTE);
      tables.add(new Query.Named(label(item.getAlias().getName()), query(item.getSelect())));
    }
    Query body = body(select, true);
    return tables.isEmpty()
        ? body
        : new Query.With(with.get(0).isRecursive(), tables, body, tables.get(0).alias().line());
  }

  private Query body(Select select, boolean ownsTail) {
    terms.understand(select, QUERY);
    Query query;
    if (select instanceof PlainSelect plain) {
      return select(plain, ownsTail);
    } else if (select instanceof SetOperationList list) {
      return combination(list);
    } else if (select instanceof ParenthesedSelect parenthesed) {
      query = query(parenthesed.getSelect());
    } else if (select instanceof Values values) {
      query = values(values);
    } else {
      throw skeleton.notUnderstood();
    }
    return ownsTail ? sorted(query, tail(select)) : query;
  }

  private Query values(Values values) {
    List<Term> rows = terms.terms(values.getExpressions());
    return new Query.Values(
        rows.stream().map(row -> row instanceof Term.Row r ? r.values() : List.of(row)).toList(),
        rows.get(0).line());
  }

  private static Query sorted(Query query, Tail tail) {
    return tail.equals(Tail.NONE)
        ? query
        : Query.Select.all(new From.Subquery(query, false, null), tail, query.line());
  }

  /** The tail of a query, which JSqlParser may have spread over several of its nodes. */
  private Tail tail(Select... holders) {
    List<Term.Ordering> order = new ArrayList<>();
    Term limit = null;
    Term offset = null;
    for (Select holder : holders) {
      order.addAll(terms.orderings(holder.getOrderByElements()));
      limit = holder.getLimit() == null ? limit : terms.term(holder.getLimit().getRowCount());
      offset = holder.getOffset() == null ? offset : terms.term(holder.getOffset().getOffset());
    }
    return new Tail(order, limit, offset);
  }

  private Query select(PlainSelect select, boolean ownsTail) {
    Term top = select.getTop() == null ? null : terms.term(select.getTop().getExpression());
    List<Term> distinctOn =
        select.getDistinct() == null
            ? null
            : orEmpty(select.getDistinct().getOnSelectItems()).stream()
                .map(item -> terms.term(item.getExpression()))
                .toList();
    List<Query.Item> items = new ArrayList<>();
    for (SelectItem<?> item : select.getSelectItems()) {
      Term term = terms.term(item.getExpression());
      Query.Alias alias = alias(item.getAlias());
      items.add(new Query.Item(term, alias == null ? null : alias.name()));
    }
    From from = select.getFromItem() == null ? null : from(select.getFromItem(), select.getJoins());
    Term where = terms.optional(select.getWhere());
    List<Term> groupBy = List.of();
    if (select.getGroupBy() != null) {
      terms.understand(select.getGroupBy(), GROUP_BY);
      groupBy = terms.terms(select.getGroupBy().getGroupByExpressionList());
    }
    Term having = terms.optional(select.getHaving());
    Term qualify = terms.optional(select.getQualify());
    Map<String, Term.Window> windows = windows(select);
    Tail tail = ownsTail ? tail(select) : Tail.NONE;
    if (top != null && tail.limit() != null) {
      throw source.error(top.line(), "a query can't have both TOP and LIMIT");
    }
    return new Query.Select(
        distinctOn,
        select.getBigQuerySelectQualifier() != null,
        items,
        from,
        where,
        groupBy,
        having,
        qualify,
        windows,
        top == null ? tail : new Tail(tail.orderBy(), top, tail.offset()),
        items.get(0).term().line());
  }

  private Map<String, Term.Window> windows(PlainSelect select) {
    Map<String, Term.Window> windows = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (WindowDefinition definition : orEmpty(select.getWindowDefinitions())) {
      Query.Alias label = label(definition.getWindowName());
      if (windows.put(label.name(), terms.window(label.columns().get(0), definition)) != null) {
        throw source.error(label.line(), "window '" + label.name() + "' is defined twice");
      }
    }
    return windows;
  }

  /** JSqlParser gives one flat list, but INTERSECT binds more tightly than UNION and EXCEPT. */
  private Query combination(SetOperationList list) {
    List<Query> inputs = new ArrayList<>();
    List<SetOperation> operators = new ArrayList<>();
    List<Query> run = new ArrayList<>();
    List<SetOperation> runOperators = new ArrayList<>();
    List<Select> selects = list.getSelects();
    for (int i = 0; i < selects.size(); i++) {
      run.add(body(selects.get(i), false));
      SetOperation next = i < list.getOperations().size() ? list.getOperations().get(i) : null;
      if (next instanceof IntersectOp) {
        runOperators.add(next);
        continue;
      }
      inputs.add(fromTheLeft(run, runOperators));
      run.clear();
      runOperators.clear();
      if (next != null) {
        operators.add(next);
      }
    }
    return sorted(fromTheLeft(inputs, operators), tail(selects.get(selects.size() - 1), list));
  }

  private Query fromTheLeft(List<Query> inputs, List<SetOperation> operators) {
    Query result = inputs.get(0);
    int changes = 0;
    for (int from = 0, to; from < operators.size(); from = to) {
      SetOperation operator = operators.get(from);
      String spelling = Ascii.toLowerCase(operator.toString());
      to = from + 1;
      while (to < operators.size() && operators.get(to).toString().equalsIgnoreCase(spelling)) {
        to++;
      }
      List<Query> operands = new ArrayList<>(List.of(result));
      operands.addAll(inputs.subList(from + 1, to + 1));
      if (++changes > Cursor.MAX_NESTING) {
        throw source.error(
            result.line(), "set operators alternate more than " + Cursor.MAX_NESTING + " times");
      }
      Plan.SetOperation.Kind kind =
          operator instanceof IntersectOp
              ? Plan.SetOperation.Kind.INTERSECT
              : operator instanceof ExceptOp
                  ? Plan.SetOperation.Kind.EXCEPT
                  : Plan.SetOperation.Kind.UNION;
      result =
          new Query.Combination(
              kind, spelling.contains(" all"), spelling.contains("name"), operands, result.line());
    }
    return result;
  }

  private From from(FromItem first, @Nullable List<Join> allJoins) {
    List<Join> joins = orEmpty(allJoins);
    From result = source(first);
    for (int i = 0; i < joins.size(); i++) {
      Join join = joins.get(i);
      int end = i + 1;
      while (join.isSimple() && end < joins.size() && !joins.get(end).isSimple()) {
        end++;
      }
      // Outside BigQuery a comma binds less tightly than JOIN, which only some joins can tell.
      List<Join> group = joins.subList(i + 1, end);
      boolean nested =
          dialect != Dialect.BIGQUERY && group.stream().anyMatch(QueryReader::readsLeft);
      result = join(result, join, from(join.getFromItem(), nested ? group : null));
      i += nested ? group.size() : 0;
    }
    return result;
  }

  private static boolean readsLeft(Join join) {
    return join.isRight() || join.isFull() || join.isNatural() || !join.getUsingColumns().isEmpty();
  }

  private From join(From left, Join join, From right) {
    terms.understand(join, JOIN);
    int line = skeleton.origin(join.getASTNode().jjtGetFirstToken().beginLine).line();
    List<Term> on = terms.terms(List.copyOf(join.getOnExpressions()));
    List<String> using = new ArrayList<>();
    for (Term column : terms.terms(join.getUsingColumns())) {
      if (!(column instanceof Term.Name name) || name.parts().size() > 1) {
        throw source.error(line, "USING takes only the names of columns");
      }
      using.add(name.last());
    }
    Plan.Join.Kind kind = kind(join);
    int conditions = on.size() + (using.isEmpty() ? 0 : 1) + (join.isNatural() ? 1 : 0);
    if (conditions > (kind == Plan.Join.Kind.CROSS ? 0 : 1)) {
      throw source.error(line, "this join can't have that condition");
    }
    return new From.Join(
        kind, left, right, on.isEmpty() ? null : on.get(0), using, join.isNatural(), line);
  }

  private static Plan.Join.Kind kind(Join join) {
    if (join.isSimple() || join.isCross()) {
      return Plan.Join.Kind.CROSS;
    }
    if (join.isFull()) {
      return Plan.Join.Kind.FULL;
    }
    return join.isLeft()
        ? Plan.Join.Kind.LEFT
        : join.isRight() ? Plan.Join.Kind.RIGHT : Plan.Join.Kind.INNER;
  }

  private From source(FromItem item) {
    if (item instanceof Select select) {
      return new From.Subquery(
          query(select), item instanceof LateralSubSelect, alias(item.getAlias()));
    }
    terms.understand(item, SOURCE);
    if (item instanceof Table table
        && skeleton.take(table.getFullyQualifiedName()) instanceof Mark.Operand operand) {
      return new From.Table((Term.Name) operand.term(), alias(item.getAlias()));
    }
    if (item instanceof TableFunction rows) {
      Mark mark = skeleton.take(rows.getFunction().getName());
      if (mark instanceof Mark.Numbered numbered) {
        Term.Call call = terms.call(numbered.callee(), rows.getFunction());
        return new From.Rows(
            call, alias(item.getAlias()), numbered.offset(), numbered.offset() == null);
      } else if (mark instanceof Mark.Callee callee) {
        Term.Call call = terms.call(callee, rows.getFunction());
        return new From.Rows(call, alias(item.getAlias()), null, false);
      }
    }
    if (item instanceof ParenthesedFromItem group) {
      From inner = parenthesized(group);
      Query.Alias alias = alias(item.getAlias());
      if (alias == null) {
        return inner;
      }
      return inner instanceof From.Subquery subquery && subquery.alias() == null
          ? new From.Subquery(subquery.query(), subquery.lateral(), alias)
          : new From.Subquery(Query.Select.all(inner, Tail.NONE, alias.line()), false, alias);
    }
    throw skeleton.notUnderstood();
  }

  private From parenthesized(ParenthesedFromItem group) {
    List<Join> joins = orEmpty(group.getJoins());
    if (joins.size() == 1
        && joins.get(0).getFromItem() instanceof TableFunction parts
        && skeleton.take(parts.getFunction().getName()) instanceof Mark.Reshape pivot) {
      From input = source(group.getFromItem());
      List<Term> all = terms.terms(parts.getFunction().getParameters());
      return new From.Pivot(
          input,
          pivot.unpivot(),
          pivot.keepsNulls(),
          all.subList(0, all.size() - 2),
          all.get(all.size() - 2),
          ((Term.Row) all.get(all.size() - 1)).values(),
          pivot.line());
    }
    return from(group.getFromItem(), joins);
  }

  private Query.@Nullable Alias alias(@Nullable Alias alias) {
    return alias == null ? null : label(alias.getName());
  }

  private Query.Alias label(String placeholder) {
    if (skeleton.take(placeholder) instanceof Mark.Label label) {
      return label.alias();
    }
    throw skeleton.notUnderstood();
  }

  private static <T> List<T> orEmpty(@Nullable List<T> list) {
    return list == null ? List.of() : list;
  }
}
