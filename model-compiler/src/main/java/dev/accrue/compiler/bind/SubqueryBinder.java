package dev.accrue.compiler.bind;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Binds subqueries, and comparisons with many values: IN, ANY, ALL and rows. */
final class SubqueryBinder {
  private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");
  private static final Set<String> QUANTIFIERS = Set.of("any", "some", "all");

  private final TermBinder terms;
  private final Binding binding;
  private final QueryBinder queries;

  SubqueryBinder(TermBinder terms) {
    this.terms = terms;
    this.binding = terms.binding;
    this.queries = new QueryBinder(binding);
  }

  Expr scalar(Term.Subquery subquery) {
    Plan plan = queries.typed(plan(subquery, 1));
    return new Subquery(Subquery.Kind.SCALAR, List.of(), plan, plan.outputs().get(0).type());
  }

  /** EXISTS or ARRAY of a subquery; null for any other call. */
  @Nullable Expr call(Term.Call call) {
    if (!(onlyArgument(call) instanceof Term.Subquery subquery)) {
      return null;
    }
    if (call.name().equals("exists")) {
      return exists(queries.bind(subquery.query(), terms.scope));
    }
    if (call.name().equals("array")) {
      Plan plan = queries.typed(plan(subquery, 1));
      SqlType type = SqlType.array(plan.outputs().get(0).type());
      return new Subquery(Subquery.Kind.ARRAY, List.of(), plan, type);
    }
    return null;
  }

  /** Null for an operation that only needs its operands bound. */
  @Nullable Expr comparison(Term.Operation operation) {
    String operator = operation.spelling();
    if (operation.operands().size() != 2) {
      return null;
    }
    Term left = operation.operands().get(0).bare();
    Term right = operation.operands().get(1);
    if (operator.equals("in")) {
      return in(left, right);
    }
    if (right instanceof Term.Call call
        && QUANTIFIERS.contains(call.name())
        && call.modifiers().equals(Term.Modifiers.NONE)) {
      return quantified(operator, left, call);
    }
    if (COMPARISONS.contains(operator)
        && left instanceof Term.Row
        && right.bare() instanceof Term.Row) {
      return compareRows(operator, terms.bind(values(left)), terms.bind(values(right.bare())));
    }
    return null;
  }

  private Expr in(Term left, Term right) {
    if (right instanceof Term.Subquery subquery) {
      return inSubquery(terms.bind(values(left)), subquery);
    }
    if (right instanceof Term.Row list && left instanceof Term.Row row) {
      List<Expr> values = terms.bind(row.values());
      return Exprs.or(
          list.values().stream()
              .map(candidate -> compareRows("=", values, terms.bind(values(candidate.bare()))))
              .toList());
    }
    if (right instanceof Term.Row list) {
      List<Expr> operands = new ArrayList<>(List.of(terms.bind(left)));
      operands.addAll(terms.bind(list.values()));
      return Functions.bind(binding.dialect, binding.zone, "in", operands);
    }
    Term array =
        right instanceof Term.Call call && call.name().equals("unnest") ? onlyArgument(call) : null;
    if (array == null && binding.dialect != Dialect.DUCKDB) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "IN needs a list or a query in parentheses");
    }
    return binding.call("in array", terms.bind(left), terms.bind(array == null ? right : array));
  }

  private Expr inSubquery(List<Expr> operands, Term.Subquery subquery) {
    Plan plan = queries.bind(subquery.query(), terms.scope);
    if (operands.size() > 1
        && plan.outputs().size() == 1
        && plan.outputs().get(0).type().kind() == SqlType.Kind.STRUCT) {
      // BigQuery compares a row with SELECT AS STRUCT.
      Plan structs = binding.derived(plan);
      List<Select.Item> fields =
          terms.names.fieldsOf(structs.outputs().get(0).ref()).stream()
              .map(field -> binding.item(field.name(), field.expr(), structs.location()))
              .toList();
      plan = Select.of(structs, fields, structs.location());
    }
    requireWidth(plan, operands.size());
    List<SqlType> types = new ArrayList<>();
    List<Expr> converted = new ArrayList<>();
    for (int i = 0; i < operands.size(); i++) {
      List<Expr> both = List.of(operands.get(i), QueryBinder.value(plan, i));
      types.add(queries.orDefault(Functions.commonType(binding.dialect, both)));
      converted.add(binding.cast(operands.get(i), types.get(i)));
    }
    return new Subquery(Subquery.Kind.IN, converted, queries.convert(plan, types), SqlType.BOOLEAN);
  }

  private Expr quantified(String operator, Term left, Term.Call quantifier) {
    boolean all = quantifier.name().equals("all");
    boolean isIn = operator.equals(all ? "<>" : "=");
    UnaryOperator<Expr> flip = all ? Exprs::not : UnaryOperator.identity();
    Term only = onlyArgument(quantifier);
    if (only instanceof Term.Subquery subquery) {
      if (isIn) {
        return flip.apply(inSubquery(terms.bind(values(left)), subquery));
      }
      Expr value = terms.perRow(left, "the left side of ANY or ALL");
      Plan rows = binding.derived(plan(subquery, 1));
      binding.countCopy(rows, subquery.line());
      return flip.apply(
          any(rows, flip.apply(binding.call(operator, value, rows.outputs().get(0).ref()))));
    }
    Expr value = terms.bind(left);
    boolean listed = only instanceof Term.Operation array && array.spelling().equals("array");
    if (only == null || listed || binding.dialect == Dialect.BIGQUERY) {
      List<Expr> tests =
          terms
              .bind(
                  only instanceof Term.Operation array && listed
                      ? array.operands()
                      : quantifier.arguments())
              .stream()
              .map(candidate -> binding.call(operator, value, candidate))
              .toList();
      return all ? Exprs.and(tests) : Exprs.or(tests);
    }
    if (!isIn) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED, "only = ANY and <> ALL are supported for an array's elements");
    }
    return flip.apply(binding.call("in array", value, terms.bind(only)));
  }

  /** True if the test holds for a row, else NULL if it is unknown for one, else false. */
  private Expr any(Plan rows, Expr test) {
    Expr unknown = new Expr.Literal(null, SqlType.BOOLEAN);
    return Exprs.when(
        exists(where(rows, test)),
        Expr.Literal.TRUE,
        Exprs.when(exists(where(rows, Exprs.isNull(test))), unknown, Exprs.FALSE));
  }

  private Plan where(Plan rows, Expr test) {
    return binding.selectAll(rows).withWhere(new Clause(test, rows.location()));
  }

  private Expr compareRows(String operator, List<Expr> left, List<Expr> right) {
    if (left.size() != right.size() || left.isEmpty()) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          "rows of " + left.size() + " and " + right.size() + " values can't be compared");
    }
    List<Expr> equalSoFar = new ArrayList<>();
    List<Expr> decided = new ArrayList<>();
    for (int i = 0; i < left.size(); i++) {
      if (isTextAndNumber(left.get(i), right.get(i))
          || isTextAndNumber(right.get(i), left.get(i))) {
        // DuckDB converts them by other rules in a row than on their own.
        throw new AccrueException(
                ErrorCode.UNSUPPORTED,
                "comparing text with a number inside a row of values isn't supported")
            .withHelp("cast one of them");
      }
      if (!operator.equals("=") && !operator.equals("<>")) {
        String strict = i < left.size() - 1 ? operator.substring(0, 1) : operator;
        decided.add(
            Exprs.and(Exprs.and(equalSoFar), binding.call(strict, left.get(i), right.get(i))));
      }
      equalSoFar.add(binding.call("=", left.get(i), right.get(i)));
    }
    return switch (operator) {
      case "=" -> Exprs.and(equalSoFar);
      case "<>" -> Exprs.not(Exprs.and(equalSoFar));
      default -> Exprs.or(decided);
    };
  }

  private static boolean isTextAndNumber(Expr text, Expr number) {
    return text.type().kind() == SqlType.Kind.STRING
        && !(text instanceof Expr.Literal)
        && number.type().isNumeric();
  }

  private static Expr exists(Plan plan) {
    return new Subquery(Subquery.Kind.EXISTS, List.of(), plan, SqlType.BOOLEAN);
  }

  private Plan plan(Term.Subquery subquery, int width) {
    Plan plan = queries.bind(subquery.query(), terms.scope);
    requireWidth(plan, width);
    return plan;
  }

  private static void requireWidth(Plan plan, int width) {
    int actual = plan.outputs().size();
    if (actual != width) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          plan.location(),
          "this subquery gives " + actual + " columns but must give " + width);
    }
  }

  private static List<Term> values(Term term) {
    return term instanceof Term.Row row && !row.values().isEmpty() ? row.values() : List.of(term);
  }

  private static @Nullable Term onlyArgument(Term.Call call) {
    return call.arguments().size() == 1 && call.modifiers().equals(Term.Modifiers.NONE)
        ? call.arguments().get(0)
        : null;
  }
}
