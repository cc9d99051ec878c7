package dev.accrue.compiler.parse;

import com.google.common.base.Ascii;
import dev.accrue.compiler.expr.Frame;
import dev.accrue.compiler.parse.Term.Modifiers;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses the arguments of a call, and the FILTER, WITHIN GROUP and OVER that may follow them. */
final class CallParser {
  private static final Set<String> CASTS = Words.of("cast safe_cast try_cast");
  private static final Set<String> TAKE_QUERIES = Words.of("exists array any some all");
  private static final Set<String> LABEL_SIGNS = Words.of(": := =>");
  private static final Set<String> FRAME_UNITS = Words.of("rows range groups");

  private final Cursor in;
  private final Dialect dialect;
  private final LiteralReader literals;
  private final TermParser terms;
  private final Supplier<Query> queries;

  CallParser(Cursor in, Dialect dialect, TermParser terms, Supplier<Query> queries) {
    this.in = in;
    this.dialect = dialect;
    this.literals = new LiteralReader(in, dialect);
    this.terms = terms;
    this.queries = queries;
  }

  Term subquery() {
    Query query = queries.get();
    return new Term.Subquery(query, query.line());
  }

  /** The parentheses after a function's name. */
  Term call(Term.Name function) {
    int line = function.line();
    String name = Ascii.toLowerCase(String.join(".", function.parts()));
    if (name.equals("trim")) {
      name = in.at("(", "leading") ? "ltrim" : in.at("(", "trailing") ? "rtrim" : name;
    }
    // In array_agg((select ...) order by x), the ORDER BY is the aggregate's and not the query's.
    if (in.opensQuery(0) && (!in.peek(1).is("(") || TAKE_QUERIES.contains(name))) {
      return new Term.Call(name, List.of(subquery()), Modifiers.NONE, line);
    }
    Token closer = in.peek(in.afterBrackets(0) - 1);
    in.expect("(");
    Term result;
    if (CASTS.contains(name)) {
      Term value = terms.term();
      in.expect("as");
      result = new Term.Cast(value, literals.typeUpTo(closer), !name.equals("cast"), line);
    } else if (name.equals("convert") && dialect == Dialect.REDSHIFT) {
      String type = literals.type();
      int typeLine = in.previous().line();
      in.expect(",");
      result = new Term.Cast(Term.Row.of(List.of(terms.term()), line), type, false, typeLine);
    } else if (name.equals("extract")) {
      Term part = literals.datePart();
      in.expect("from");
      result = new Term.Call(name, List.of(part, terms.term()), Modifiers.NONE, line);
    } else {
      return plainCall(name, line);
    }
    in.expect(")");
    return result;
  }

  private Term plainCall(String name, int line) {
    if (in.accept(")")) {
      return new Term.Call(
          name, List.of(), new Modifiers(false, ignoresNulls(), List.of(), null, null, null), line);
    }
    if (name.endsWith("trim")) {
      in.acceptAny("both", "leading", "trailing");
      in.accept("from");
    }
    boolean distinct = in.accept("distinct");
    if (!distinct && !in.peek(1).is("(")) {
      in.accept("all");
    }
    List<Term> arguments = arguments(name);
    boolean ignoreNulls = ignoresNulls();
    if (in.accept("having", "max") || in.accept("having", "min")) {
      arguments.add(labeled("having " + in.previous().key()));
    }
    List<Term.Ordering> order = terms.orderBy();
    ignoreNulls |= ignoresNulls();
    Term limit = terms.after("limit");
    in.expect(")");
    Modifiers modifiers =
        new Modifiers(distinct, ignoreNulls || ignoresNulls(), order, limit, null, null);
    return new Term.Call(name, arguments, modifiers, line);
  }

  private List<Term> arguments(String function) {
    List<Term> arguments = new ArrayList<>();
    if (function.equals("position")) {
      arguments.add(terms.beforeIn());
      if (!in.accept("in")) {
        in.expect(",");
      }
    }
    arguments.addAll(in.list(this::argument));
    for (String keyword : List.of("from", "for")) {
      if (in.accept(keyword)) {
        arguments.add(labeled(keyword));
      }
    }
    return arguments;
  }

  /** A term that may have a name before it or after it. */
  Term argument() {
    Term term;
    if (LABEL_SIGNS.contains(in.peek(1).key())) {
      Token label = in.next();
      in.next();
      term = new Term.Labeled(label.value(), terms.term(), label.line());
    } else {
      term = terms.term();
    }
    return in.accept("as") ? new Term.Labeled(in.name(), term, term.line()) : term;
  }

  private Term labeled(String keyword) {
    int line = in.previous().line();
    return new Term.Labeled(keyword, terms.term(), line);
  }

  private boolean ignoresNulls() {
    return !in.accept("respect", "nulls") && in.accept("ignore", "nulls");
  }

  /** The call with the FILTER, WITHIN GROUP or OVER that is next; null if none is. */
  @Nullable Term withClause(Term left) {
    Token keyword = in.peek();
    if (!in.accept("filter", "(") && !in.accept("within", "group", "(") && !in.accept("over")) {
      return null;
    }
    if (!(left instanceof Term.Call call) || call.modifiers().window() != null) {
      throw in.unexpected(keyword);
    }
    Modifiers old = call.modifiers();
    List<Term.Ordering> order = old.order();
    Term filter = old.filter();
    Term.Window window = null;
    if (keyword.is("over")) {
      window = in.at("(") ? window() : new Term.Window(in.name(), List.of(), List.of(), null);
    } else if (keyword.is("filter") && filter == null) {
      in.accept("where");
      filter = terms.term();
      in.expect(")");
    } else if (keyword.is("within") && order.isEmpty()) {
      order = terms.orderBy();
      in.expect(")");
    } else {
      throw in.unexpected(keyword);
    }
    Modifiers changed =
        new Modifiers(old.distinct(), old.ignoreNulls(), order, old.limit(), filter, window);
    return new Term.Call(call.name(), call.arguments(), changed, call.line());
  }

  /** A window's definition, with its parentheses. */
  Term.Window window() {
    in.expect("(");
    boolean hasBase =
        in.peek().isName() && !in.peek(1).is("by") && !FRAME_UNITS.contains(in.peek().key());
    Term.Window window =
        new Term.Window(
            hasBase ? in.name() : null,
            in.accept("partition", "by") ? terms.terms() : List.of(),
            terms.orderBy(),
            FRAME_UNITS.contains(in.peek().key()) ? frame() : null);
    in.expect(")");
    return window;
  }

  private Term.Extent frame() {
    Frame.Unit unit = Frame.Unit.valueOf(Ascii.toUpperCase(in.next().key()));
    boolean between = in.accept("between");
    Term.Edge start = edge();
    if (between) {
      in.expect("and");
    }
    Term.Edge end = between ? edge() : new Term.Edge(Frame.Side.CURRENT_ROW, null);
    return new Term.Extent(unit, start, end, exclusion());
  }

  private Term.Edge edge() {
    if (in.accept("current", "row")) {
      return new Term.Edge(Frame.Side.CURRENT_ROW, null);
    }
    Term distance = in.accept("unbounded") ? null : terms.term();
    if (!in.acceptAny("preceding", "following")) {
      throw in.expected("PRECEDING or FOLLOWING");
    }
    return new Term.Edge(Frame.Side.valueOf(Ascii.toUpperCase(in.previous().key())), distance);
  }

  private Frame.Exclusion exclusion() {
    if (!in.accept("exclude") || in.accept("no", "others")) {
      return Frame.Exclusion.NO_OTHERS;
    } else if (in.accept("current", "row")) {
      return Frame.Exclusion.CURRENT_ROW;
    } else if (in.accept("group")) {
      return Frame.Exclusion.GROUP;
    } else if (in.accept("ties")) {
      return Frame.Exclusion.TIES;
    }
    throw in.expected("what to exclude");
  }
}
