package dev.accrue.compiler.parse;

import dev.accrue.compiler.parse.Query.Tail;
import dev.accrue.compiler.plan.Plan.SetOperation.Kind;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses queries: WITH, set operations, and the clauses of a SELECT. */
final class QueryParser {
  private record SetOperator(Kind kind, boolean all, boolean distinct, boolean byName) {}

  private final Cursor in;
  private final Dialect dialect;
  private final Names names;
  private final TermParser terms;
  private final FromParser sources;

  QueryParser(Cursor in, Dialect dialect) {
    this.in = in;
    this.dialect = dialect;
    this.names = new Names(in, dialect);
    this.terms = new TermParser(in, dialect, this::parenthesized);
    this.sources = new FromParser(in, dialect, terms, this::parenthesized);
  }

  Term term() {
    return terms.term();
  }

  Query query() {
    if (!in.accept("with")) {
      return body();
    }
    boolean recursive = in.accept("recursive");
    List<Query.Named> tables = in.list(this::commonTable);
    return new Query.With(recursive, tables, body(), tables.get(0).alias().line());
  }

  private Query parenthesized() {
    in.expect("(");
    Query query = query();
    in.expect(")");
    return query;
  }

  private Query.Named commonTable() {
    Query.Alias alias = names.alias();
    in.expect("as");
    if (!in.accept("materialized")) {
      in.accept("not", "materialized");
    }
    return new Query.Named(alias, parenthesized());
  }

  private Query body() {
    boolean enclosed = in.at("(");
    // INTERSECT binds more tightly than UNION and EXCEPT.
    Query query = combination(() -> combination(this::operand, true), false);
    Tail tail = tail();
    if (tail.equals(Tail.NONE)) {
      return query;
    }
    if (enclosed || !(query instanceof Query.Select select)) {
      return Query.Select.all(new Query.From.Subquery(query, false, null), tail, query.line());
    }
    Term top = select.tail().limit();
    if (top != null && tail.limit() != null) {
      throw in.error(top.line(), "a query can't have both TOP and LIMIT");
    }
    return select.withTail(top == null ? tail : new Tail(tail.orderBy(), top, tail.offset()));
  }

  /** Combines from the left. A run of one operator is one node, so that a long run isn't deep. */
  private Query combination(Supplier<Query> operand, boolean intersects) {
    Query result = operand.get();
    SetOperator next = setOperator(intersects);
    for (int runs = 1; next != null; runs++) {
      if (runs > Cursor.MAX_NESTING) {
        throw in.error(
            result.line(), "set operators alternate more than " + Cursor.MAX_NESTING + " times");
      }
      SetOperator operator = next;
      List<Query> inputs = new ArrayList<>(List.of(result));
      do {
        inputs.add(operand.get());
        next = setOperator(intersects);
      } while (operator.equals(next));
      result =
          new Query.Combination(
              operator.kind(), operator.all(), operator.byName(), inputs, result.line());
    }
    return result;
  }

  private @Nullable SetOperator setOperator(boolean intersects) {
    Kind kind =
        switch (in.peek().key()) {
          case "union" -> Kind.UNION;
          case "intersect" -> Kind.INTERSECT;
          case "except" -> Kind.EXCEPT;
          case "minus" -> dialect == Dialect.REDSHIFT ? Kind.EXCEPT : null;
          default -> null;
        };
    if (kind == null || intersects != (kind == Kind.INTERSECT)) {
      return null;
    }
    in.next();
    boolean all = in.accept("all");
    return new SetOperator(kind, all, !all && in.accept("distinct"), in.accept("by", "name"));
  }

  private Query operand() {
    if (in.at("(")) {
      return parenthesized();
    }
    if (in.accept("values")) {
      List<Term> rows = terms.terms();
      return new Query.Values(
          rows.stream().map(row -> row instanceof Term.Row r ? r.values() : List.of(row)).toList(),
          rows.get(0).line());
    }
    if (in.at("select") || (dialect == Dialect.DUCKDB && in.at("from"))) {
      return select();
    }
    throw in.expected("SELECT");
  }

  private Query select() {
    // DuckDB lets FROM come first, and then needs no select list.
    Query.From from = in.accept("from") ? sources.from() : null;
    Term top = null;
    List<Term> distinctOn = null;
    boolean asStruct = false;
    List<Query.Item> items;
    if (in.accept("select")) {
      if (in.peek(1).kind() == Token.Kind.NUMBER && in.accept("top")) {
        top = new Term.Numeral(in.next().value(), in.previous().line());
      }
      distinctOn = distinctOn();
      asStruct = in.accept("as", "struct");
      if (!asStruct) {
        in.accept("as", "value");
      }
      items = in.list(this::item);
    } else {
      items = List.of(new Query.Item(Term.Star.plain(in.previous().line()), null));
    }
    if (from == null && in.accept("from")) {
      from = sources.from();
    }
    Term where = terms.after("where");
    List<Term> groupBy = in.accept("group", "by") ? terms.terms() : List.of();
    Term having = terms.after("having");
    // BigQuery has QUALIFY before WINDOW, and DuckDB after it.
    Map<String, Term.Window> windows = windows();
    Term qualify = terms.after("qualify");
    return new Query.Select(
        distinctOn,
        asStruct,
        items,
        from,
        where,
        groupBy,
        having,
        qualify,
        windows.isEmpty() ? windows() : windows,
        new Tail(List.of(), top, null),
        items.get(0).term().line());
  }

  private @Nullable List<Term> distinctOn() {
    if (in.accept("distinct", "on", "(")) {
      List<Term> keys = terms.terms();
      in.expect(")");
      return keys;
    }
    return !in.accept("all") && in.accept("distinct") ? List.of() : null;
  }

  private Query.Item item() {
    Query.Item item = new Query.Item(terms.term(), names.startsAlias() ? in.name() : null);
    if (!in.atEnd() && !in.at(",") && !names.startsClause()) {
      throw in.expected("a comma or FROM");
    }
    return item;
  }

  private Map<String, Term.Window> windows() {
    Map<String, Term.Window> windows = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (in.accept("window")) {
      do {
        int line = in.peek().line();
        String name = in.name();
        in.expect("as");
        if (windows.put(name, terms.calls().window()) != null) {
          throw in.error(line, "window '" + name + "' is defined twice");
        }
      } while (in.continuesList());
    }
    return windows;
  }

  /** ORDER BY, and then OFFSET before or after LIMIT or FETCH. */
  private Tail tail() {
    List<Term.Ordering> order = terms.orderBy();
    Term offset = offset();
    Term limit = limit();
    return new Tail(order, limit, offset == null ? offset() : offset);
  }

  private @Nullable Term limit() {
    if (!in.accept("fetch", "first") && !in.accept("fetch", "next")) {
      return in.accept("limit", "all") ? null : terms.after("limit");
    }
    Term count = in.at("row") || in.at("rows") ? new Term.Numeral("1", in.peek().line()) : term();
    in.acceptAny("rows", "row");
    in.expect("only");
    return count;
  }

  private @Nullable Term offset() {
    Term offset = terms.after("offset");
    if (offset != null) {
      in.acceptAny("rows", "row");
    }
    return offset;
  }
}
