package dev.accrue.compiler.rewrite;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.SessionZone;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Computes an aggregate over facts from rows that each stand for a group of them. */
final class WeightedAggregates {
  /** A row that comes twice changes none of these. */
  private static final Set<String> IGNORE_COPIES =
      Set.of("min", "max", "min_by", "max_by", "approx_distinct", "bit_and", "bit_or");

  private static final Literal ZERO = Literal.of(0);

  private final Partials partials;
  private final FactJoin join;
  private final PreAggregation.Options options;
  private final List<Expr> groups;

  /**
   * @param groups the keys of the query above, as it computes them
   */
  WeightedAggregates(
      Partials partials, FactJoin join, PreAggregation.Options options, List<Expr> groups) {
    this.partials = partials;
    this.join = join;
    this.options = options;
    this.groups = groups;
  }

  /** Nothing if the aggregate needs the facts one by one. */
  Optional<Expr> of(AggregateCall call, boolean hasGroupingSets) {
    String function = call.function();
    Expr filter = call.filter() == null ? Literal.TRUE : call.filter();
    if (call.distinct() || IGNORE_COPIES.contains(function)) {
      return Optional.of(ofValues(call, filter));
    }
    Expr argument =
        Exprs.when(filter, call.arguments().isEmpty() ? Literal.of(1) : call.arguments().get(0));
    return switch (function) {
      case "count" -> Optional.of(Exprs.coalesce(sum(count(argument, true), SqlType.INT64), ZERO));
      case "sum" -> Optional.of(sum(total(argument, call.type(), true), call.type()));
      case "percentile_cont", "percentile_disc" ->
          hasGroupingSets
              ? Optional.empty()
              : Optional.of(percentile(call, partials.keyed(argument, true)));
      default -> Optional.empty();
    };
  }

  private Expr ofValues(AggregateCall call, Expr filter) {
    boolean merges = !options.signed() && call.function().matches("min|max");
    Expr value = call.arguments().isEmpty() ? filter : Exprs.when(filter, call.arguments().get(0));
    if (merges && partials.isEarly(value, true)) {
      Expr partial =
          partials.aggregate(new AggregateCall(call.function(), List.of(value), call.type()));
      return new AggregateCall(call.function(), List.of(partial), call.type());
    }
    return call.mapChildren(child -> partials.keyed(child, call.filter() == null));
  }

  /** For how many of a group's facts the value is not NULL. */
  private Expr count(Expr value, boolean always) {
    if (value instanceof Literal literal) {
      return literal.value() == null ? ZERO : weight();
    }
    if (partials.isEarly(value, always)) {
      return partials.aggregate(new AggregateCall("count", List.of(value), SqlType.INT64));
    }
    if (is(value, "case")) {
      return cases((Call) value, result -> count(result, false), SqlType.INT64);
    }
    return Exprs.when(Exprs.not(Exprs.isNull(partials.keyed(value, always))), weight());
  }

  /** The sum of a value over a group's facts. */
  private Expr total(Expr value, SqlType type, boolean always) {
    if (value instanceof Literal literal && literal.value() == null) {
      return new Literal(null, type);
    }
    // Floats that are added and taken back don't cancel, so those are counted by value.
    if (partials.isEarly(value, always) && !(options.signed() && type.isFloat())) {
      return partialSum(value, type);
    }
    if (is(value, "case") && partials.readsFacts(value)) {
      return cases((Call) value, result -> total(result, type, false), type);
    }
    List<Expr> operands = value.children();
    if (is(value, "cast")
        && !type.isFloat()
        && Partials.widens(operands.get(0).type(), value.type())) {
      return Exprs.cast(total(operands.get(0), sumType(operands.get(0)), always), type);
    }
    if (is(value, "*") && distributes(value)) {
      for (int side = 0; side < 2; side++) {
        Expr factor = operands.get(1 - side);
        if (!partials.readsFacts(factor) || isDimension(factor)) {
          Expr other = operands.get(side);
          return times(total(other, sumType(other), false), partials.keyed(factor, false), type);
        }
      }
    }
    return times(Exprs.cast(partials.keyed(value, always), type), weight(), type);
  }

  /** Whether the value reads another table too, so that it can't be summed beforehand anyway. */
  private boolean isDimension(Expr value) {
    return !join.facts().outputs().stream()
        .map(Slot::ref)
        .toList()
        .containsAll(Trees.columns(List.of(value)));
  }

  /** BigQuery and Redshift round a product of decimals, so there each row must have its own. */
  private boolean distributes(Expr product) {
    return product.type().kind() != SqlType.Kind.DECIMAL
        || options.dialect() == Dialect.POSTGRES
        || options.dialect() == Dialect.DUCKDB;
  }

  private Expr partialSum(Expr value, SqlType type) {
    Expr sum = partials.aggregate(new AggregateCall("sum", List.of(value), type));
    if (!options.signed()) {
      return sum;
    }
    // What is left when every value has been taken back is 0, where SQL has NULL.
    Expr count = partials.aggregate(new AggregateCall("count", List.of(value), SqlType.INT64));
    return Exprs.when(bind(">", count, ZERO), sum);
  }

  private Expr cases(Call call, UnaryOperator<Expr> result, SqlType type) {
    List<Expr> parts = new ArrayList<>();
    for (Expr part : call.arguments()) {
      boolean isCondition = parts.size() % 2 == 0 && parts.size() < call.arguments().size() - 1;
      parts.add(isCondition ? partials.keyed(part, false) : result.apply(part));
    }
    return new Call("case", parts, type);
  }

  /** Finds the values at the wanted ranks by the running count of the rows up to each value. */
  private Expr percentile(AggregateCall call, Expr value) {
    Expr counted = Exprs.when(Exprs.not(Exprs.isNull(value)), weight());
    AggregateCall rows = new AggregateCall("sum", List.of(counted), SqlType.INT64);
    Expr all = new WindowCall(rows, groups, List.of(), null);
    Expr upTo = new WindowCall(rows, groups, List.of(new SortKey(value, false, false)), null);
    Literal fraction = (Literal) call.arguments().get(1);
    if (call.function().equals("percentile_disc")) {
      return first(value, bind(">=", upTo, bind("*", asTheTargetReadsIt(fraction), all)));
    }
    UnaryOperator<Expr> rank = count -> bind("*", fraction, bind("-", count, Literal.of(1)));
    Expr below = first(value, bind(">", upTo, bind("floor", rank.apply(all))));
    Expr above = first(value, bind(">", upTo, bind("ceil", rank.apply(all))));
    Expr share = bind("-", rank.apply(rows), bind("floor", rank.apply(rows)));
    return Exprs.when(
        Exprs.equal(below, above),
        below,
        bind("+", below, bind("*", share, bind("-", above, below))));
  }

  /** 0.07 of 100 rows is the seventh as a decimal, and the eighth as a float. */
  private Expr asTheTargetReadsIt(Literal fraction) {
    if (options.target() == Dialect.POSTGRES) {
      return fraction;
    }
    BigDecimal exact = BigDecimal.valueOf((Double) requireNonNull(fraction.value()));
    return new Literal(exact.setScale(9, RoundingMode.HALF_UP), SqlType.decimal(10, 9));
  }

  private static Expr first(Expr value, Expr condition) {
    return new AggregateCall("min", List.of(Exprs.when(condition, value)), value.type());
  }

  /** A row that an outer join has made up stands for itself. */
  private Expr weight() {
    return join.mayBeAbsent() ? Exprs.coalesce(partials.rows(), Literal.of(1)) : partials.rows();
  }

  private static Expr sum(Expr value, SqlType type) {
    return new AggregateCall("sum", List.of(value), type);
  }

  private SqlType sumType(Expr value) {
    SqlType type = value.type();
    return type.isFloat()
        ? SqlType.FLOAT64
        : Functions.bindAggregate(
                options.dialect(), SessionZone.UTC, "sum", List.of(value), false, null, List.of())
            .type();
  }

  private Expr times(Expr left, Expr right, SqlType type) {
    return Exprs.cast(
        Functions.bind(options.dialect(), SessionZone.UTC, "*", List.of(left, right)), type);
  }

  private static Expr bind(String function, Expr... arguments) {
    return Functions.bind(Dialect.DUCKDB, SessionZone.UTC, function, List.of(arguments));
  }

  private static boolean is(Expr value, String function) {
    return value instanceof Call call && call.function().equals(function);
  }
}
