package dev.accrue.compiler.parse;

import com.google.common.collect.Lists;
import dev.accrue.compiler.expr.Frame;
import dev.accrue.compiler.parse.Term.Modifiers;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import net.sf.jsqlparser.expression.AnalyticExpression;
import net.sf.jsqlparser.expression.CaseExpression;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.expression.Function;
import net.sf.jsqlparser.expression.WhenClause;
import net.sf.jsqlparser.expression.WindowDefinition;
import net.sf.jsqlparser.expression.WindowElement;
import net.sf.jsqlparser.expression.WindowOffset;
import net.sf.jsqlparser.expression.WindowRange;
import net.sf.jsqlparser.expression.operators.arithmetic.Addition;
import net.sf.jsqlparser.schema.Column;
import net.sf.jsqlparser.statement.select.OrderByElement;
import net.sf.jsqlparser.statement.select.Select;
import org.jspecify.annotations.Nullable;

/** Turns JSqlParser's expressions into terms. */
final class TermReader {
  private static final Set<String> FUNCTION =
      Words.of("nameparts parameters distinct orderByElements limit");
  private static final Set<String> OVER = Words.of("name type windowDef");
  private static final Set<String> ORDERING =
      Words.of("expression asc ascDescPresent nullOrdering");

  private final Skeleton skeleton;
  private final Cursor source;
  private final Dialect dialect;
  private final QueryReader queries;

  TermReader(Skeleton skeleton, Cursor source, Dialect dialect, QueryReader queries) {
    this.skeleton = skeleton;
    this.source = source;
    this.dialect = dialect;
    this.queries = queries;
  }

  Term term(Expression expression) {
    List<Expression> links = new ArrayList<>();
    Expression rest = expression;
    for (; rest instanceof Addition sum; rest = sum.getLeftExpression()) {
      links.add(sum.getRightExpression());
    }
    links.add(rest);
    List<Precedence.Link> chain = new ArrayList<>();
    for (Expression link : Lists.reverse(links)) {
      chain.add(link(link));
    }
    return Precedence.group(chain, dialect, source);
  }

  @Nullable Term optional(@Nullable Expression expression) {
    return expression == null ? null : term(expression);
  }

  List<Term> terms(@Nullable List<?> expressions) {
    List<Term> terms = new ArrayList<>();
    for (Object expression : expressions == null ? List.of() : expressions) {
      terms.add(term((Expression) expression));
    }
    return terms;
  }

  /** Fails unless the node holds only these fields. */
  void understand(Object node, Set<String> fields) {
    if (Leftovers.any(node, fields)) {
      throw skeleton.notUnderstood();
    }
  }

  private Precedence.Link link(Expression expression) {
    if (expression instanceof Column column) {
      Mark mark = skeleton.take(column.getFullyQualifiedName());
      if (mark instanceof Mark.Operand operand) {
        return new Precedence.Value(operand.term());
      } else if (mark instanceof Mark.Operator operator) {
        return new Precedence.Applied(operator, List.of(), Modifiers.NONE);
      }
    } else if (expression instanceof Function function) {
      Mark mark = skeleton.take(function.getName());
      if (mark instanceof Mark.Callee callee) {
        return new Precedence.Value(special(call(callee, function)));
      } else if (mark instanceof Mark.Operator operator) {
        Term.Call call = call(new Mark.Callee("", operator.line()), function);
        return new Precedence.Applied(operator, call.arguments(), call.modifiers());
      }
    } else if (expression instanceof AnalyticExpression over) {
      understand(over, OVER);
      if (skeleton.take(over.getName()) instanceof Mark.Operator operator) {
        Term.Window window = window(operator.detail(), over.getWindowDefinition());
        return new Precedence.Applied(
            operator, List.of(), new Modifiers(false, false, List.of(), null, null, window));
      }
    } else if (expression instanceof CaseExpression choice) {
      return new Precedence.Value(choice(choice));
    } else if (expression instanceof Select select) {
      Query query = queries.query(select);
      return new Precedence.Value(new Term.Subquery(query, query.line()));
    }
    throw skeleton.notUnderstood();
  }

  Term.Call call(Mark.Callee callee, Function function) {
    understand(function, FUNCTION);
    List<Term> arguments = terms(function.getParameters());
    List<Term.Ordering> order = orderings(function.getOrderByElements());
    Term limit = function.getLimit() == null ? null : term(function.getLimit().getRowCount());
    return new Term.Call(
        callee.name(),
        arguments,
        new Modifiers(function.isDistinct(), false, order, limit, null, null),
        callee.line());
  }

  /** What the pre-pass only dressed up as a call. */
  private static Term special(Term.Call call) {
    List<Term> arguments = call.arguments();
    return switch (call.name()) {
      case Mark.Callee.ROW ->
          arguments.size() == 1 && arguments.get(0) instanceof Term.Subquery subquery
              ? subquery
              : new Term.Row(arguments, call.line());
      case "convert" ->
          arguments.size() == 1 && arguments.get(0) instanceof Term.Cast cast ? cast : call;
      case "[" -> new Term.Operation("array", arguments, call.line());
      case "cast", "safe_cast", "try_cast" ->
          arguments.size() == 2 && arguments.get(1) instanceof Term.Constant type
              ? new Term.Cast(
                  arguments.get(0),
                  String.valueOf(type.value().value()),
                  !call.name().equals("cast"),
                  call.line())
              : call;
      default -> call;
    };
  }

  private Term choice(CaseExpression choice) {
    Term subject = optional(choice.getSwitchExpression());
    List<Term> operands = new ArrayList<>();
    for (WhenClause when : choice.getWhenClauses()) {
      Term test = term(when.getWhenExpression());
      operands.add(
          subject == null ? test : new Term.Operation("=", List.of(subject, test), test.line()));
      operands.add(term(when.getThenExpression()));
    }
    if (choice.getElseExpression() != null) {
      operands.add(term(choice.getElseExpression()));
    }
    return new Term.Operation(
        "case", operands, (subject == null ? operands.get(0) : subject).line());
  }

  List<Term.Ordering> orderings(@Nullable List<OrderByElement> elements) {
    List<Term.Ordering> orderings = new ArrayList<>();
    for (OrderByElement element : elements == null ? List.<OrderByElement>of() : elements) {
      understand(element, ORDERING);
      OrderByElement.NullOrdering nulls = element.getNullOrdering();
      orderings.add(
          new Term.Ordering(
              term(element.getExpression()),
              !element.isAsc(),
              nulls == null ? null : nulls == OrderByElement.NullOrdering.NULLS_FIRST));
    }
    return orderings;
  }

  Term.Window window(String base, WindowDefinition definition) {
    WindowElement frame = definition.getWindowElement();
    return new Term.Window(
        base.isEmpty() ? null : base,
        terms(definition.getPartitionExpressionList()),
        orderings(definition.getOrderByElements()),
        frame == null ? null : extent(frame));
  }

  private Term.Extent extent(WindowElement frame) {
    WindowRange range = frame.getRange();
    return new Term.Extent(
        Frame.Unit.valueOf(frame.getType().name()),
        edge(range == null ? frame.getOffset() : range.getStart()),
        range == null ? new Term.Edge(Frame.Side.CURRENT_ROW, null) : edge(range.getEnd()),
        frame.getExclusion() == null
            ? Frame.Exclusion.NO_OTHERS
            : Frame.Exclusion.valueOf(frame.getExclusion().name()));
  }

  private Term.Edge edge(WindowOffset offset) {
    Frame.Side side =
        switch (offset.getType()) {
          case PRECEDING -> Frame.Side.PRECEDING;
          case FOLLOWING -> Frame.Side.FOLLOWING;
          case CURRENT -> Frame.Side.CURRENT_ROW;
          default -> throw skeleton.notUnderstood();
        };
    return new Term.Edge(side, optional(offset.getExpression()));
  }
}
