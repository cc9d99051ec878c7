package dev.accrue.compiler.flatten;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sorts groups of the same rows by the keys that they share, and so could be shuffled by. Keys are
 * known by what they compute from the named columns, so the result doesn't depend on how a model
 * spells or orders them.
 */
final class SharedKeys {
  /** Keys that aren't times come first: they spread evenly, where all new events share a day. */
  record Key(boolean isTime, String text) implements Comparable<Key> {
    @Override
    public int compareTo(Key other) {
      return isTime != other.isTime
          ? Boolean.compare(isTime, other.isTime)
          : text.compareTo(other.text);
    }
  }

  private final List<Column> events;

  SharedKeys(List<Column> events) {
    this.events = events;
  }

  /** Those with the key that most of them share; else one alone, or all with no key. */
  static <T> List<T> nextMembers(List<T> left, Function<T, List<Key>> keys) {
    Map<Key, List<T>> sharing = new TreeMap<>();
    for (T member : left) {
      new HashSet<>(keys.apply(member))
          .forEach(key -> sharing.computeIfAbsent(key, none -> new ArrayList<>()).add(member));
    }
    return sharing.entrySet().stream()
        .min(
            Comparator.comparing((Map.Entry<Key, List<T>> entry) -> entry.getValue().size() == 1)
                .thenComparing(entry -> entry.getKey().isTime())
                .thenComparing(entry -> -entry.getValue().size()))
        .map(Map.Entry::getValue)
        .orElse(List.copyOf(left));
  }

  /** The keys that members with these keys are shuffled by. */
  static SortedSet<Key> common(List<List<Key>> members) {
    NavigableSet<Key> common = new TreeSet<>(members.get(0));
    members.forEach(common::retainAll);
    if (!common.stream().allMatch(Key::isTime)) {
      common.removeIf(Key::isTime);
    }
    return common;
  }

  /** The keys' positions, those of the shuffle first. */
  static List<Integer> order(List<Key> keys, SortedSet<Key> shuffle) {
    List<Integer> leading = shuffle.stream().map(keys::indexOf).toList();
    return Stream.concat(
            leading.stream(),
            IntStream.range(0, keys.size())
                .boxed()
                .filter(position -> !leading.contains(position))
                .sorted(Comparator.comparing(keys::get)))
        .toList();
  }

  List<Key> describe(Input input, Groups groups) {
    List<Key> keys = new ArrayList<>();
    for (int key = 0; key < groups.keyCount(); key++) {
      int position = key;
      List<Expr> values = groups.ways().stream().map(way -> way.keys().get(position)).toList();
      boolean isTime =
          values.get(0).type().hasDate()
              || values.stream()
                  .flatMap(value -> value.find(ColumnRef.class).stream())
                  .allMatch(column -> column.type().hasDate());
      keys.add(new Key(isTime, text(input, values)));
    }
    return keys;
  }

  private String text(Input input, List<Expr> byWay) {
    return byWay.stream()
        .map(value -> text(input, value))
        .distinct()
        .sorted()
        .collect(joining("|"));
  }

  private String text(Input input, Expr expr) {
    if (expr instanceof ColumnRef column) {
      return column(input, column);
    }
    if (expr instanceof Literal literal) {
      return Literals.write(Dialect.DUCKDB, literal.type(), literal.value()) + literal.type();
    }
    return expr.children().stream()
        .map(child -> text(input, child))
        .collect(joining(",", ((Call) expr).function() + "(", ")" + expr.type()));
  }

  private String column(Input input, ColumnRef column) {
    Groups groups = input.groups();
    Input below = input.below();
    if (column.id() >= input.columns().size()) {
      return "unnested " + (column.id() - input.columns().size());
    }
    if (groups == null || below == null) {
      return Dialect.DUCKDB.quote(events.get(column.id()).name());
    }
    return groups
        .measure(column)
        .map(
            measure ->
                measure.accumulator().kind()
                    + "("
                    + text(
                        below,
                        measure.intakes().stream()
                            .filter(intake -> !intake.arguments().isEmpty())
                            .map(Groups.Intake::last)
                            .toList())
                    + ")")
        .orElseGet(
            () ->
                text(
                    below,
                    groups.ways().stream().map(way -> way.keys().get(column.id())).toList()));
  }
}
