package dev.accrue.compiler.flatten;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.flatten.Groups.Intake;
import dev.accrue.compiler.flatten.Groups.Measure;
import dev.accrue.compiler.flatten.Groups.Way;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator.Kind;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Groups rows that may be groups already, so that one level of groups over the events remains. */
final class Aggregation {
  private final Flat input;
  private final List<Way> ways = new ArrayList<>();
  private final List<Measure> measures = new ArrayList<>();
  private final List<Expr> outputs = new ArrayList<>();
  private final Map<Integer, Refusal> blocked = new TreeMap<>();
  private final int keyCount;

  /** The rows that result have the keys first, then each aggregate that is added. */
  Aggregation(Flat input, List<Expr> keys, Location location) {
    this.input = input;
    List<Expr> varying = new ArrayList<>();
    for (Expr key : keys) {
      input.requireComputable(key, location);
      Optional<Expr> constant = input.constant(key);
      if (constant.isEmpty()) {
        input.requireTimeless(key, "group key", location);
        requireKeyType(key, location);
        varying.add(key);
      }
      outputs.add(constant.orElse(new ColumnRef(varying.size() - 1, key.type())));
    }
    if (varying.isEmpty() && !keys.isEmpty()) {
      // Unlike no GROUP BY at all, constant keys give no row before the first event.
      varying.add(Literal.TRUE);
    }
    keyCount = varying.size();
    input.branches().forEach(branch -> addWays(branch, varying, location));
  }

  /** Adds an aggregate of the input, and returns its column. */
  Expr add(AggregateCall call, Location location) {
    try {
      outputs.add(measure(call, location));
    } catch (Refusal refusal) {
      blocked.put(outputs.size(), refusal);
      outputs.add(new Literal(null, call.type()));
    }
    return new ColumnRef(outputs.size() - 1, call.type());
  }

  Flat rows() {
    Groups groups = new Groups(List.copyOf(ways), List.copyOf(measures));
    return new Flat(
        input.source(),
        input.collation(),
        List.of(new Branch(groups, Literal.TRUE, outputs)),
        blocked);
  }

  private void addWays(Branch branch, List<Expr> keys, Location location) {
    List<Expr> own = Rewrites.substitute(keys, branch.outputs());
    Groups inner = branch.groups();
    if (inner == null) {
      ways.add(new Way(branch.filter(), own));
      return;
    }
    if (inner.keyCount() == 0) {
      throw new Refusal("it aggregates a total that has a row even with no events", location);
    }
    if (!inner.readsOnlyKeys(branch.filter())) {
      throw new Refusal("it aggregates groups that a filter on an aggregate can remove", location);
    }
    if (!own.stream().allMatch(inner::readsOnlyKeys)) {
      throw new Refusal("it groups by an aggregate, so a row can move between groups", location);
    }
    for (Way way : inner.ways()) {
      ways.add(
          new Way(
              Exprs.and(way.filter(), Rewrites.substitute(branch.filter(), way.keys())),
              Rewrites.substitute(own, way.keys())));
    }
  }

  private Expr measure(AggregateCall call, Location location) {
    Kind kind =
        Arrays.stream(Kind.values())
            .filter(known -> known.name().equalsIgnoreCase(call.function()))
            .findFirst()
            .orElseThrow(
                () -> new Refusal("the stream has no aggregate " + call.function(), location));
    List<Expr> arguments = arguments(call);
    arguments.forEach(
        argument -> input.requireTimeless(argument, "value in an aggregate", location));
    input.requireSameOrder(call, location);
    boolean distinct = call.distinct() && !Regrouping.ignoresRepeats(kind);
    if (distinct || kind == Kind.APPROX_DISTINCT) {
      arguments.forEach(argument -> requireKeyType(argument, location));
    } else if (kind != Kind.COUNT
        && !arguments.stream().map(Expr::type).allMatch(Rewrites::canBeKey)) {
      throw new Refusal(
          "the stream has no " + call.function() + " of " + arguments.get(0).type(), location);
    }
    List<Intake> intakes = new ArrayList<>();
    for (Branch branch : input.branches()) {
      intakes.addAll(
          intakes(branch, kind, distinct, arguments, intakes.size())
              .orElseThrow(
                  () ->
                      new Refusal(
                          "this "
                              + call.function()
                              + " over aggregates can't be kept from the events alone",
                          location)));
    }
    Measure measure =
        kind == Kind.SUM
            ? simplestSum(intakes, call.type())
            : Measure.of(kind, intakes, call.type());
    if (!measures.contains(measure)) {
      measures.add(measure);
    }
    return Exprs.cast(
        new ColumnRef(keyCount + measures.indexOf(measure), measure.accumulator().result()),
        call.type());
  }

  /** An accumulator skips NULL, which is all that FILTER needs. */
  private static List<Expr> arguments(AggregateCall call) {
    Expr filter = call.filter();
    if (filter == null) {
      return call.arguments();
    }
    List<Expr> arguments = call.arguments().isEmpty() ? List.of(Literal.TRUE) : call.arguments();
    return arguments.stream().map(argument -> Exprs.when(filter, argument)).toList();
  }

  private static Optional<List<Intake>> intakes(
      Branch branch, Kind kind, boolean distinct, List<Expr> arguments, int firstWay) {
    List<Expr> own = Rewrites.substitute(arguments, branch.outputs());
    Groups inner = branch.groups();
    if (inner == null) {
      return Optional.of(List.of(distinct ? firstOfEach(own) : new Intake(null, own)));
    }
    List<Intake> intakes = new ArrayList<>();
    for (int way = 0; way < inner.ways().size(); way++) {
      Regrouping regrouping = new Regrouping(inner, way, firstWay);
      if (!distinct) {
        regrouping.intake(kind, own).ifPresent(intakes::add);
      } else if (own.stream().allMatch(inner::readsOnlyKeys)) {
        intakes.add(firstOfEach(own.stream().map(regrouping::perEvent).toList()));
      }
    }
    return Optional.of(intakes).filter(all -> all.size() == inner.ways().size());
  }

  private static Intake firstOfEach(List<Expr> values) {
    return new Intake(new Feed.Once(0, values), values);
  }

  /** Sums integers as they come, however wide the result; a sum of counts is a count. */
  private Measure simplestSum(List<Intake> intakes, SqlType result) {
    List<Intake> narrow =
        intakes.stream()
            .map(i -> new Intake(i.once(), List.of(Casts.narrowest(i.last()))))
            .toList();
    if (keyCount > 0 && narrow.stream().map(Intake::last).allMatch(Regrouping.ONE::equals)) {
      return Measure.of(
          Kind.COUNT,
          intakes.stream().map(i -> new Intake(i.once(), List.of())).toList(),
          SqlType.INT64);
    }
    boolean alike = narrow.stream().map(intake -> intake.last().type()).distinct().count() == 1;
    return Measure.of(Kind.SUM, alike && result.scale() == 0 ? narrow : intakes, result);
  }

  private static void requireKeyType(Expr key, Location location) {
    if (!Rewrites.canBeKey(key.type())) {
      throw new Refusal("the stream can't tell values of type " + key.type() + " apart", location);
    }
  }
}
