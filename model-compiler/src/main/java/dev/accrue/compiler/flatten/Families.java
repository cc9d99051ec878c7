package dev.accrue.compiler.flatten;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.flatten.Groups.Way;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sorts one source's rollups into families. Keys are known by what they compute from the named
 * columns, so the result doesn't depend on how a model spells or orders them.
 */
final class Families {
  /** Keys that aren't times come first: they spread evenly, where all new events share a day. */
  private record Key(boolean isTime, String text) implements Comparable<Key> {
    @Override
    public int compareTo(Key other) {
      return isTime != other.isTime
          ? Boolean.compare(isTime, other.isTime)
          : text.compareTo(other.text);
    }
  }

  private final StreamedSource source;
  private final Map<String, List<Key>> keysByModel = new HashMap<>();

  private Families(StreamedSource source) {
    this.source = source;
  }

  static List<Family> of(StreamedSource source, List<FlatModel> rollups) {
    Families families = new Families(source);
    List<FlatModel> left = new ArrayList<>(rollups);
    left.sort(Comparator.comparing(FlatModel::model));
    List<Family> all = new ArrayList<>();
    while (!left.isEmpty()) {
      List<FlatModel> members = families.nextMembers(left);
      left.removeAll(members);
      all.add(families.family(members));
    }
    all.sort(Comparator.comparing(family -> family.models().get(0)));
    return all;
  }

  /** Those with the key that most of them share; else one alone, or all with no key. */
  private List<FlatModel> nextMembers(List<FlatModel> left) {
    Map<Key, List<FlatModel>> sharing = new TreeMap<>();
    for (FlatModel rollup : left) {
      new HashSet<>(keys(rollup))
          .forEach(key -> sharing.computeIfAbsent(key, none -> new ArrayList<>()).add(rollup));
    }
    return sharing.entrySet().stream()
        .min(
            Comparator.comparing(
                    (Map.Entry<Key, List<FlatModel>> entry) -> entry.getValue().size() == 1)
                .thenComparing(entry -> entry.getKey().isTime())
                .thenComparing(entry -> -entry.getValue().size()))
        .map(Map.Entry::getValue)
        .orElse(List.copyOf(left));
  }

  private Family family(List<FlatModel> members) {
    SortedSet<Key> common = new TreeSet<>(keys(members.get(0)));
    members.forEach(member -> common.retainAll(keys(member)));
    if (!common.stream().allMatch(Key::isTime)) {
      common.removeIf(Key::isTime);
    }
    Map<List<Way>, GroupingBuilder> builders = new LinkedHashMap<>();
    List<Rollup> rollups = new ArrayList<>();
    for (FlatModel member : members) {
      List<Integer> order = keyOrder(keys(member), common);
      List<Way> ways =
          member.groups().ways().stream()
              .map(way -> new Way(way.filter(), order.stream().map(way.keys()::get).toList()))
              .toList();
      builders.computeIfAbsent(ways, shared -> new GroupingBuilder(builders.size(), shared));
      rollups.add(requireNonNull(builders.get(ways)).add(member, order));
    }
    List<Integer> read =
        Rewrites.columnsOf(
                builders.values().stream().flatMap(GroupingBuilder::expressions).toList())
            .stream()
            .sorted(Comparator.comparing(position -> source.columns().get(position).name()))
            .toList();
    UnaryOperator<Expr> overInputs =
        expr ->
            Rewrites.columns(
                expr, column -> new ColumnRef(read.indexOf(column.id()), column.type()));
    return new Family(
        source.name(),
        read.stream().map(source.columns()::get).toList(),
        common.size(),
        builders.values().stream().map(builder -> builder.build(overInputs)).toList(),
        rollups);
  }

  /** The keys' positions, those of the shuffle first. */
  private static List<Integer> keyOrder(List<Key> keys, SortedSet<Key> shuffle) {
    List<Integer> leading = shuffle.stream().map(keys::indexOf).toList();
    return Stream.concat(
            leading.stream(),
            IntStream.range(0, keys.size())
                .boxed()
                .filter(position -> !leading.contains(position))
                .sorted(Comparator.comparing(keys::get)))
        .toList();
  }

  private List<Key> keys(FlatModel rollup) {
    return keysByModel.computeIfAbsent(rollup.model(), name -> describeKeys(rollup));
  }

  private List<Key> describeKeys(FlatModel rollup) {
    List<Key> keys = new ArrayList<>();
    for (int key = 0; key < rollup.groups().keyCount(); key++) {
      int position = key;
      List<Expr> values =
          rollup.groups().ways().stream().map(way -> way.keys().get(position)).toList();
      boolean isTime =
          values.get(0).type().hasDate()
              || Rewrites.columnsOf(values).stream()
                  .allMatch(column -> source.columns().get(column).type().hasDate());
      keys.add(
          new Key(
              isTime, values.stream().map(this::text).distinct().sorted().collect(joining("|"))));
    }
    return keys;
  }

  private String text(Expr expr) {
    if (expr instanceof ColumnRef column) {
      return Dialect.DUCKDB.quote(source.columns().get(column.id()).name());
    }
    if (expr instanceof Literal literal) {
      return Literals.write(Dialect.DUCKDB, literal.type(), literal.value()) + literal.type();
    }
    return expr.children().stream()
        .map(this::text)
        .collect(joining(",", ((Call) expr).function() + "(", ")" + expr.type()));
  }
}
