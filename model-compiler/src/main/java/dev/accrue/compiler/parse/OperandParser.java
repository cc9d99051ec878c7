package dev.accrue.compiler.parse;

import dev.accrue.compiler.parse.Term.Modifiers;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses what stands between operators, with the casts, fields and subscripts that follow it. */
final class OperandParser {
  private static final Set<String> SUBSCRIPTS = Words.of("offset safe_offset ordinal safe_ordinal");
  private static final Set<String> CODE_POINT_COLLATIONS = Words.of("C c POSIX binary");

  private final Cursor in;
  private final Dialect dialect;
  private final Names names;
  private final LiteralReader literals;
  private final TermParser terms;
  private final CallParser calls;

  OperandParser(Cursor in, Dialect dialect, TermParser terms, CallParser calls) {
    this.in = in;
    this.dialect = dialect;
    this.names = new Names(in, dialect);
    this.literals = new LiteralReader(in, dialect);
    this.terms = terms;
    this.calls = calls;
  }

  Term operand() {
    int line = in.peek().line();
    Term literal = literals.next();
    if (literal != null) {
      return literal;
    } else if (in.accept("*")) {
      return star(null, line);
    } else if (!in.peek(1).is("(") && in.accept("all")) {
      return new Term.All(line);
    } else if (in.accept("case")) {
      return choice();
    } else if (in.at("(")) {
      return Term.Row.of(enclosed("(", ")", terms::term), line);
    } else if (in.at("[") || (in.peek(1).is("[") && in.accept("array"))) {
      return array();
    } else if (in.at("{")) {
      return construct("struct", "{", "}", calls::argument);
    } else if (in.accept("approximate", "count", "(", "distinct")) {
      Term value = terms.term();
      in.expect(")");
      return new Term.Call("approx_count_distinct", List.of(value), Modifiers.NONE, line);
    } else if (in.accept("grouping", "sets")) {
      return construct("grouping sets", "(", ")", terms::term);
    } else if (literals.startsComputedInterval()) {
      in.next();
      return new Term.Call(
          "interval", List.of(terms.term(), literals.unit()), Modifiers.NONE, line);
    } else if (dialect == Dialect.BIGQUERY && (in.at("array", "<") || in.at("struct", "<"))) {
      String type = literals.angledType();
      int typeLine = in.previous().line();
      Term value = in.at("[") ? array() : construct("struct", "(", ")", calls::argument);
      return new Term.Cast(value, type, false, typeLine);
    } else if (!names.startsName()) {
      throw in.expected("an expression");
    }
    Term.Name name = names.path();
    return in.accept(".", "*") ? star(name, line) : in.at("(") ? calls.call(name) : name;
  }

  /** Applies what binds more tightly than any operator. */
  Term withSuffixes(Term operand) {
    Term term = operand;
    for (Term longer = withSuffix(term); longer != null; longer = withSuffix(term)) {
      term = longer;
    }
    return term;
  }

  private @Nullable Term withSuffix(Term left) {
    int line = left.line();
    if (in.accept("::")) {
      return new Term.Cast(left, literals.type(), false, line);
    } else if (in.accept(".", "*")) {
      return star(left, line);
    } else if (in.accept(".")) {
      return new Term.Operation(".", List.of(left, Term.Constant.of(in.name(), line)), line);
    } else if (in.accept("[")) {
      Term index = terms.term();
      in.expect("]");
      return subscript(left, index);
    } else if (in.accept("collate")) {
      // Text is compared by code point anyway.
      if (!CODE_POINT_COLLATIONS.contains(in.next().value())) {
        throw in.unsupported("a collation other than \"C\"");
      }
      return left;
    }
    return calls.withClause(left);
  }

  private static Term subscript(Term array, Term index) {
    if (index instanceof Term.Call call
        && SUBSCRIPTS.contains(call.name())
        && call.arguments().size() == 1
        && call.modifiers().equals(Modifiers.NONE)) {
      Term place = call.arguments().get(0);
      boolean first =
          place instanceof Term.Numeral number
              && number.digits().equals(call.name().endsWith("offset") ? "0" : "1");
      return new Term.Operation(
          "[" + call.name() + "]", List.of(first ? unlimited(array) : array, place), array.line());
    }
    return new Term.Operation("[]", List.of(array, index), array.line());
  }

  /** The LIMIT in BigQuery's {@code array_agg(x order by y limit 1)[offset(0)]} changes nothing. */
  private static Term unlimited(Term array) {
    if (array.bare() instanceof Term.Call call
        && call.modifiers().limit() instanceof Term.Numeral limit
        && limit.digits().matches("[1-9]\\d*")) {
      Modifiers old = call.modifiers();
      Modifiers changed =
          new Modifiers(
              old.distinct(), old.ignoreNulls(), old.order(), null, old.filter(), old.window());
      return new Term.Call(call.name(), call.arguments(), changed, call.line());
    }
    return array;
  }

  private Term star(@Nullable Term of, int line) {
    List<Term> except = new ArrayList<>(starOption("except"));
    except.addAll(starOption("exclude"));
    return new Term.Star(of, except, starOption("replace"), starOption("rename"), line);
  }

  private List<Term> starOption(String option) {
    // EXCEPT before anything but a list of columns is the set operator.
    if (!in.opensQuery(1) && in.accept(option, "(")) {
      List<Term> columns = in.list(calls::argument);
      in.expect(")");
      return columns;
    }
    return !option.equals("except") && in.peek(1).isName() && in.accept(option)
        ? List.of(calls.argument())
        : List.of();
  }

  private Term choice() {
    Term subject = in.at("when") ? null : terms.term();
    List<Term> operands = new ArrayList<>();
    do {
      in.expect("when");
      Term test = terms.term();
      operands.add(
          subject == null ? test : new Term.Operation("=", List.of(subject, test), test.line()));
      in.expect("then");
      operands.add(terms.term());
    } while (in.at("when"));
    if (in.accept("else")) {
      operands.add(terms.term());
    }
    in.expect("end");
    return new Term.Operation(
        "case", operands, (subject == null ? operands.get(0) : subject).line());
  }

  private Term array() {
    int line = in.peek().line();
    return new Term.Operation("array", enclosed("[", "]", terms::term), line);
  }

  private Term construct(String name, String open, String close, Supplier<Term> element) {
    int line = in.peek().line();
    return new Term.Call(name, enclosed(open, close, element), Modifiers.NONE, line);
  }

  private List<Term> enclosed(String open, String close, Supplier<Term> element) {
    if (in.opensQuery(0)) {
      return List.of(calls.subquery());
    }
    in.expect(open);
    List<Term> elements = in.at(close) ? List.of() : in.list(element);
    in.expect(close);
    return elements;
  }
}
