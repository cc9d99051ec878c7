package dev.accrue.compiler.flatten;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.flatten.Groups.Intake;
import dev.accrue.compiler.flatten.Groups.Measure;
import dev.accrue.compiler.flatten.Groups.Way;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Accumulator.Kind;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Groups rows that may be groups already, so that one level of groups over their input remains. */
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
        if (input.branches().stream()
            .anyMatch(
                branch -> branch.groups() == null && input.input().isInexact(branch.below(key)))) {
          throw new Refusal(
              "it groups by a sum of floats, whose last digits depend on the order of its terms",
              location);
        }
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
      outputs.add(
          call.function().equals(Picks.FIRST) ? pick(call, location) : measure(call, location));
    } catch (Refusal refusal) {
      block(call, refusal);
    }
    return new ColumnRef(outputs.size() - 1, call.type());
  }

  /** Adds a column that stands for an aggregate which the stream can't keep. */
  void block(AggregateCall call, Refusal refusal) {
    blocked.put(outputs.size(), refusal.withFirstRows(null));
    outputs.add(new Literal(null, call.type()));
  }

  /** Whether an aggregate was added that these rows don't give. */
  boolean hasBlocked() {
    return !blocked.isEmpty();
  }

  Flat rows(Location location) {
    Groups groups = new Groups(List.copyOf(ways), List.copyOf(measures));
    for (Measure measure : groups.isPick() ? List.<Measure>of() : measures) {
      SqlType type = measure.accumulator().result();
      if (measure.accumulator().kind() == Kind.PICK && !Rewrites.canBeKey(type)) {
        throw new Refusal(
            "the stream has no first value of " + type + " beside other aggregates", location);
      }
    }
    return new Flat(
        input.input(),
        input.collation(),
        List.of(new Branch(groups, Literal.TRUE, outputs)),
        blocked);
  }

  /** Refuses an order that the stream can't keep. */
  void requireOrder(List<SortKey> order, Location location) {
    for (SortKey key : order) {
      input.requireTimeless(key.expr(), "sort key", location);
      requireKeyType(key.expr(), location);
      input.requireSameOrder(
          new AggregateCall("min", List.of(key.expr()), key.expr().type()), location);
    }
  }

  /** Ties go to the earlier row, or where the order descends to the later one. */
  private Expr pick(AggregateCall call, Location location) {
    if (input.hasGroups()) {
      throw new Refusal("it picks among groups", location);
    }
    requireOrder(call.order(), location);
    Expr filter = call.filter();
    Expr value =
        filter == null ? call.arguments().get(0) : Exprs.when(filter, call.arguments().get(0));
    input.requireTimeless(value, "value in an aggregate", location);
    List<Expr> keys = ways.get(0).keys();
    if (ways.size() == 1 && keys.contains(input.branches().get(0).below(value))) {
      return new ColumnRef(keys.indexOf(input.branches().get(0).below(value)), value.type());
    }
    List<SortKey> order = new ArrayList<>();
    if (filter != null) {
      order.add(new SortKey(Exprs.when(filter, Literal.TRUE), false, false));
    }
    call.order().stream().filter(key -> !Rewrites.isConstant(key.expr())).forEach(order::add);
    boolean latest = !call.order().isEmpty() && call.order().get(0).descending();
    List<Accumulator.Direction> directions = new ArrayList<>();
    List<Intake> intakes = new ArrayList<>();
    for (Branch branch : input.branches()) {
      List<SortKey> own =
          new ArrayList<>(order.stream().map(key -> key.map(branch::below)).toList());
      for (Expr column : input.input().identity()) {
        if (ways.size() > 1 || own.stream().noneMatch(key -> key.expr().equals(column))) {
          own.add(new SortKey(column, latest, !latest));
        }
      }
      if (ways.size() > 1) {
        own.add(new SortKey(Literal.of(intakes.size()), latest, !latest));
      }
      directions.clear();
      own.forEach(
          key -> directions.add(new Accumulator.Direction(key.descending(), key.nullsFirst())));
      intakes.add(
          new Intake(
              null,
              Stream.concat(own.stream().map(SortKey::expr), Stream.of(branch.below(value)))
                  .toList()));
    }
    return column(Measure.pick(directions, intakes));
  }

  private Expr column(Measure measure) {
    if (!measures.contains(measure)) {
      measures.add(measure);
    }
    return new ColumnRef(keyCount + measures.indexOf(measure), measure.accumulator().result());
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
            .filter(known -> known != Kind.PICK && known.name().equalsIgnoreCase(call.function()))
            .findFirst()
            .orElseThrow(
                () -> new Refusal("the stream has no aggregate " + call.function(), location));
    List<Expr> arguments = arguments(call);
    arguments.forEach(
        argument -> input.requireTimeless(argument, "value in an aggregate", location));
    input.requireSameOrder(call, location);
    // A sketch can't forget a value, so rows that change are counted exactly.
    boolean distinct =
        kind == Kind.APPROX_DISTINCT
            ? input.input().changes()
            : call.distinct() && !Regrouping.ignoresRepeats(kind);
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
    return Exprs.cast(column(measure), call.type());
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
