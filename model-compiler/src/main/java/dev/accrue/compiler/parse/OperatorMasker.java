package dev.accrue.compiler.parse;

import static dev.accrue.compiler.parse.Mark.Fixity.INFIX;
import static dev.accrue.compiler.parse.Mark.Fixity.POSTFIX;

import java.util.Set;

/**
 * Writes the skeleton of what follows an operand. A subscript, FILTER or OVER becomes an operator
 * too, with arguments. Each method that gives a boolean says whether it found anything to take.
 */
final class OperatorMasker {
  private static final Set<String> PUNCTUATION = Words.of("( ) [ ] { } , ; . : := => |>");
  private static final Set<String> NEGATABLE = Words.of("in between like ilike");
  private static final Set<String> FRAME_UNITS = Words.of("rows range groups");

  private final Cursor in;
  private final Skeleton out;
  private final TermMasker terms;
  private final LiteralReader literals;

  OperatorMasker(Cursor in, Skeleton out, TermMasker terms, LiteralReader literals) {
    this.in = in;
    this.out = out;
    this.terms = terms;
    this.literals = literals;
  }

  boolean postfix() {
    if (in.accept("::")) {
      postfix("::", literals.type());
    } else if (in.accept(".", "*")) {
      postfix(".*", "");
      terms.starOptions();
    } else if (in.accept(".")) {
      postfix(".", in.name());
    } else if (in.accept("[")) {
      postfix("[]", "");
      out.add("(");
      terms.term();
      terms.close("]");
    } else if (in.accept("filter", "(")) {
      in.accept("where");
      postfix("filter", "");
      out.add("(");
      terms.term();
      terms.close(")");
    } else if (in.accept("within", "group", "(")) {
      postfix("within group", "");
      out.add("(");
      out.operand(new Term.All(in.peek().line()));
      terms.orderBy();
      terms.close(")");
    } else if (in.accept("over", "(")) {
      postfix("over", baseWindow());
      out.add("( ) over");
      window();
    } else if (in.accept("over")) {
      postfix("over", in.name());
      out.add("( ) over ( )");
    } else if (in.accept("collate")) {
      // Text is compared by code point anyway.
      if (!Set.of("C", "c", "POSIX", "binary").contains(in.next().value())) {
        throw in.unsupported("a collation other than \"C\"");
      }
    } else {
      return false;
    }
    return true;
  }

  void postfix(String spelling, String detail) {
    out.operator(POSTFIX, spelling, false, detail);
  }

  /** IS NULL and its kin. */
  boolean test() {
    if (in.accept("isnull") || in.accept("notnull") || in.accept("not", "null")) {
      out.operator(POSTFIX, "is null", !in.previous().is("isnull"), "");
      return true;
    }
    boolean negated = in.peek(1).is("not");
    if (!in.at("is") || in.peek(negated ? 2 : 1).is("distinct")) {
      return false;
    }
    in.text(negated ? 2 : 1);
    if (!in.accept("true") && !in.accept("false") && !in.accept("unknown")) {
      in.expect("null");
    }
    String value = in.previous().key();
    out.operator(POSTFIX, "is " + (value.equals("unknown") ? "null" : value), negated, "");
    return true;
  }

  boolean infix() {
    Token token = in.peek();
    boolean negated = in.at("not") || in.at("is", "not");
    String spelling;
    if (token.kind() == Token.Kind.SYMBOL && !PUNCTUATION.contains(token.key())) {
      negated = in.next().key().startsWith("!~~");
      spelling =
          switch (token.key()) {
            case "==" -> "=";
            case "!=" -> "<>";
            case "~~", "!~~" -> "like";
            case "~~*", "!~~*" -> "ilike";
            default -> token.key();
          };
    } else if (NEGATABLE.contains(in.peek(negated ? 1 : 0).key()) && !in.at("is")) {
      in.accept("not");
      spelling = in.next().key();
    } else if (in.accept("similar", "to") || in.accept("not", "similar", "to")) {
      spelling = "similar to";
    } else if (in.accept("is", "distinct", "from") || in.accept("is", "not", "distinct", "from")) {
      spelling = "is distinct from";
    } else if (in.accept("at", "time", "zone")) {
      spelling = "at time zone";
    } else if (in.at("and") || in.at("or") || (in.at("escape") && !in.peek(1).is(","))) {
      spelling = in.next().key();
    } else {
      return false;
    }
    out.operator(INFIX, spelling, negated, "");
    return true;
  }

  /** Takes the name with which a window's definition may begin; empty if it has none. */
  String baseWindow() {
    boolean named =
        in.peek().isName() && !in.peek(1).is("by") && !FRAME_UNITS.contains(in.peek().key());
    return named ? in.name() : "";
  }

  /** The rest of a window's definition. */
  void window() {
    out.add("(");
    if (terms.keep("partition", "by")) {
      terms.list(terms::term);
    }
    terms.orderBy();
    if (terms.keepAny("rows", "range", "groups")) {
      if (terms.keep("between")) {
        frameBound();
        terms.expect("and");
      }
      frameBound();
      if (terms.keep("exclude")
          && !terms.keep("current", "row")
          && !terms.keep("no", "others")
          && !terms.keepAny("group", "ties")) {
        throw in.expected("what to exclude");
      }
    }
    terms.close(")");
  }

  private void frameBound() {
    if (terms.keep("current", "row")) {
      return;
    }
    if (!terms.keep("unbounded")) {
      terms.term();
    }
    if (!terms.keepAny("preceding", "following")) {
      throw in.expected("PRECEDING or FOLLOWING");
    }
  }
}
