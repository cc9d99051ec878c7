package dev.accrue.compiler.parse;

import dev.accrue.compiler.parse.Mark.Fixity;
import dev.accrue.compiler.parse.Mark.Operator;
import dev.accrue.compiler.parse.Term.Modifiers;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Groups a flat chain of operands and operators as one dialect does. */
final class Precedence {
  /** A member of the chain. */
  sealed interface Link {}

  record Value(Term term) implements Link {}

  /** An operator, with what stood in the brackets after it. */
  record Applied(Operator operator, List<Term> arguments, Modifiers modifiers) implements Link {}

  private enum Level {
    LABEL,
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
    SIGN,
    SUFFIX
  }

  private static final Set<String> SUBSCRIPTS = Words.of("offset safe_offset ordinal safe_ordinal");

  private final List<Link> chain;
  private final Dialect dialect;
  private final Cursor source;
  private int position;
  private int depth;

  private Precedence(List<Link> chain, Dialect dialect, Cursor source) {
    this.chain = chain;
    this.dialect = dialect;
    this.source = source;
  }

  static Term group(List<Link> chain, Dialect dialect, Cursor source) {
    return new Precedence(chain, dialect, source).above(null);
  }

  /** The longest term whose operators bind more tightly than {@code floor}. */
  private Term above(@Nullable Level floor) {
    Link first = chain.get(position++);
    Term left =
        first instanceof Applied prefix ? prefix(prefix.operator()) : ((Value) first).term();
    while (position < chain.size()) {
      Applied next = (Applied) chain.get(position);
      Operator operator = next.operator();
      Level level = level(operator);
      if (floor != null && level.compareTo(floor) <= 0) {
        break;
      }
      position++;
      left = operator.fixity() == Fixity.INFIX ? infix(left, operator, level) : postfix(left, next);
      if (operator.negated()) {
        left = new Term.Operation("not", List.of(left), left.line());
      }
    }
    return left;
  }

  private Term prefix(Operator operator) {
    int line = operator.line();
    if (++depth > Cursor.MAX_NESTING) {
      throw source.error(line, "more than " + Cursor.MAX_NESTING + " signs and NOTs in a row");
    }
    Term operand = above(level(operator));
    depth--;
    // The smallest integer has no positive twin, so the sign belongs to the number.
    if (operator.spelling().equals("-")
        && operand instanceof Term.Numeral number
        && !number.digits().matches("(?i)-.*|0x.*")) {
      return new Term.Numeral("-" + number.digits(), line);
    }
    return unary(operand, operator, line);
  }

  private Term infix(Term left, Operator operator, Level level) {
    String spelling = operator.spelling();
    if (spelling.equals("escape")) {
      throw source.error(operator.line(), "ESCAPE must follow the pattern of a LIKE");
    }
    List<Term> operands = new ArrayList<>(List.of(left, above(level)));
    if (level == Level.OR || level == Level.AND) {
      while (accept(spelling)) {
        operands.add(above(level));
      }
    } else if (spelling.equals("between")) {
      if (!accept("and")) {
        throw source.error(operator.line(), "syntax error: this BETWEEN has no AND");
      }
      operands.add(above(level));
    } else if ((spelling.endsWith("like") || spelling.equals("similar to")) && accept("escape")) {
      operands.add(above(level));
    }
    return new Term.Operation(spelling, operands, left.line());
  }

  private boolean accept(String spelling) {
    boolean found =
        position < chain.size()
            && ((Applied) chain.get(position)).operator().spelling().equals(spelling);
    position += found ? 1 : 0;
    return found;
  }

  private Term postfix(Term left, Applied applied) {
    Operator operator = applied.operator();
    List<Term> arguments = applied.arguments();
    int line = left.line();
    return switch (operator.spelling()) {
      case "." ->
          new Term.Operation(".", List.of(left, Term.Constant.of(operator.detail(), line)), line);
      case ".*" -> new Term.Star(left, List.of(), List.of(), List.of(), line);
      case "[]" -> subscript(left, arguments.get(0));
      case "except", "exclude", "replace", "rename" -> starOption(left, applied);
      case "filter", "within group", "over", "ignore nulls" -> modified(left, applied);
      default -> unary(left, operator, line);
    };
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

  private static Term unary(Term operand, Operator operator, int line) {
    return switch (operator.spelling()) {
      case "::" -> new Term.Cast(operand, operator.detail(), false, line);
      case "label" -> new Term.Labeled(operator.detail(), operand, line);
      default -> new Term.Operation(operator.spelling(), List.of(operand), line);
    };
  }

  private Term starOption(Term left, Applied applied) {
    String option = applied.operator().spelling();
    Term.Star star = (Term.Star) left;
    List<Term> except = new ArrayList<>(star.except());
    if (option.startsWith("exc")) {
      except.addAll(applied.arguments());
    }
    return new Term.Star(
        star.of(),
        except,
        option.equals("replace") ? applied.arguments() : star.replace(),
        option.equals("rename") ? applied.arguments() : star.rename(),
        star.line());
  }

  private Term modified(Term left, Applied applied) {
    String spelling = applied.operator().spelling();
    if (!(left instanceof Term.Call call)
        || call.modifiers().window() != null
        || (spelling.equals("filter") && call.modifiers().filter() != null)
        || (spelling.equals("within group") && !call.modifiers().order().isEmpty())) {
      throw source.error(applied.operator().line(), "syntax error at '" + spelling + "'");
    }
    Modifiers old = call.modifiers();
    Modifiers changed =
        new Modifiers(
            old.distinct(),
            old.ignoreNulls() || spelling.equals("ignore nulls"),
            spelling.equals("within group") ? applied.modifiers().order() : old.order(),
            old.limit(),
            spelling.equals("filter") ? applied.arguments().get(0) : old.filter(),
            applied.modifiers().window());
    return new Term.Call(call.name(), call.arguments(), changed, call.line());
  }

  private Level level(Operator operator) {
    String spelling = operator.spelling();
    boolean bigQuery = dialect == Dialect.BIGQUERY;
    if (spelling.equals("label")) {
      return Level.LABEL;
    }
    if (spelling.startsWith("is ")) {
      return bigQuery ? Level.COMPARISON : Level.IS;
    }
    return switch (operator.fixity()) {
      case POSTFIX -> Level.SUFFIX;
      case PREFIX ->
          switch (spelling) {
            case "not" -> Level.NOT;
            case "::" -> Level.SUFFIX;
            case "~" -> bigQuery ? Level.SIGN : Level.OTHER;
            default -> Level.SIGN;
          };
      case INFIX ->
          switch (spelling) {
            case "or" -> Level.OR;
            case "and" -> Level.AND;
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
    };
  }
}
