package dev.accrue.compiler.python;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What all values can do. A value is a None, Undefined, Boolean, Long, Double, BigDecimal, String,
 * List, Tuple, Set, Map, Invocable, Instance or one of the types of {@link Moments}.
 */
public final class Values {
  private Values() {}

  /** A deep copy of Java data, which a template is free to change. */
  public static Object of(@Nullable Object data) {
    if (data == null) {
      return None.NONE;
    } else if (data instanceof Map<?, ?> map) {
      Map<Object, Object> copy = new LinkedHashMap<>();
      map.forEach((key, value) -> copy.put(of(key), of(value)));
      return copy;
    } else if (data instanceof List<?> list && !(data instanceof Tuple)) {
      return list.stream().map(Values::of).collect(Collectors.toCollection(ArrayList::new));
    } else if (data instanceof Integer number) {
      return number.longValue();
    } else if (data instanceof BigInteger number) {
      return new BigDecimal(number);
    } else if (data instanceof Instant instant) {
      return instant.atZone(ZoneOffset.UTC);
    }
    return data instanceof OffsetDateTime moment ? moment.toZonedDateTime() : data;
  }

  /** The value as plain Java data: null, booleans, numbers, texts, lists and maps. */
  public static @Nullable Object plain(Object value) {
    if (value == None.NONE || value instanceof Undefined) {
      return null;
    } else if (value instanceof Map<?, ?> map) {
      Map<String, @Nullable Object> copy = new LinkedHashMap<>();
      map.forEach((key, item) -> copy.put(Printer.str(key), plain(item)));
      return copy;
    } else if (value instanceof Collection || value instanceof Generator) {
      return items(value).stream().map(Values::plain).toList();
    }
    return value instanceof Boolean || value instanceof Number ? value : Printer.str(value);
  }

  /** A dict of alternating keys and values. */
  public static Map<Object, Object> dict(@Nullable Object... keysAndValues) {
    Map<Object, Object> dict = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      dict.put(of(keysAndValues[i]), of(keysAndValues[i + 1]));
    }
    return dict;
  }

  public static boolean isTrue(Object value) {
    if (value instanceof Boolean flag) {
      return flag;
    } else if (value instanceof Number number) {
      return number.doubleValue() != 0;
    } else if (value instanceof Duration span) {
      return !span.isZero();
    }
    return value instanceof String text
        ? !text.isEmpty()
        : value != None.NONE && (!hasLength(value) || length(value) > 0);
  }

  public static boolean hasLength(Object value) {
    return value instanceof String
        || value instanceof Collection
        || value instanceof Map
        || value instanceof Undefined
        || (value instanceof Instance instance && instance.items() != null);
  }

  public static long length(Object value) {
    if (value instanceof String text) {
      return text.codePointCount(0, text.length());
    } else if (value instanceof Collection<?> items) {
      return items.size();
    } else if (value instanceof Map<?, ?> map) {
      return map.size();
    } else if (!hasLength(value)) {
      throw new AccrueException(
              ErrorCode.TEMPLATE, "a value of type " + typeName(value) + " has no length")
          .withHelp(value instanceof Generator ? "add | list first" : null);
    }
    return items(value).size();
  }

  /** A new list of what a loop over the value gives. */
  public static List<Object> items(Object value) {
    if (value instanceof Collection<?> items) {
      return new ArrayList<>(items);
    } else if (value instanceof Map<?, ?> map) {
      return new ArrayList<>(map.keySet());
    } else if (value instanceof String text) {
      return new ArrayList<>(text.codePoints().mapToObj(Character::toString).toList());
    } else if (value instanceof Undefined) {
      return new ArrayList<>();
    } else if (value instanceof Generator generator) {
      return Lists.newArrayList(generator);
    }
    List<?> items = value instanceof Instance instance ? instance.items() : null;
    if (items == null) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "can't loop over a value of type " + typeName(value));
    }
    return new ArrayList<>(items);
  }

  /** The same one by one. As in Python, it sees what is added to a list meanwhile. */
  public static Iterator<Object> iterator(Object value) {
    if (value instanceof Generator generator) {
      return generator;
    }
    List<?> list = sequence(value);
    return new AbstractIterator<>() {
      private int next;

      @Override
      protected @Nullable Object computeNext() {
        return next < list.size() ? list.get(next++) : endOfData();
      }
    };
  }

  /** Jinja's {@code value.name}: the attribute, else the item. */
  public static Object attribute(Object value, String name) {
    Object found = findAttribute(value, name);
    if (found == null) {
      found = findItem(value, name);
    }
    return found != null ? found : missing(value, name);
  }

  /** Jinja's {@code value[key]}: the item, else the attribute. */
  public static Object item(Object value, Object key) {
    Object found = findItem(value, key);
    if (found == null && key instanceof String name) {
      found = findAttribute(value, name);
    }
    return found != null ? found : missing(value, key);
  }

  public static @Nullable Object findAttribute(Object value, String name) {
    if (value instanceof Instance instance) {
      return instance.attribute(name);
    } else if (value instanceof Undefined undefined) {
      throw undefined.failure();
    }
    Object found;
    if (value instanceof String text) {
      found = TextMethods.find(text, name);
    } else if (value instanceof Collection || value instanceof Map) {
      found = CollectionMethods.find(value, name);
    } else {
      found = Moments.attribute(value, name);
    }
    return found instanceof Invocable method
        ? Invocable.of(arguments -> arguments.passTo(name, method))
        : found;
  }

  private static @Nullable Object findItem(Object value, Object key) {
    if (value instanceof Map<?, ?> map) {
      return map.get(key);
    }
    if ((key instanceof Long || key instanceof Boolean) && isSequence(value)) {
      List<?> items = sequence(value);
      long index = requireInteger(key);
      index += index < 0 ? items.size() : 0;
      return index >= 0 && index < items.size() ? items.get((int) index) : null;
    } else if (value instanceof Undefined undefined) {
      throw undefined.failure();
    }
    return value instanceof Instance instance ? instance.item(key) : null;
  }

  private static boolean isSequence(Object value) {
    return value instanceof List
        || value instanceof String
        || (value instanceof Instance instance && instance.items() != null);
  }

  private static List<?> sequence(Object value) {
    return value instanceof List<?> list ? list : items(value);
  }

  private static Undefined missing(Object value, Object key) {
    return new Undefined(
        "a value of type " + typeName(value) + " has no attribute or item " + Printer.repr(key),
        () ->
            value instanceof Map<?, ?> map
                ? Suggestions.didYouMean(
                    key.toString(), map.keySet().stream().map(Object::toString).toList())
                : null,
        value instanceof Instance || value instanceof Invocable);
  }

  /** {@code value[from:to:step]}, with None for what is left out. */
  public static Object slice(Object value, Object from, Object to, Object step) {
    if (!isSequence(value)) {
      throw wrongType(value, "a list or a text");
    }
    List<?> items = sequence(value);
    long stride = step == None.NONE ? 1 : requireInteger(step);
    if (stride == 0) {
      throw new AccrueException(ErrorCode.TEMPLATE, "a slice's step can't be zero");
    }
    long low = stride > 0 ? 0 : -1;
    long high = items.size() + low;
    long start = bound(from, stride > 0 ? low : high, items.size(), low);
    long end = bound(to, stride > 0 ? high : low, items.size(), low);
    List<Object> taken = new ArrayList<>();
    for (long i = start; stride > 0 ? i < end : i > end; i = Math.addExact(i, stride)) {
      taken.add(items.get((int) i));
    }
    if (value instanceof String) {
      return Limits.join("", taken, Object::toString);
    }
    return value instanceof List && !(value instanceof Tuple) ? taken : new Tuple(taken);
  }

  private static long bound(Object given, long fallback, int size, long low) {
    if (given == None.NONE) {
      return fallback;
    }
    long index = requireInteger(given);
    return Math.max(low, Math.min(size + low, index < 0 ? index + size : index));
  }

  public static Object call(Object function, Arguments arguments) {
    if (function instanceof Invocable invocable) {
      return invocable.call(arguments);
    }
    throw wrongType(function, "a macro or a function");
  }

  public static String requireText(Object value) {
    if (value instanceof String text) {
      return text;
    }
    throw wrongType(value, "a text");
  }

  public static long requireInteger(Object value) {
    if (value instanceof Long number) {
      return number;
    } else if (value instanceof Boolean flag) {
      return flag ? 1 : 0;
    }
    throw wrongType(value, "a whole number");
  }

  @SuppressWarnings("unchecked") // Every dict is a map of values.
  public static Map<Object, Object> requireDict(Object value) {
    if (value instanceof Map) {
      return (Map<Object, Object>) value;
    }
    throw wrongType(value, "a dict");
  }

  /** Python's {@code dict(...)}: a mapping or pairs, then the named arguments. */
  public static Map<Object, Object> newDict(Arguments arguments) {
    Map<Object, Object> dict = new LinkedHashMap<>();
    for (Object source : arguments.positional()) {
      if (source instanceof Map<?, ?> map) {
        dict.putAll(map);
      } else {
        items(source).stream()
            .map(pair -> unpack(pair, 2))
            .forEach(pair -> dict.put(pair.get(0), pair.get(1)));
      }
    }
    dict.putAll(arguments.named());
    return dict;
  }

  public static List<Object> unpack(Object value, int count) {
    List<Object> items = items(value);
    if (items.size() != count) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "expected " + count + " values to unpack, got " + items.size());
    }
    return items;
  }

  public static AccrueException wrongType(Object value, String expected) {
    return value instanceof Undefined undefined
        ? undefined.failure()
        : new AccrueException(
            ErrorCode.TEMPLATE,
            "expected " + expected + ", got a value of type " + typeName(value));
  }

  static String typeName(Object value) {
    if (value instanceof String) {
      return "str";
    } else if (value instanceof Long) {
      return "int";
    } else if (value instanceof Double) {
      return "float";
    } else if (value instanceof Map) {
      return "dict";
    } else if (value instanceof Collection && !(value instanceof Tuple)) {
      return value instanceof Set ? "set" : "list";
    } else if (value instanceof Invocable) {
      return "function";
    }
    String name = value.getClass().getSimpleName();
    return name.isEmpty() || name.contains("$") ? "object" : name;
  }
}
