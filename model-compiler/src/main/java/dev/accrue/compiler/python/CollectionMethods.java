package dev.accrue.compiler.python;

import com.google.common.collect.Sets;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The methods of Python's lists, tuples, sets and dicts. */
public final class CollectionMethods {
  private CollectionMethods() {}

  @SuppressWarnings("unchecked") // Every collection holds values.
  static @Nullable Invocable find(Object value, String name) {
    if (value instanceof Map) {
      return ofDict(Values.requireDict(value), name);
    } else if (value instanceof Set) {
      return ofSet((Set<Object>) value, name);
    }
    boolean reads = name.equals("index") || name.equals("count");
    return value instanceof Tuple && !reads ? null : ofList((List<Object>) value, name);
  }

  /** A dict's keys and values as tuples. */
  public static List<Object> pairs(Map<?, ?> dict) {
    List<Object> pairs = new ArrayList<>();
    dict.forEach((key, value) -> pairs.add(Tuple.of(key, value)));
    return pairs;
  }

  private static @Nullable Invocable ofList(List<Object> list, String name) {
    return switch (name) {
      case "append" -> grow(list, a -> list.add(a.get(0, "item")));
      case "extend" -> grow(list, a -> list.addAll(Values.items(a.get(0, "items"))));
      case "insert" ->
          grow(
              list,
              a -> {
                long at = a.number(0, "index");
                at = at < 0 ? Math.max(0, at + list.size()) : Math.min(at, list.size());
                list.add((int) at, a.get(1, "item"));
              });
      case "remove" -> change(a -> list.remove(indexOf(list, a.get(0, "item"))));
      case "clear" -> change(a -> list.clear());
      case "reverse" -> change(a -> Collections.reverse(list));
      case "sort" ->
          change(
              a -> {
                Comparator<Object> order = Operators::compare;
                list.sort(a.flag(-1, "reverse") ? order.reversed() : order);
              });
      case "pop" ->
          a -> {
            long at = a.number(0, "index", -1);
            if (at >= list.size() || at < -list.size()) {
              throw new AccrueException(
                  ErrorCode.TEMPLATE, "the list has no item " + at + " to pop");
            }
            return list.remove(Math.floorMod(at, list.size()));
          };
      case "copy" -> a -> new ArrayList<>(list);
      case "index" -> a -> (long) indexOf(list, a.get(0, "item"));
      case "count" ->
          a -> {
            Object wanted = a.get(0, "item");
            return list.stream().filter(item -> Operators.equal(item, wanted)).count();
          };
      default -> null;
    };
  }

  private static @Nullable Invocable ofDict(Map<Object, Object> dict, String name) {
    return switch (name) {
      case "get" -> a -> dict.getOrDefault(a.get(0, "key"), a.get(1, "default", None.NONE));
      case "keys" -> a -> Values.items(dict);
      case "values" -> a -> new ArrayList<>(dict.values());
      case "items" -> a -> pairs(dict);
      case "copy" -> a -> new LinkedHashMap<>(dict);
      case "update" -> grow(dict.keySet(), a -> dict.putAll(Values.newDict(a)));
      case "clear" -> change(a -> dict.clear());
      case "setdefault" ->
          a -> {
            Object fallback = a.get(1, "default", None.NONE);
            return dict.computeIfAbsent(a.get(0, "key"), key -> fallback);
          };
      case "fromkeys" ->
          a -> {
            Map<Object, Object> made = new LinkedHashMap<>();
            Object value = a.get(1, "value", None.NONE);
            Values.items(a.get(0, "keys")).forEach(key -> made.put(key, value));
            return made;
          };
      case "pop" ->
          a -> {
            Object fallback = a.find(1, "default");
            Object removed = dict.remove(a.get(0, "key"));
            if (removed == null && fallback == null) {
              throw new AccrueException(
                  ErrorCode.TEMPLATE, "the dict has no key " + Printer.repr(a.get(0, "key")));
            }
            return Objects.requireNonNullElse(removed, fallback);
          };
      default -> null;
    };
  }

  private static @Nullable Invocable ofSet(Set<Object> set, String name) {
    return switch (name) {
      case "add" -> grow(set, a -> set.add(a.get(0, "item")));
      case "update" -> grow(set, a -> set.addAll(other(a)));
      case "discard", "remove" -> change(a -> set.remove(a.get(0, "item")));
      case "copy" -> a -> new LinkedHashSet<>(set);
      case "union" -> a -> new LinkedHashSet<>(Sets.union(set, other(a)));
      case "intersection" -> a -> new LinkedHashSet<>(Sets.intersection(set, other(a)));
      case "difference" -> a -> new LinkedHashSet<>(Sets.difference(set, other(a)));
      case "symmetric_difference" ->
          a -> new LinkedHashSet<>(Sets.symmetricDifference(set, other(a)));
      case "issubset" -> a -> other(a).containsAll(set);
      case "issuperset" -> a -> set.containsAll(other(a));
      case "isdisjoint" -> a -> Collections.disjoint(set, other(a));
      default -> null;
    };
  }

  private static Set<Object> other(Arguments arguments) {
    return new LinkedHashSet<>(Values.items(arguments.get(0, "other")));
  }

  private static Invocable change(Consumer<Arguments> effect) {
    return Invocable.action(None.NONE, effect);
  }

  private static Invocable grow(Collection<?> collection, Consumer<Arguments> effect) {
    return change(effect.andThen(a -> Limits.checkItems(collection.size())));
  }

  private static int indexOf(List<Object> list, Object wanted) {
    return IntStream.range(0, list.size())
        .filter(i -> Operators.equal(list.get(i), wanted))
        .findFirst()
        .orElseThrow(
            () ->
                new AccrueException(
                    ErrorCode.TEMPLATE, Printer.repr(wanted) + " is not in the list"));
  }
}
