package dev.accrue.compiler.plan;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.Subquery;
import dev.accrue.compiler.type.SqlType;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Subqueries over a row's own array, as calls, which a stream's plan can store and evaluate. Such a
 * call takes the array, a condition and a value; the last two read the {@link #ELEMENT}.
 */
public final class ElementQueries {
  /** A call with no arguments: the element at hand of the nearest enclosing query. */
  public static final String ELEMENT = "element at hand";

  /** The value of the element that meets the condition. It fails if there are several. */
  public static final String ONLY = "only element";

  /** The value of the first one. */
  public static final String FIRST = "first element";

  /** Whether there is one. */
  public static final String EXISTS = "any element";

  private static final Set<String> QUERIES = Set.of(ONLY, FIRST, EXISTS);
  private static final Location NOWHERE = Location.of("", 0);

  private ElementQueries() {}

  public static boolean isQuery(Expr expr) {
    return expr instanceof Call call && QUERIES.contains(call.function());
  }

  /** Whether this is one of these calls, which the function table doesn't have. */
  public static boolean isPart(Expr expr) {
    return isQuery(expr) || (expr instanceof Call call && call.function().equals(ELEMENT));
  }

  /** The expression with each subquery of this kind as a call. */
  public static Expr asCalls(Expr expr) {
    return expr instanceof Subquery subquery
        ? asCall(subquery).orElse(expr)
        : expr.mapChildren(ElementQueries::asCalls);
  }

  private static Optional<Expr> asCall(Subquery subquery) {
    if (!(Plan.of(subquery) instanceof Select select)
        || !(select.from() instanceof Plan.Unnest unnest)
        || unnest.position() != null
        || select.groupBy() != null
        || select.qualify() != null
        || select.distinct()
        || !select.orderBy().isEmpty()
        || select.expressions().stream()
            .flatMap(Expr::descendants)
            .anyMatch(part -> part instanceof Subquery || part instanceof Expr.WindowCall)) {
      return Optional.empty();
    }
    Select.Limit limit = select.limit();
    if (limit != null && (limit.offset() > 0 || !Long.valueOf(1).equals(limit.count()))) {
      return Optional.empty();
    }
    ColumnRef element = unnest.element().ref();
    Expr atHand = new Call(ELEMENT, List.of(), element.type());
    Expr condition =
        replace(select.where() == null ? Literal.TRUE : select.where().expr(), element, atHand);
    Expr array = asCalls(unnest.array());
    return switch (subquery.kind()) {
      case SCALAR ->
          Optional.of(
              new Call(
                  limit == null ? ONLY : FIRST,
                  List.of(array, condition, replace(select.items().get(0).expr(), element, atHand)),
                  subquery.type()));
      case EXISTS ->
          Optional.of(new Call(EXISTS, List.of(array, condition, Literal.TRUE), subquery.type()));
      case IN, ARRAY -> Optional.empty();
    };
  }

  /** The subquery that a call stands for. Its own columns have negative ids, which no others do. */
  public static Subquery asSubquery(Call call) {
    Expr array = call.arguments().get(0);
    int id = -3 * (int) call.descendants().filter(ElementQueries::isQuery).count();
    Slot element = new Slot(id, "element", elementType(array.type()));
    Slot position = call.function().equals(FIRST) ? new Slot(id - 1, "place", SqlType.INT64) : null;
    Select select =
        new Select(
            new Plan.Unnest(array, "elements", element, position, 0, NOWHERE),
            new Clause(withElement(call.arguments().get(1), element.ref()), NOWHERE),
            null,
            null,
            null,
            false,
            List.of(
                new Select.Item(
                    new Slot(id - 2, "found", call.type()),
                    withElement(call.arguments().get(2), element.ref()),
                    NOWHERE)),
            position == null ? List.of() : List.of(new Expr.SortKey(position.ref(), false, false)),
            position == null ? null : new Select.Limit(1L, 0, NOWHERE),
            NOWHERE);
    return new Subquery(
        call.function().equals(EXISTS) ? Subquery.Kind.EXISTS : Subquery.Kind.SCALAR,
        List.of(),
        select,
        call.type());
  }

  /** A map counts as the array of its entries. */
  public static SqlType elementType(SqlType array) {
    return array.kind() == SqlType.Kind.MAP ? SqlType.struct(array.fields()) : array.element();
  }

  /** A query's condition or value, with a column in the place of its element. */
  public static Expr withElement(Expr expr, Expr element) {
    if (expr instanceof Call call && call.function().equals(ELEMENT)) {
      return element;
    }
    return isQuery(expr) ? expr : expr.mapChildren(child -> withElement(child, element));
  }

  private static Expr replace(Expr expr, Expr part, Expr replacement) {
    return expr.equals(part)
        ? replacement
        : expr.mapChildren(child -> replace(child, part, replacement));
  }
}
