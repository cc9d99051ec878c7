package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.jinja.Statement.Flow;
import dev.accrue.compiler.python.Values;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Turns a template's blocks into what runs them, with Jinja2's scoping. */
final class StatementParser {
  /** The variable that holds a block's text while its filters run. No template can spell it. */
  private static final String CAPTURED = "<text>";

  private final String file;
  private final List<Macro> macros = new ArrayList<>();
  private final Map<String, Statement> snapshots = new LinkedHashMap<>();
  private boolean inMacro;
  private boolean inLoop;

  StatementParser(String file) {
    this.file = file;
  }

  /** The macros that aren't inside another. */
  List<Macro> macros() {
    return macros;
  }

  Map<String, Statement> snapshots() {
    return snapshots;
  }

  Statement sequence(List<Block> blocks) {
    List<Statement> statements = blocks.stream().map(this::located).toList();
    return (scope, out) -> {
      for (Statement statement : statements) {
        Flow flow = statement.run(scope, out);
        if (flow != Flow.NEXT) {
          return flow;
        }
      }
      return Flow.NEXT;
    };
  }

  private Statement located(Block block) {
    Piece piece = block.piece();
    if (piece.kind() == Piece.Kind.TEXT) {
      return simple((scope, out) -> out.text(piece.text(), piece.line()));
    }
    Tokens tokens = new Tokens(piece, file);
    Statement statement = statement(block, tokens, new ExpressionParser(tokens));
    tokens.skip(Block.opens(piece) ? ":" : " ");
    tokens.expectEnd();
    Location location = Location.of(file, piece.line());
    return (scope, out) -> Rendering.at(location, () -> statement.run(scope, out));
  }

  private Statement statement(Block block, Tokens tokens, ExpressionParser parser) {
    String tag = block.piece().text();
    int line = block.piece().line();
    return switch (tag) {
      case "" -> print(parser.tuple(true), line);
      case "do" -> {
        Expression effect = parser.tuple(true);
        yield simple((scope, out) -> effect.evaluate(scope));
      }
      case "if" -> conditional(parser.tuple(false), block.body());
      case "for" -> loop(block, tokens, parser);
      case "set" -> assignment(block, tokens, parser);
      case "with" -> with(block, tokens, parser);
      case "filter" ->
          print(captured(block, parser.filtered(parser.filter(s -> s.get(CAPTURED)))), line);
      case "macro", "test" -> definition(block, tokens);
      case "call" -> call(block, tokens, parser);
      case "break", "continue" -> {
        if (!inLoop) {
          throw misplaced(block);
        }
        Flow flow = tag.equals("break") ? Flow.BREAK : Flow.CONTINUE;
        yield (scope, out) -> flow;
      }
      case "snapshot", "docs", "materialization" -> {
        String name = tokens.name();
        while (!tokens.atEnd()) {
          tokens.next();
        }
        if (tag.equals("snapshot")) {
          snapshots.put(name, sequence(block.body()));
        }
        yield sequence(List.of());
      }
      case "else", "elif" -> throw misplaced(block);
      default -> {
        List<String> known = new ArrayList<>(List.of("else", "elif", "do", "raw"));
        Block.WITH_BODY.forEach(name -> known.addAll(List.of(name, "end" + name)));
        throw new AccrueException(
                ErrorCode.JINJA_SYNTAX, Location.of(file, line), "unknown Jinja tag '" + tag + "'")
            .withHelp(Suggestions.didYouMean(tag, known));
      }
    };
  }

  private AccrueException misplaced(Block block) {
    return new AccrueException(
        ErrorCode.JINJA_SYNTAX,
        Location.of(file, block.piece().line()),
        "{% " + block.piece().text() + " %} can't stand here");
  }

  private static Statement simple(BiConsumer<Scope, Output> action) {
    return (scope, out) -> {
      action.accept(scope, out);
      return Flow.NEXT;
    };
  }

  private static Statement print(Expression value, int line) {
    return simple((scope, out) -> out.value(value.evaluate(scope), line));
  }

  /** The position of the first {@code else} or {@code elif}, or the end. */
  private static int branch(List<Block> body) {
    return IntStream.range(0, body.size())
        .filter(i -> body.get(i).piece().kind() == Piece.Kind.TAG)
        .filter(i -> List.of("else", "elif").contains(body.get(i).piece().text()))
        .findFirst()
        .orElse(body.size());
  }

  /** What follows an {@code else}, or the chain that an {@code elif} starts. */
  private Statement otherwise(List<Block> body) {
    int at = branch(body);
    if (at == body.size()) {
      return sequence(List.of());
    }
    Piece piece = body.get(at).piece();
    List<Block> rest = body.subList(at + 1, body.size());
    if (piece.text().equals("elif")) {
      return located(new Block(new Piece(piece.kind(), "if", piece.tokens(), piece.line()), rest));
    }
    Tokens tokens = new Tokens(piece, file);
    tokens.skip(":");
    tokens.expectEnd();
    return sequence(rest);
  }

  private Statement conditional(Expression condition, List<Block> body) {
    Statement then = sequence(body.subList(0, branch(body)));
    Statement otherwise = otherwise(body);
    return (scope, out) -> (condition.holds(scope) ? then : otherwise).run(scope, out);
  }

  private Statement loop(Block block, Tokens tokens, ExpressionParser parser) {
    BiConsumer<Scope, Object> target = target(tokens);
    tokens.expect("in");
    Expression items = parser.tuple(false);
    Expression filter = tokens.skip("if") ? parser.expression() : null;
    boolean recursive = tokens.skip("recursive");
    List<Block> body = block.body();
    Loop loop =
        new Loop(
            target,
            filter,
            nested(body.subList(0, branch(body)), inMacro, true),
            otherwise(body),
            recursive);
    return (scope, out) -> loop.run(items.evaluate(scope), scope, out, 1);
  }

  private Statement nested(List<Block> body, boolean isInMacro, boolean isInLoop) {
    boolean wasInMacro = inMacro;
    boolean wasInLoop = inLoop;
    inMacro = isInMacro;
    inLoop = isInLoop;
    Statement statement = sequence(body);
    inMacro = wasInMacro;
    inLoop = wasInLoop;
    return statement;
  }

  /** What stands left of {@code =} or {@code in}. */
  private static BiConsumer<Scope, Object> target(Tokens tokens) {
    List<BiConsumer<Scope, Object>> targets = new ArrayList<>(List.of(singleTarget(tokens)));
    if (!tokens.at(",")) {
      return targets.get(0);
    }
    while (tokens.skip(",") && !tokens.at("in", "=", ")")) {
      targets.add(singleTarget(tokens));
    }
    return (scope, value) -> {
      Iterator<Object> items = Values.unpack(value, targets.size()).iterator();
      targets.forEach(target -> target.accept(scope, items.next()));
    };
  }

  private static BiConsumer<Scope, Object> singleTarget(Tokens tokens) {
    if (tokens.skip("(")) {
      BiConsumer<Scope, Object> inner = target(tokens);
      tokens.expect(")");
      return inner;
    }
    String name = tokens.name();
    if (!tokens.skip(".")) {
      return (scope, value) -> scope.set(name, value);
    }
    String attribute = tokens.name();
    return (scope, value) -> {
      if (!(scope.get(name) instanceof Builtins.Namespace namespace)) {
        throw Values.wrongType(scope.get(name), "a namespace() to assign to");
      }
      namespace.values().put(attribute, value);
    };
  }

  private Statement assignment(Block block, Tokens tokens, ExpressionParser parser) {
    BiConsumer<Scope, Object> target = target(tokens);
    Expression value =
        tokens.skip("=")
            ? parser.tuple(true)
            : captured(block, parser.filtered(scope -> scope.get(CAPTURED)));
    return simple((scope, out) -> target.accept(scope, value.evaluate(scope)));
  }

  private Expression captured(Block block, Expression filters) {
    Statement body = nested(block.body(), inMacro, false);
    return scope -> {
      Scope inner = scope.child();
      inner.set(CAPTURED, body.capture(inner));
      return filters.evaluate(inner);
    };
  }

  private Statement with(Block block, Tokens tokens, ExpressionParser parser) {
    Map<BiConsumer<Scope, Object>, Expression> assignments = new LinkedHashMap<>();
    while (!tokens.atEnd()) {
      BiConsumer<Scope, Object> target = target(tokens);
      tokens.expect("=");
      assignments.put(target, parser.expression());
      tokens.skip(",");
    }
    Statement body = sequence(block.body());
    return (scope, out) -> {
      Scope inner = scope.child();
      assignments.forEach((target, value) -> target.accept(inner, value.evaluate(scope)));
      return body.run(inner, out);
    };
  }

  private Statement definition(Block block, Tokens tokens) {
    String name = (block.piece().text().equals("test") ? "test_" : "") + tokens.name();
    Macro macro = macro(name, block, tokens);
    if (!inMacro) {
      macros.add(macro);
    }
    return simple((scope, out) -> scope.set(name, macro.closure(scope)));
  }

  private Statement call(Block block, Tokens tokens, ExpressionParser parser) {
    Macro caller = macro("caller", block, tokens);
    if (!(parser.expression() instanceof ExpressionParser.Call call)) {
      throw tokens.unexpected("a macro's call");
    }
    return print(
        scope -> call.evaluate(scope, Map.of("caller", caller.closure(scope))),
        block.piece().line());
  }

  private Macro macro(String name, Block block, Tokens tokens) {
    Map<String, Optional<Expression>> parameters = new LinkedHashMap<>();
    ExpressionParser parser = new ExpressionParser(tokens);
    if (tokens.skip("(")) {
      tokens.commaSeparated(
          ")",
          () ->
              parameters.put(
                  tokens.name(),
                  tokens.skip("=") ? Optional.of(parser.expression()) : Optional.empty()));
    }
    return new Macro(
        name,
        parameters,
        nested(block.body(), true, false),
        mentions(block.body(), "varargs"),
        mentions(block.body(), "kwargs"),
        Location.of(file, block.piece().line()));
  }

  private static boolean mentions(List<Block> body, String name) {
    for (Block block : body) {
      if (block.piece().tokens().stream().anyMatch(token -> token.text().equals(name))
          || mentions(block.body(), name)) {
        return true;
      }
    }
    return false;
  }
}
