package dev.accrue.compiler.parse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Ascii;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads literals, types and date parts, none of which holds an expression. */
final class LiteralReader {
  private static final Set<String> SECOND_WORDS = Words.of("precision varying");
  private static final Set<String> QUANTITY_STARTS = Words.of("( - + case");

  private final Cursor in;
  private final Dialect dialect;

  LiteralReader(Cursor in, Dialect dialect) {
    this.in = in;
    this.dialect = dialect;
  }

  /** Takes a literal if one is next. */
  @Nullable Term next() {
    Token token = in.peek();
    int line = token.line();
    return switch (token.kind()) {
      case STRING -> Term.Constant.of(in.next().value(), line);
      case BYTES ->
          new Term.Constant(
              new Literal(in.next().value().getBytes(ISO_8859_1), SqlType.BYTES), line);
      case NUMBER -> {
        in.next();
        if (in.peek().kind() == Token.Kind.WORD && in.peek().start() == token.end()) {
          throw in.expected("a space after the number " + token.value());
        }
        if (dialect != Dialect.BIGQUERY && Ascii.toLowerCase(token.value()).startsWith("0x")) {
          throw in.error(token, "only BigQuery reads " + token.value() + " as one number");
        }
        yield new Term.Numeral(token.value(), line);
      }
      case WORD -> afterWord(token);
      default -> null;
    };
  }

  private @Nullable Term afterWord(Token word) {
    int line = word.line();
    if (in.accept("null")) {
      return new Term.Constant(new Literal(null, SqlType.NULL), line);
    }
    if (in.accept("true") || in.accept("false")) {
      return new Term.Constant(new Literal(word.is("true"), SqlType.BOOLEAN), line);
    }
    int length = in.peek(1).is("(") ? 1 : typeLength();
    if (in.peek(length).kind() != Token.Kind.STRING || Words.RESERVED.contains(word.key())) {
      return null;
    }
    String type = in.text(length);
    Term text = Term.Constant.of(in.next().value(), line);
    if (!word.is("interval")) {
      return new Term.Cast(text, type, false, line);
    }
    List<Term> parts = new ArrayList<>(List.of(text));
    if ((dialect == Dialect.POSTGRES ? Words.STANDARD_UNITS : Words.UNITS)
        .contains(in.peek().key())) {
      parts.add(unit());
      if (in.accept("to")) {
        parts.add(unit());
      }
    }
    return new Term.Operation("interval", parts, line);
  }

  /** Whether INTERVAL is next with a quantity that isn't a string, and not as a column's name. */
  boolean startsComputedInterval() {
    Token next = in.peek(1);
    return in.at("interval")
        && (next.kind() == Token.Kind.NUMBER
            || next.is("(")
            || (dialect == Dialect.BIGQUERY
                && (next.isName() || QUANTITY_STARTS.contains(next.key()))));
  }

  Term unit() {
    if (!Words.UNITS.contains(in.peek().key())) {
      throw in.expected("a unit such as DAY");
    }
    return Term.Constant.of(in.next().key(), in.previous().line());
  }

  /** The first argument of EXTRACT. */
  Term datePart() {
    int line = in.peek().line();
    String part = in.peek().kind() == Token.Kind.STRING ? in.next().value() : in.name();
    if (in.accept("(")) {
      part += "(" + in.name() + ")";
      in.expect(")");
    }
    return Term.Constant.of(Ascii.toLowerCase(part), line);
  }

  /** The type after {@code ::}, where nothing marks its end. */
  String type() {
    if (!in.peek().isName()) {
      throw in.expected("a type");
    }
    int length = typeLength();
    while (in.peek(length).is("[")) {
      length = in.afterBrackets(length);
    }
    return in.text(length);
  }

  private int typeLength() {
    int length = SECOND_WORDS.contains(in.peek(1).key()) ? 2 : 1;
    if (in.peek(length).is("(")) {
      length = in.afterBrackets(length);
    }
    return in.peek(length + 1).is("time")
            && in.peek(length + 2).is("zone")
            && !in.peek(length).is("at")
        ? length + 3
        : length;
  }

  String typeUpTo(Token closer) {
    int length = 0;
    while (in.peek(length).start() < closer.start()) {
      length++;
    }
    return in.text(length);
  }

  /** BigQuery's {@code array<...>} or {@code struct<...>}. */
  String angledType() {
    int length = 1;
    int depth = 0;
    do {
      Token token = in.peek(length++);
      if (token.kind() == Token.Kind.END) {
        throw in.error(in.peek(), "this '<' is never closed");
      }
      depth += token.is("<") ? 1 : token.is(">") ? -1 : token.is(">>") ? -2 : 0;
      in.limitNesting(depth, token);
    } while (depth > 0);
    return in.text(length);
  }
}
