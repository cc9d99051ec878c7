package dev.accrue.compiler.flatten;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.flatten.Groups.Intake;
import dev.accrue.compiler.flatten.Groups.Measure;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator.Kind;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Turns an aggregate of groups into an aggregate of the events that reach them by one way. Each
 * rule holds whatever the events are, NULLs included; where none applies the answer is empty.
 *
 * @param firstSet no other branch numbers a set between this and the end of this one's ways
 */
record Regrouping(Groups inner, int way, int firstSet) {
  static final Literal ONE = new Literal(1L, SqlType.INT16);
  private static final Literal ZERO = new Literal(0L, SqlType.INT16);

  /** An expression over the inner keys, as one over an event. */
  Expr perEvent(Expr expr) {
    return Rewrites.substitute(expr, inner.ways().get(way).keys());
  }

  Optional<Intake> intake(Kind kind, List<Expr> arguments) {
    if (arguments.stream().allMatch(inner::readsOnlyKeys)) {
      return Optional.of(
          new Intake(
              ignoresRepeats(kind) ? null : oncePerGroup(0, List.of()),
              arguments.stream().map(this::perEvent).toList()));
    }
    Expr first = arguments.get(0);
    return switch (kind) {
      case SUM -> sum(first);
      case COUNT ->
          witness(first)
              .map(seen -> new Intake(oncePerGroup(0, List.of(Exprs.isNull(seen))), List.of(seen)));
      case MIN, MAX -> extreme(kind, first).map(value -> new Intake(null, List.of(value)));
      case MIN_BY, MAX_BY -> extremeBy(kind, first, arguments.get(1));
      case SQUARED_DEVIATIONS, APPROX_DISTINCT, PICK -> Optional.empty();
    };
  }

  /** Whether taking a value twice changes nothing. */
  static boolean ignoresRepeats(Kind kind) {
    return kind != Kind.COUNT && kind != Kind.SUM && kind != Kind.SQUARED_DEVIATIONS;
  }

  private Feed.Once oncePerGroup(int set, List<Expr> more) {
    return new Feed.Once(
        firstSet + set,
        Stream.concat(inner.ways().get(way).keys().stream(), more.stream()).toList());
  }

  /** The terms of a sum must come from the same events: all, or the first of the same values. */
  private Optional<Intake> sum(Expr expr) {
    List<Optional<Feed.Once>> onces =
        expr.descendants()
            .flatMap(part -> inner.measure(part).stream())
            .map(measure -> Optional.ofNullable(measure.intakes().get(way).once()))
            .distinct()
            .toList();
    if (onces.size() != 1) {
      return Optional.empty();
    }
    Feed.Once once = onces.get(0).map(own -> oncePerGroup(own.set(), own.values())).orElse(null);
    return share(expr).map(share -> new Intake(once, List.of(share)));
  }

  /** An event's share in a group's value: the value is the SUM of the shares. */
  private Optional<Expr> share(Expr expr) {
    Optional<Measure> measure = inner.measure(expr);
    if (measure.isPresent()) {
      Intake intake = measure.get().intakes().get(way);
      return switch (measure.get().accumulator().kind()) {
        case COUNT ->
            Optional.of(
                Exprs.cast(
                    intake.arguments().isEmpty()
                        ? ONE
                        : Exprs.when(Exprs.isNull(intake.last()), ZERO, ONE),
                    expr.type()));
        case SUM -> Optional.of(Exprs.cast(intake.last(), expr.type()));
        default -> Optional.empty();
      };
    }
    if (!(expr instanceof Call call)) {
      return Optional.of(expr).filter(value -> isNull(value) || isZero(value));
    }
    List<Expr> operands = call.arguments();
    Expr first = operands.isEmpty() ? call : operands.get(0);
    return switch (call.function()) {
      case "case" -> branches(call, this::share, call.type());
      case "cast" ->
          share(first)
              .filter(
                  share ->
                      call.type().equals(SqlType.FLOAT64)
                          || Casts.holds(call.type(), Casts.narrowest(share).type()))
              .map(share -> Exprs.cast(Casts.narrowest(share), call.type()));
      case "coalesce" ->
          operands.size() == 2 && isZero(operands.get(1))
              ? share(first).map(share -> Exprs.coalesce(share, operands.get(1)))
              : Optional.empty();
      case "+", "-" ->
          operands.stream().allMatch(this::isNeverNull)
              ? rebuilt(call, this::share)
              : Optional.empty();
      // Products of decimals are rounded, so only integers distribute.
      case "*" ->
          call.type().isInteger() && operands.stream().filter(inner::readsOnlyKeys).count() == 1
              ? rebuilt(call, e -> inner.readsOnlyKeys(e) ? Optional.of(perEvent(e)) : share(e))
              : Optional.empty();
      default -> Optional.empty();
    };
  }

  /** TRUE for an event that makes its group's value other than NULL, else NULL. */
  private Optional<Expr> witness(Expr expr) {
    if (inner.readsOnlyKeys(expr) || isNeverNull(expr)) {
      return Optional.of(isNeverNull(expr) ? Literal.TRUE : present(perEvent(expr)));
    }
    if (expr instanceof Call call && call.function().equals("case")) {
      return branches(call, this::witness, SqlType.BOOLEAN);
    }
    return inner
        .measure(expr)
        .filter(
            measure -> Set.of(Kind.SUM, Kind.MIN, Kind.MAX).contains(measure.accumulator().kind()))
        .map(measure -> present(measure.intakes().get(way).last()))
        .or(() -> Casts.operand(expr).flatMap(this::witness));
  }

  /** An event's candidate for a group's MIN or MAX. */
  private Optional<Expr> extreme(Kind kind, Expr expr) {
    if (inner.readsOnlyKeys(expr)) {
      return Optional.of(perEvent(expr));
    }
    // BigQuery's MIN of floats is the negated MAX of their negations, so a MIN of MINs has two.
    if (expr instanceof Call outer
        && outer.function().equals("negate")
        && outer.arguments().get(0) instanceof Call negated
        && negated.function().equals("negate")) {
      return extreme(kind, negated.arguments().get(0));
    }
    if (expr instanceof Call call && call.function().equals("case")) {
      return branches(call, result -> extreme(kind, result), call.type());
    }
    return taken(kind, expr).map(intake -> Exprs.cast(intake.last(), expr.type()));
  }

  /** The latest of each group's latest is the latest of all, if both go by the same time. */
  private Optional<Intake> extremeBy(Kind kind, Expr value, Expr order) {
    return extreme(kind == Kind.MIN_BY ? Kind.MIN : Kind.MAX, order)
        .flatMap(by -> taken(kind, value).filter(intake -> intake.last().equals(by)));
  }

  private Optional<Intake> taken(Kind kind, Expr expr) {
    return inner
        .measure(expr)
        .filter(measure -> measure.accumulator().kind() == kind)
        .map(measure -> new Intake(null, measure.intakes().get(way).arguments()));
  }

  /** A CASE that the keys decide takes the same branch for all events of a group. */
  private Optional<Expr> branches(Call call, Function<Expr, Optional<Expr>> result, SqlType type) {
    List<Expr> operands = new ArrayList<>();
    for (Expr operand : call.arguments()) {
      boolean isCondition =
          operands.size() % 2 == 0 && operands.size() < call.arguments().size() - 1;
      Optional<Expr> rewritten =
          isCondition
              ? Optional.of(operand).filter(inner::readsOnlyKeys).map(this::perEvent)
              : result.apply(operand);
      if (rewritten.isEmpty()) {
        return rewritten;
      }
      operands.add(rewritten.get());
    }
    return Optional.of(new Call("case", operands, type));
  }

  private static Optional<Expr> rebuilt(Call call, Function<Expr, Optional<Expr>> operand) {
    List<Expr> operands =
        call.arguments().stream().flatMap(operand.andThen(Optional::stream)).toList();
    return operands.size() == call.arguments().size()
        ? Optional.of(new Call(call.function(), operands, call.type()))
        : Optional.empty();
  }

  private boolean isNeverNull(Expr expr) {
    if (expr instanceof Call call && call.function().equals("coalesce")) {
      return call.arguments().stream().anyMatch(this::isNeverNull);
    }
    return (expr instanceof Literal && !isNull(expr))
        || Casts.operand(expr).filter(this::isNeverNull).isPresent()
        || inner.measure(expr).filter(m -> m.accumulator().kind() == Kind.COUNT).isPresent();
  }

  private static Expr present(Expr value) {
    return Exprs.when(Exprs.not(Exprs.isNull(value)), Literal.TRUE);
  }

  private static boolean isNull(Expr expr) {
    return expr instanceof Literal literal && literal.value() == null;
  }

  private static boolean isZero(Expr expr) {
    return expr instanceof Literal literal
        && literal.value() instanceof Number number
        && number.doubleValue() == 0;
  }
}
