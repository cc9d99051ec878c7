package dev.accrue.compiler.parse;

import static dev.accrue.compiler.parse.Mark.Fixity.PREFIX;

import com.google.common.base.Ascii;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes the skeleton of expressions. Brackets of every kind become calls. */
final class TermMasker {
  private static final Set<String> CASTS = Words.of("cast safe_cast try_cast");
  private static final Set<String> LIST_ENDS =
      Words.of("from where group having order limit union intersect except qualify select");

  private final Cursor in;
  private final Skeleton out;
  private final Dialect dialect;
  private final Runnable subquery;
  private final LiteralReader literals;
  final OperatorMasker operators;
  private int depth;

  TermMasker(Cursor in, Skeleton out, Dialect dialect, Runnable subquery) {
    this.in = in;
    this.out = out;
    this.dialect = dialect;
    this.subquery = subquery;
    this.literals = new LiteralReader(in, dialect);
    this.operators = new OperatorMasker(in, out, this, literals);
  }

  /** Hands on these keywords if they are next. */
  boolean keep(String... keys) {
    boolean found = in.accept(keys);
    if (found) {
      out.add(String.join(" ", keys));
    }
    return found;
  }

  boolean keepAny(String... alternatives) {
    for (String key : alternatives) {
      if (keep(key)) {
        return true;
      }
    }
    return false;
  }

  void close(String bracket) {
    in.expect(bracket);
    out.add(")");
  }

  /** Elements with commas between them, and one after them where the dialect allows it. */
  void list(Runnable element) {
    element.run();
    while (in.accept(",")) {
      if (dialect != Dialect.POSTGRES && (in.atEnd() || LIST_ENDS.contains(in.peek().key()))) {
        return;
      }
      out.add(",");
      element.run();
    }
  }

  void term() {
    term(true);
  }

  private void term(boolean allowIn) {
    in.limitNesting(depth++, in.peek());
    do {
      while (in.at("not") || in.at("-") || in.at("+") || in.at("~")) {
        out.operator(PREFIX, in.next().key(), false, "");
      }
      operand();
      boolean more = true;
      while (more) {
        more = operators.postfix() || operators.test();
      }
    } while ((allowIn || !in.at("in")) && operators.infix());
    depth--;
  }

  private void operand() {
    int line = in.peek().line();
    Term literal = literals.next();
    if (literal != null) {
      out.operand(literal);
    } else if (in.accept("*")) {
      star(null, line);
    } else if (in.at("all") && !in.peek(1).is("(")) {
      out.operand(new Term.All(in.next().line()));
    } else if (keep("case")) {
      caseExpression();
    } else if (in.at("(")) {
      bracketed(Mark.Callee.ROW, "(", ")");
    } else if (in.at("[") || (in.peek(1).is("[") && in.accept("array"))) {
      bracketed("[", "[", "]");
    } else if (in.at("{")) {
      bracketed("struct", "{", "}");
    } else if (in.accept("approximate", "count", "(", "distinct")) {
      out.add(new Mark.Callee("approx_count_distinct", line));
      out.add("(");
      term();
      close(")");
    } else if (in.accept("grouping", "sets")) {
      bracketed("grouping sets", "(", ")");
    } else if (literals.startsComputedInterval()) {
      in.next();
      out.add(new Mark.Callee("interval", line));
      out.add("(");
      term();
      out.add(",");
      out.operand(literals.unit());
      out.add(")");
    } else if (dialect == Dialect.BIGQUERY && (in.at("array", "<") || in.at("struct", "<"))) {
      out.operator(PREFIX, "::", false, literals.angledType());
      boolean array = in.at("[");
      bracketed(array ? "[" : "struct", array ? "[" : "(", array ? "]" : ")");
    } else if (!in.peek().isName() || Words.RESERVED.contains(in.peek().key())) {
      throw in.expected("an expression");
    } else {
      Term.Name name = path();
      if (in.accept(".", "*")) {
        star(name, line);
      } else if (in.at("(")) {
        call(name);
      } else {
        out.operand(name);
      }
    }
  }

  Term.Name path() {
    Token first = in.peek();
    List<String> parts = new ArrayList<>();
    do {
      parts.add(in.name());
    } while (in.peek(1).isName() && in.accept("."));
    return new Term.Name(parts, first.kind() == Token.Kind.QUOTED_NAME, first.line());
  }

  private void star(@Nullable Term of, int line) {
    out.operand(new Term.Star(of, List.of(), List.of(), List.of(), line));
    starOptions();
  }

  void starOptions() {
    for (String option : List.of("except", "exclude", "replace", "rename")) {
      boolean bracketed = in.at(option, "(") && !in.opensQuery(1);
      if (bracketed || (!option.equals("except") && in.at(option) && in.peek(1).isName())) {
        in.next();
        operators.postfix(option, "");
        out.add("(");
        if (in.accept("(")) {
          list(this::argument);
          in.expect(")");
        } else {
          argument();
        }
        out.add(")");
      }
    }
  }

  private void caseExpression() {
    if (!in.at("when")) {
      term();
    }
    do {
      expect("when");
      term();
      expect("then");
      term();
    } while (in.at("when"));
    if (keep("else")) {
      term();
    }
    expect("end");
  }

  private void bracketed(String callee, String open, String close) {
    out.add(new Mark.Callee(callee, in.peek().line()));
    out.add("(");
    if (in.opensQuery(0)) {
      subquery.run();
      out.add(")");
      return;
    }
    in.expect(open);
    if (!in.at(close)) {
      list(callee.equals("struct") ? this::argument : this::term);
    }
    close(close);
  }

  /** A function and its arguments; gives the number of its placeholder. */
  int call(Term.Name function) {
    String name = Ascii.toLowerCase(String.join(".", function.parts()));
    if (name.equals("trim")) {
      name = in.at("(", "leading") ? "ltrim" : in.at("(", "trailing") ? "rtrim" : name;
    }
    int callee = out.add(new Mark.Callee(name, function.line()));
    out.add("(");
    if (in.opensQuery(0)) {
      subquery.run();
      out.add(")");
      return callee;
    }
    int end = in.afterBrackets(0);
    Token closer = in.peek(end - 1);
    in.next();
    boolean ignoreNulls = false;
    if (CASTS.contains(name)) {
      term();
      in.expect("as");
      out.add(",");
      out.operand(Term.Constant.of(literals.typeUpTo(closer), function.line()));
    } else if (name.equals("convert") && dialect == Dialect.REDSHIFT) {
      out.operator(PREFIX, "::", false, literals.type());
      in.expect(",");
      out.add(new Mark.Callee(Mark.Callee.ROW, function.line()));
      out.add("(");
      term();
      out.add(")");
    } else if (name.equals("extract")) {
      out.operand(literals.datePart());
      in.expect("from");
      out.add(",");
      term();
    } else if (!in.at(")")) {
      arguments(name);
      ignoreNulls = nullTreatment();
      if (in.accept("having", "max") || in.accept("having", "min")) {
        labeled("having " + in.previous().key());
      }
      orderBy();
      ignoreNulls |= nullTreatment();
      if (keep("limit")) {
        term();
      }
    }
    close(")");
    if (ignoreNulls || nullTreatment()) {
      operators.postfix("ignore nulls", "");
    }
    return callee;
  }

  private void arguments(String function) {
    if (function.endsWith("trim")) {
      if (in.at("both") || in.at("leading") || in.at("trailing")) {
        in.next();
      }
      in.accept("from");
    }
    if (!keep("distinct") && !in.peek(1).is("(")) {
      in.accept("all");
    }
    if (function.equals("position")) {
      term(false);
      if (!in.accept("in")) {
        in.expect(",");
      }
      out.add(",");
    }
    list(this::argument);
    for (String keyword : List.of("from", "for")) {
      if (in.accept(keyword)) {
        labeled(keyword);
      }
    }
  }

  private void labeled(String keyword) {
    out.add(",");
    out.operator(PREFIX, "label", false, keyword);
    term();
  }

  private void argument() {
    String after = in.peek(1).key();
    if (after.equals(":") || after.equals(":=") || after.equals("=>")) {
      out.operator(PREFIX, "label", false, in.next().value());
      in.next();
    }
    term();
    if (in.accept("as")) {
      operators.postfix("label", in.name());
    }
  }

  /** {@code (values FOR key IN (cases))}, as the arguments values, key and a row of the cases. */
  void pivot() {
    expect("(");
    list(this::pivotEntry);
    in.expect("for");
    out.add(",");
    term(false);
    in.expect("in");
    out.add(",");
    out.add(new Mark.Callee(Mark.Callee.ROW, in.peek().line()));
    expect("(");
    list(this::pivotEntry);
    close(")");
    close(")");
  }

  private void pivotEntry() {
    term();
    if (in.accept("as") || (!in.atEnd() && !in.at(",") && !in.at("for"))) {
      operators.postfix(
          "label", in.peek().kind() == Token.Kind.STRING ? in.next().value() : in.name());
    }
  }

  private boolean nullTreatment() {
    return !in.accept("respect", "nulls") && in.accept("ignore", "nulls");
  }

  void orderBy() {
    if (keep("order", "by")) {
      list(
          () -> {
            term();
            keepAny("asc", "desc");
            if (!keep("nulls", "first")) {
              keep("nulls", "last");
            }
          });
    }
  }

  void expect(String keyword) {
    in.expect(keyword);
    out.add(keyword);
  }
}
