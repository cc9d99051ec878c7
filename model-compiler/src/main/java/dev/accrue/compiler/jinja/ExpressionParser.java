package dev.accrue.compiler.jinja;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Operators;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.python.Values;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** Parses Jinja2's expressions, with its precedence, into what evaluates them. */
final class ExpressionParser {
  private static final Expression NONE = scope -> None.NONE;
  private static final List<List<String>> BINARY =
      List.of(List.of("+", "-"), List.of("~"), List.of("*", "/", "//", "%"), List.of("**"));

  private final Tokens tokens;

  ExpressionParser(Tokens tokens) {
    this.tokens = tokens;
  }

  /** An expression, or several with commas between them. */
  Expression tuple(boolean withCondition) {
    Expression first = withCondition ? expression() : or();
    if (!tokens.at(",")) {
      return first;
    }
    List<Expression> items = new ArrayList<>(List.of(first));
    while (tokens.skip(",") && !tokens.atEnd() && !tokens.at(")")) {
      items.add(withCondition ? expression() : or());
    }
    return scope -> new Tuple(evaluateAll(items, scope));
  }

  Expression expression() {
    Expression result = or();
    while (tokens.skip("if")) {
      Expression then = result;
      Expression condition = or();
      Expression otherwise =
          tokens.skip("else")
              ? expression()
              : scope -> Undefined.because("an inline if was false and has no else");
      result = scope -> (condition.holds(scope) ? then : otherwise).evaluate(scope);
    }
    return result;
  }

  private Expression or() {
    return logical("or", () -> logical("and", this::not));
  }

  private Expression logical(String operator, Supplier<Expression> operand) {
    Expression result = operand.get();
    boolean decisive = operator.equals("or");
    while (tokens.skip(operator)) {
      Expression left = result;
      Expression right = operand.get();
      result =
          scope -> {
            Object value = left.evaluate(scope);
            return Values.isTrue(value) == decisive ? value : right.evaluate(scope);
          };
    }
    return result;
  }

  private Expression not() {
    if (tokens.skip("not")) {
      Expression operand = not();
      return scope -> !operand.holds(scope);
    }
    return comparison();
  }

  private Expression comparison() {
    Expression first = binary(0);
    List<String> operators = new ArrayList<>();
    List<Expression> operands = new ArrayList<>();
    while (tokens.at("==", "!=", "<", "<=", ">", ">=", "in")
        || (tokens.at("not") && tokens.peek(1).equals("in"))) {
      operators.add(tokens.skip("not") ? "not " + tokens.next() : tokens.next());
      operands.add(binary(0));
    }
    if (operators.isEmpty()) {
      return first;
    }
    return scope -> {
      Object left = first.evaluate(scope);
      for (int i = 0; i < operators.size(); i++) {
        Object right = operands.get(i).evaluate(scope);
        if (!Operators.holds(operators.get(i), left, right)) {
          return false;
        }
        left = right;
      }
      return true;
    };
  }

  private Expression binary(int level) {
    if (level == BINARY.size()) {
      return filtered(unary());
    }
    Expression result = binary(level + 1);
    while (BINARY.get(level).contains(tokens.peek(0))) {
      String operator = tokens.next();
      Expression left = result;
      Expression right = binary(level + 1);
      result =
          operator.equals("~")
              ? scope ->
                  Operators.apply(
                      "+", Printer.str(left.evaluate(scope)), Printer.str(right.evaluate(scope)))
              : scope -> Operators.apply(operator, left.evaluate(scope), right.evaluate(scope));
    }
    return result;
  }

  private Expression unary() {
    if (tokens.at("-", "+")) {
      boolean negates = tokens.next().equals("-");
      Expression operand = unary();
      return scope ->
          negates
              ? Operators.negate(operand.evaluate(scope))
              : Operators.number(operand.evaluate(scope));
    }
    Expression result = primary();
    while (tokens.at(".", "[", "(")) {
      result = tokens.at("(") ? call(result) : access(result);
    }
    return result;
  }

  private Expression primary() {
    Object literal = tokens.literal();
    if (literal != null) {
      tokens.next();
      for (; literal instanceof String && tokens.literal() instanceof String more; tokens.next()) {
        literal = literal + more;
      }
      return constant(literal);
    } else if (tokens.atName()) {
      String name = tokens.next();
      return switch (name) {
        case "true", "True" -> constant(true);
        case "false", "False" -> constant(false);
        case "none", "None" -> NONE;
        default -> scope -> scope.get(name);
      };
    } else if (tokens.skip("(")) {
      Expression inner = tokens.at(")") ? constant(Tuple.of()) : tuple(true);
      tokens.expect(")");
      return inner;
    }
    List<Expression> items = new ArrayList<>();
    if (tokens.skip("[")) {
      tokens.commaSeparated("]", () -> items.add(expression()));
      return scope -> evaluateAll(items, scope);
    } else if (tokens.at("{") && !tokens.peek(1).equals("{")) {
      tokens.next();
      tokens.commaSeparated(
          "}",
          () -> {
            items.add(expression());
            tokens.expect(":");
            items.add(expression());
          });
      return scope -> Values.newDict(Arguments.of(Lists.partition(evaluateAll(items, scope), 2)));
    }
    throw tokens.unexpected("a value");
  }

  private static Expression constant(Object value) {
    return scope -> value;
  }

  private Expression access(Expression owner) {
    if (tokens.skip(".")) {
      if (tokens.literal() instanceof Long index) {
        tokens.next();
        return lookInto(owner, (value, scope) -> Values.item(value, index));
      }
      String name = tokens.name();
      return lookInto(owner, (value, scope) -> Values.attribute(value, name));
    }
    tokens.expect("[");
    Expression from = tokens.at(":") ? NONE : tuple(true);
    if (tokens.skip("]")) {
      return lookInto(owner, (value, scope) -> Values.item(value, from.evaluate(scope)));
    }
    tokens.expect(":");
    Expression to = tokens.at(":", "]") ? NONE : expression();
    Expression step = tokens.skip(":") && !tokens.at("]") ? expression() : NONE;
    tokens.expect("]");
    return lookInto(
        owner,
        (value, scope) ->
            Values.slice(value, from.evaluate(scope), to.evaluate(scope), step.evaluate(scope)));
  }

  private static Expression lookInto(Expression owner, BiFunction<Object, Scope, Object> look) {
    return scope -> {
      Object value = owner.evaluate(scope);
      return scope.rendering().tolerates(value) ? value : look.apply(value, scope);
    };
  }

  /** A call, to which a {@code call} tag can add its body. */
  record Call(Expression callee, Function<Scope, Arguments> arguments, Location location)
      implements Expression {
    @Override
    public Object evaluate(Scope scope) {
      return evaluate(scope, Map.of());
    }

    Object evaluate(Scope scope, Map<String, Object> more) {
      Object function = callee.evaluate(scope);
      Arguments given = arguments.apply(scope);
      if (!more.isEmpty()) {
        given = new Arguments(given.positional(), new LinkedHashMap<>(given.named()));
        given.named().putAll(more);
      }
      return scope.rendering().call(function, given, location);
    }
  }

  private Expression call(Expression callee) {
    Location location = tokens.location();
    return new Call(callee, arguments(), location);
  }

  /** Arguments in parentheses, or none. */
  private Function<Scope, Arguments> arguments() {
    List<String> labels = new ArrayList<>();
    List<Expression> values = new ArrayList<>();
    if (tokens.skip("(")) {
      tokens.commaSeparated(
          ")",
          () -> {
            boolean isNamed = tokens.atName() && tokens.peek(1).equals("=");
            labels.add(isNamed || tokens.at("*", "**") ? tokens.next() : "");
            tokens.skip(isNamed ? "=" : " ");
            values.add(expression());
          });
    }
    return scope -> {
      List<Object> positional = new ArrayList<>();
      Map<String, Object> named = new LinkedHashMap<>();
      BiConsumer<Object, Object> name =
          (key, value) -> {
            if (named.put(Values.requireText(key), value) != null) {
              throw new AccrueException(
                  ErrorCode.JINJA_SYNTAX, "the argument '" + key + "' is given twice");
            }
          };
      for (int i = 0; i < labels.size(); i++) {
        Object value = values.get(i).evaluate(scope);
        switch (labels.get(i)) {
          case "" -> positional.add(value);
          case "*" -> positional.addAll(Values.items(value));
          case "**" -> Values.requireDict(value).forEach(name);
          default -> name.accept(labels.get(i), value);
        }
      }
      return new Arguments(positional, named);
    };
  }

  /** The operand with the filters, tests and calls that follow it. */
  Expression filtered(Expression operand) {
    Expression result = operand;
    while (tokens.at("|", "is", "(")) {
      result = tokens.at("(") ? call(result) : tokens.skip("|") ? filter(result) : test(result);
    }
    return result;
  }

  Expression filter(Expression operand) {
    String name = tokens.name();
    Function<Scope, Arguments> arguments = arguments();
    return scope ->
        Filters.apply(name, operand.evaluate(scope), arguments.apply(scope), scope.rendering());
  }

  private Expression test(Expression operand) {
    tokens.expect("is");
    boolean negated = tokens.skip("not");
    String name = tokens.name();
    boolean bareArgument =
        (tokens.atName() || tokens.literal() != null || tokens.at("[", "{"))
            && !tokens.at("else", "or", "and");
    Expression bare = bareArgument ? unary() : null;
    Function<Scope, Arguments> arguments =
        bare == null ? arguments() : scope -> Arguments.of(bare.evaluate(scope));
    return scope -> Tests.holds(name, operand.evaluate(scope), arguments.apply(scope)) != negated;
  }

  private static List<Object> evaluateAll(List<Expression> expressions, Scope scope) {
    List<Object> values = new ArrayList<>(expressions.size());
    expressions.forEach(expression -> values.add(expression.evaluate(scope)));
    return values;
  }
}
