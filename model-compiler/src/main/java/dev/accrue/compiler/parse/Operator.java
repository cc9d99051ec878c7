package dev.accrue.compiler.parse;

import dev.accrue.compiler.type.Dialect;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An operator that follows an operand.
 *
 * @param length how many tokens spell it
 */
record Operator(String spelling, boolean negated, int length) {
  /** How tightly operators bind, the loosest first. */
  enum Level {
    NONE,
    OR,
    AND,
    NOT,
    IS,
    COMPARISON,
    PATTERN,
    OTHER,
    BIT_XOR,
    BIT_AND,
    SHIFT,
    SUM,
    PRODUCT,
    POWER,
    ZONE,
    SIGN
  }

  private static final Set<String> PUNCTUATION = Words.of("( ) [ ] { } , ; . : := => |>");
  private static final Set<String> NEGATABLE = Words.of("in between like ilike");
  private static final List<String> TESTS = List.of("is null", "is true", "is false");

  /** The operator that is next, without taking it. */
  static @Nullable Operator peek(Cursor in) {
    String key = in.peek().key();
    if (in.peek().kind() == Token.Kind.SYMBOL) {
      return PUNCTUATION.contains(key) ? null : symbol(key);
    }
    return switch (key) {
      case "and", "or" -> new Operator(key, false, 1);
      case "escape" -> in.peek(1).is(",") ? null : new Operator(key, false, 1);
      case "isnull", "notnull" -> new Operator("is null", key.equals("notnull"), 1);
      case "at" -> in.at("at", "time", "zone") ? new Operator("at time zone", false, 3) : null;
      case "is" -> afterIs(in);
      case "not" -> in.peek(1).is("null") ? new Operator("is null", true, 2) : negatable(in, 1);
      default -> negatable(in, 0);
    };
  }

  private static Operator symbol(String symbol) {
    String spelling =
        switch (symbol) {
          case "==" -> "=";
          case "!=" -> "<>";
          case "~~", "!~~" -> "like";
          case "~~*", "!~~*" -> "ilike";
          default -> symbol;
        };
    return new Operator(spelling, symbol.startsWith("!~~"), 1);
  }

  private static @Nullable Operator negatable(Cursor in, int ahead) {
    String word = in.peek(ahead).key();
    if (word.equals("similar") && in.peek(ahead + 1).is("to")) {
      return new Operator("similar to", ahead > 0, ahead + 2);
    }
    return NEGATABLE.contains(word) ? new Operator(word, ahead > 0, ahead + 1) : null;
  }

  private static Operator afterIs(Cursor in) {
    boolean negated = in.peek(1).is("not");
    int ahead = negated ? 2 : 1;
    Token word = in.peek(ahead);
    if (word.is("distinct") && in.peek(ahead + 1).is("from")) {
      return new Operator("is distinct from", negated, ahead + 2);
    }
    String spelling = "is " + (word.is("unknown") ? "null" : word.key());
    if (!TESTS.contains(spelling)) {
      throw in.expected("NULL, TRUE, FALSE or DISTINCT FROM", word);
    }
    return new Operator(spelling, negated, ahead + 1);
  }

  /** Whether it is IS NULL or its kin, which have no operand on their right. */
  boolean isTest() {
    return TESTS.contains(spelling);
  }

  Level level(Dialect dialect) {
    boolean bigQuery = dialect == Dialect.BIGQUERY;
    return switch (spelling) {
      case "or" -> Level.OR;
      case "and" -> Level.AND;
      case "is null", "is true", "is false", "is distinct from" ->
          bigQuery ? Level.COMPARISON : Level.IS;
      case "=", "<>", "<", "<=", ">", ">=" -> Level.COMPARISON;
      case "in", "between", "like", "ilike", "similar to", "escape" ->
          bigQuery ? Level.COMPARISON : Level.PATTERN;
      case "+", "-" -> Level.SUM;
      case "*", "/", "//", "%" -> Level.PRODUCT;
      case "^", "**" -> bigQuery ? Level.BIT_XOR : Level.POWER;
      case "||" -> bigQuery ? Level.PRODUCT : Level.OTHER;
      case "&" -> bigQuery ? Level.BIT_AND : Level.OTHER;
      case "<<", ">>" -> bigQuery ? Level.SHIFT : Level.OTHER;
      case "at time zone" -> bigQuery ? Level.NOT : Level.ZONE;
      default -> Level.OTHER;
    };
  }

  /** The level of an operator that stands before its operand; null if the token isn't one. */
  static @Nullable Level prefixLevel(Token token, Dialect dialect) {
    return switch (token.key()) {
      case "not" -> Level.NOT;
      case "-", "+" -> Level.SIGN;
      case "~" -> dialect == Dialect.BIGQUERY ? Level.SIGN : Level.OTHER;
      default -> null;
    };
  }
}
