package dev.accrue.compiler.parse;

import com.google.common.base.Ascii;
import dev.accrue.compiler.parse.Query.From;
import dev.accrue.compiler.plan.Plan.Join.Kind;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses what follows FROM: tables, subqueries, functions, pivots and the joins between them. */
final class FromParser {
  private static final Set<String> OTHER_JOINS = Words.of("asof semi anti positional");

  /** A join whose left side isn't settled yet. */
  private record Join(
      Kind kind, From right, @Nullable Term on, List<String> using, boolean natural, int line) {
    static Join comma(From right, int line) {
      return new Join(Kind.CROSS, right, null, List.of(), false, line);
    }

    From onto(From left) {
      return new From.Join(kind, left, right, on, using, natural, line);
    }

    boolean dependsOnGrouping() {
      return kind == Kind.RIGHT || kind == Kind.FULL || natural || !using.isEmpty();
    }
  }

  private final Cursor in;
  private final Dialect dialect;
  private final Names names;
  private final TermParser terms;
  private final Supplier<Query> subquery;

  FromParser(Cursor in, Dialect dialect, TermParser terms, Supplier<Query> subquery) {
    this.in = in;
    this.dialect = dialect;
    this.names = new Names(in, dialect);
    this.terms = terms;
    this.subquery = subquery;
  }

  From from() {
    From result = joined(source(), joins());
    while (in.continuesList()) {
      int line = in.previous().line();
      From first = source();
      List<Join> joins = joins();
      // Outside BigQuery a comma binds less tightly than JOIN, which only some joins can tell.
      result =
          dialect != Dialect.BIGQUERY && joins.stream().anyMatch(Join::dependsOnGrouping)
              ? Join.comma(joined(first, joins), line).onto(result)
              : joined(Join.comma(first, line).onto(result), joins);
    }
    return result;
  }

  private static From joined(From first, List<Join> joins) {
    From result = first;
    for (Join join : joins) {
      result = join.onto(result);
    }
    return result;
  }

  private List<Join> joins() {
    List<Join> joins = new ArrayList<>();
    while (Words.JOINS.contains(in.peek().key())) {
      joins.add(join());
      refuseOtherSources();
    }
    return joins;
  }

  private Join join() {
    int line = in.peek().line();
    boolean natural = in.accept("natural");
    Kind kind = Kind.INNER;
    if (in.acceptAny("left", "right", "full", "inner", "cross")) {
      kind = Kind.valueOf(Ascii.toUpperCase(in.previous().key()));
    }
    if (kind != Kind.INNER && kind != Kind.CROSS) {
      in.accept("outer");
    }
    in.expect("join");
    From right = source();
    Term on = terms.after("on");
    List<String> using = List.of();
    if (on == null && in.accept("using", "(")) {
      using = terms.terms().stream().map(column -> columnName(column, line)).toList();
      in.expect(")");
    }
    int conditions = (on != null || !using.isEmpty() ? 1 : 0) + (natural ? 1 : 0);
    if (conditions > (kind == Kind.CROSS ? 0 : 1)) {
      throw in.error(line, "this join can't have that condition");
    }
    return new Join(kind, right, on, using, natural, line);
  }

  private String columnName(Term column, int line) {
    if (column instanceof Term.Name name && name.parts().size() == 1) {
      return name.last();
    }
    throw in.error(line, "USING takes only the names of columns");
  }

  private From source() {
    From source = plainSource();
    refuseOtherSources();
    return startsPivot() ? named(pivot(source), alias()) : source;
  }

  private From plainSource() {
    boolean lateral = in.accept("lateral");
    if (in.opensQuery(0)) {
      return new From.Subquery(subquery.get(), lateral, alias());
    }
    if (in.accept("(")) {
      From inner = from();
      in.expect(")");
      return named(inner, alias());
    }
    Term.Name name = names.table();
    return in.at("(") ? function(name) : new From.Table(name, alias());
  }

  private From function(Term.Name name) {
    if (!(terms.calls().call(name) instanceof Term.Call call)
        || !call.modifiers().equals(Term.Modifiers.NONE)) {
      throw in.error(name.line(), "this call of " + name.last() + " can't stand in FROM");
    }
    boolean ordinality = in.accept("with", "ordinality");
    Query.Alias alias = alias();
    String offset = null;
    if (!ordinality && in.accept("with", "offset")) {
      offset = names.startsAlias() ? in.name() : "offset";
    }
    return new From.Rows(call, alias, offset, ordinality);
  }

  private Query.@Nullable Alias alias() {
    refuseOtherSources();
    return !startsPivot() && names.startsAlias() ? names.alias() : null;
  }

  /** One name for the columns of several sources, or of a pivot. */
  private static From named(From inner, Query.@Nullable Alias alias) {
    if (alias == null) {
      return inner;
    }
    return inner instanceof From.Subquery query && query.alias() == null
        ? new From.Subquery(query.query(), query.lateral(), alias)
        : new From.Subquery(Query.Select.all(inner, Query.Tail.NONE, alias.line()), false, alias);
  }

  /** These words would otherwise be taken for an alias. */
  private void refuseOtherSources() {
    String word = in.peek().key();
    if (dialect == Dialect.DUCKDB
        && OTHER_JOINS.contains(word)
        && Words.JOINS.contains(in.peek(1).key())) {
      throw in.unsupported(Ascii.toUpperCase(word) + " JOIN");
    }
    if (word.equals("tablesample") || word.equals("match_recognize")) {
      throw in.unsupported(Ascii.toUpperCase(word));
    }
  }

  private boolean startsPivot() {
    return (in.at("pivot") || in.at("unpivot")) && (in.peek(1).is("(") || in.peek(2).is("nulls"));
  }

  private From pivot(From input) {
    Token keyword = in.next();
    boolean keepsNulls = !in.accept("exclude", "nulls") && in.accept("include", "nulls");
    in.expect("(");
    List<Term> values = in.list(this::pivotEntry);
    in.expect("for");
    Term key = terms.beforeIn();
    in.expect("in");
    in.expect("(");
    List<Term> cases = in.list(this::pivotEntry);
    in.expect(")");
    in.expect(")");
    return new From.Pivot(
        input, keyword.is("unpivot"), keepsNulls, values, key, cases, keyword.line());
  }

  private Term pivotEntry() {
    Term term = terms.term();
    if (!in.accept("as") && (in.atEnd() || in.at(",") || in.at("for"))) {
      return term;
    }
    String label = in.peek().kind() == Token.Kind.STRING ? in.next().value() : in.name();
    return new Term.Labeled(label, term, term.line());
  }
}
