package dev.accrue.compiler.jinja;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.CollectionMethods;
import dev.accrue.compiler.python.Generator;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Operators;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.TextMethods;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.python.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Jinja's filters of sequences and dicts. */
final class ListFilters {
  private ListFilters() {}

  static @Nullable Invocable find(String name, Object value, Rendering rendering) {
    return switch (name) {
      case "list" -> a -> Values.items(value);
      case "length", "count" -> a -> Values.length(value);
      case "first", "last" -> a -> end(value, name.equals("first"));
      case "join" ->
          a -> {
            UnaryOperator<Object> pick = getter(a.get(1, "attribute", None.NONE));
            return Limits.join(
                Printer.str(a.get(0, "d", "")),
                Values.items(value),
                item -> Printer.str(pick.apply(item)));
          };
      case "reverse" ->
          a -> {
            if (value instanceof String) {
              return Values.slice(value, None.NONE, None.NONE, -1L);
            }
            List<Object> reversed = new ArrayList<>(Lists.reverse(Values.items(value)));
            return value instanceof Generator ? reversed : new Generator(reversed);
          };
      case "sort" -> a -> sorted(Values.items(value), sortKey(a), a.flag(0, "reverse"));
      case "dictsort" ->
          a ->
              sorted(
                  CollectionMethods.pairs(Values.requireDict(value)),
                  key(a.text(1, "by", "key").equals("key") ? 0L : 1L, a.flag(0, "case_sensitive")),
                  a.flag(2, "reverse"));
      case "items" ->
          a ->
              new Generator(
                  value instanceof Undefined
                      ? List.of()
                      : CollectionMethods.pairs(Values.requireDict(value)));
      case "unique" ->
          a -> {
            UnaryOperator<Object> key = key(a);
            Set<Object> seen = new HashSet<>();
            List<Object> items = Values.items(value);
            items.removeIf(item -> !seen.add(hashable(key.apply(item))));
            return new Generator(items);
          };
      case "min", "max" -> a -> end(sorted(Values.items(value), key(a), name.equals("max")), true);
      case "sum" ->
          a ->
              Values.items(value).stream()
                  .map(getter(a.get(0, "attribute", None.NONE)))
                  .reduce(a.get(1, "start", 0L), (sum, item) -> Operators.apply("+", sum, item));
      case "map" -> a -> map(items(value), a, rendering);
      case "select", "reject", "selectattr", "rejectattr" -> a -> select(name, items(value), a);
      case "groupby" -> a -> groups(Values.items(value), a);
      case "batch" -> a -> batches(Values.items(value), a);
      case "slice" -> a -> slices(Values.items(value), a);
      default -> null;
    };
  }

  /** {@code map} and {@code select} take any false value as an empty list. */
  private static Iterator<Object> items(Object value) {
    return Values.isTrue(value) ? Values.iterator(value) : Collections.emptyIterator();
  }

  private static Object end(Object value, boolean first) {
    Object item;
    if (first && value instanceof Generator generator) {
      item = generator.hasNext() ? generator.next() : null;
    } else {
      List<Object> items = Values.items(value);
      item = items.isEmpty() ? null : items.get(first ? 0 : items.size() - 1);
    }
    return item != null ? item : Undefined.because("the sequence is empty");
  }

  /** Follows a path such as {@code address.lines.0}; None is the item itself. */
  private static UnaryOperator<Object> getter(Object path) {
    if (!(path instanceof String text)) {
      return item -> path == None.NONE ? item : Values.item(item, path);
    }
    return item -> {
      Object value = item;
      for (String step : Splitter.on('.').split(text)) {
        value = Values.item(value, step.matches("\\d{1,9}") ? (Object) Long.valueOf(step) : step);
      }
      return value;
    };
  }

  private static UnaryOperator<Object> orElse(UnaryOperator<Object> getter, Object fallback) {
    return item -> {
      Object value = getter.apply(item);
      return value instanceof Undefined && fallback != None.NONE ? fallback : value;
    };
  }

  private static Object folded(Object value, boolean caseSensitive) {
    return !caseSensitive && value instanceof String text ? TextMethods.lower(text) : value;
  }

  private static UnaryOperator<Object> key(Object path, boolean caseSensitive) {
    return item -> folded(getter(path).apply(item), caseSensitive);
  }

  private static UnaryOperator<Object> key(Arguments a) {
    return key(a.get(1, "attribute", None.NONE), a.flag(0, "case_sensitive"));
  }

  private static UnaryOperator<Object> sortKey(Arguments a) {
    boolean caseSensitive = a.flag(1, "case_sensitive");
    Object paths = a.get(2, "attribute", None.NONE);
    List<?> each =
        paths instanceof String text ? Splitter.on(',').splitToList(text) : List.of(paths);
    return item -> each.stream().map(path -> key(path, caseSensitive).apply(item)).toList();
  }

  /** Equal numbers of different types are one key. */
  private static Object hashable(Object value) {
    return Operators.isNumber(value)
        ? Operators.exact(Operators.number(value)).stripTrailingZeros()
        : value;
  }

  private static List<Object> sorted(List<Object> items, UnaryOperator<Object> key, boolean down) {
    Comparator<Object> order = Comparator.comparing(key, Operators::compare);
    items.sort(down ? order.reversed() : order);
    return items;
  }

  private static Generator map(Iterator<Object> items, Arguments a, Rendering rendering) {
    List<Object> given = a.positional();
    Map<String, Object> named = a.named();
    UnaryOperator<Object> change =
        given.isEmpty()
            ? orElse(getter(a.get(-1, "attribute")), a.get(-1, "default", None.NONE))
            : item ->
                Filters.apply(
                    a.text(0, "filter"),
                    item,
                    new Arguments(given.subList(1, given.size()), named),
                    rendering);
    return new Generator(Iterators.transform(items, change::apply));
  }

  private static Generator select(String filter, Iterator<Object> items, Arguments a) {
    int test = filter.endsWith("attr") ? 1 : 0;
    UnaryOperator<Object> pick = getter(test == 1 ? a.get(0, "attribute") : None.NONE);
    List<Object> given = a.positional();
    Map<String, Object> named = a.named();
    Predicate<Object> passes =
        given.size() <= test
            ? Values::isTrue
            : value ->
                Tests.holds(
                    a.text(test, "test"),
                    value,
                    new Arguments(given.subList(test + 1, given.size()), named));
    boolean keeps = filter.startsWith("select");
    return new Generator(Iterators.filter(items, item -> passes.test(pick.apply(item)) == keeps));
  }

  private record Group(Object grouper, List<Object> list) implements Instance {
    @Override
    public @Nullable Object attribute(String name) {
      return name.equals("grouper") ? grouper : name.equals("list") ? list : null;
    }

    @Override
    public List<?> items() {
      return Tuple.of(grouper, list);
    }

    @Override
    public String toString() {
      return Printer.str(items());
    }
  }

  private static List<Object> groups(List<Object> items, Arguments a) {
    UnaryOperator<Object> pick =
        orElse(getter(a.get(0, "attribute")), a.get(1, "default", None.NONE));
    boolean caseSensitive = a.flag(2, "case_sensitive");
    Map<Object, Group> groups = new TreeMap<>(Operators::compare);
    for (Object item : items) {
      Object grouper = pick.apply(item);
      groups
          .computeIfAbsent(
              List.of(folded(grouper, caseSensitive)), key -> new Group(grouper, new ArrayList<>()))
          .list
          .add(item);
    }
    return new ArrayList<>(groups.values());
  }

  private static int count(Arguments a, String name) {
    long count = a.number(0, name);
    Limits.checkItems((double) count);
    if (count < 1) {
      throw new AccrueException(ErrorCode.TEMPLATE, "'" + name + "' must be at least 1");
    }
    return (int) count;
  }

  private static Generator batches(List<Object> items, Arguments a) {
    int size = count(a, "linecount");
    Object fill = a.get(1, "fill_with", None.NONE);
    while (fill != None.NONE && items.size() % size != 0) {
      items.add(fill);
    }
    return new Generator(Lists.transform(Lists.partition(items, size), ArrayList::new));
  }

  private static Generator slices(List<Object> items, Arguments a) {
    int count = count(a, "slices");
    Object fill = a.get(1, "fill_with", None.NONE);
    List<Object> slices = new ArrayList<>();
    for (int i = 0, from = 0; i < count; i++) {
      boolean longer = i < items.size() % count;
      int to = from + items.size() / count + (longer ? 1 : 0);
      List<Object> slice = new ArrayList<>(items.subList(from, to));
      if (!longer && fill != None.NONE) {
        slice.add(fill);
      }
      slices.add(slice);
      from = to;
    }
    return new Generator(slices);
  }
}
