package dev.accrue.compiler.yaml;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An unchangeable map of settings that knows where each was written, so that a wrong value is
 * reported at its line. Values are null, Boolean, Long, BigInteger, Double, String, List or
 * Mapping.
 */
public final class Mapping extends AbstractMap<String, Object> {
  private final Map<String, Object> values;
  private final Map<String, Location> places;
  private final Location location;

  private Mapping(Map<String, Object> values, Map<String, Location> places, Location location) {
    this.values = Collections.unmodifiableMap(values);
    this.places = places;
    this.location = location;
  }

  public static Mapping empty(Location location) {
    return new Mapping(Map.of(), Map.of(), location);
  }

  /** These values, all written at one place. */
  public static Mapping of(Map<?, ?> values, Location location) {
    if (values instanceof Mapping mapping) {
      return mapping;
    }
    Builder builder = new Builder(location);
    values.forEach((key, value) -> builder.put(String.valueOf(key), value, location));
    return builder.build();
  }

  /** Collects keys in order. */
  public static final class Builder {
    private final Map<String, Object> values = new LinkedHashMap<>();
    private final Map<String, Location> places = new HashMap<>();
    private final Location location;

    public Builder(Location location) {
      this.location = location;
    }

    public Builder put(String key, @Nullable Object value, Location place) {
      values.put(key, located(value, place));
      places.put(key, place);
      return this;
    }

    public Builder putAll(Mapping other) {
      other.forEach((key, value) -> put(key, value, other.location(key)));
      return this;
    }

    public @Nullable Object get(String key) {
      return values.get(key);
    }

    public Mapping build() {
      return new Mapping(values, places, location);
    }

    private static @Nullable Object located(@Nullable Object value, Location place) {
      if (value instanceof Map<?, ?> map) {
        return of(map, place);
      }
      return value instanceof List<?> list
          ? list.stream().map(item -> located(item, place)).toList()
          : value;
    }
  }

  public Builder toBuilder() {
    return new Builder(location).putAll(this);
  }

  public Location location() {
    return location;
  }

  /** Where the key was written, or else where the mapping starts. */
  public Location location(String key) {
    return places.getOrDefault(key, location);
  }

  public @Nullable String text(String key) {
    Object value = get(key);
    if (value instanceof Map || value instanceof List) {
      throw wrong(key, "a single value");
    }
    return value == null ? null : value.toString();
  }

  public String text(String key, String fallback) {
    String text = text(key);
    return text == null ? fallback : text;
  }

  public String requiredText(String key) {
    String text = text(key);
    if (text == null || text.isBlank()) {
      throw new AccrueException(ErrorCode.PROJECT, location(key), "'" + key + "' is missing");
    }
    return text;
  }

  /** Takes text too, which is what {@code env_var()} gives. */
  public boolean flag(String key, boolean fallback) {
    return switch (text(key, String.valueOf(fallback)).strip().toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw wrong(key, "true or false");
    };
  }

  public long number(String key, long fallback) {
    try {
      return Long.parseLong(text(key, Long.toString(fallback)).strip());
    } catch (NumberFormatException e) {
      throw wrong(key, "a whole number");
    }
  }

  /** One of the options, whatever its letter case. */
  public String choice(String key, String fallback, List<String> options) {
    String given = text(key, fallback).toLowerCase(Locale.ROOT);
    if (get(key) != null && !options.contains(given)) {
      throw wrong(key, "one of " + String.join(", ", options))
          .withHelp(Suggestions.didYouMean(given, options));
    }
    return given;
  }

  /** A list's items; a single value counts as a list of one, and no value as an empty list. */
  public List<?> list(String key) {
    Object value = get(key);
    return value instanceof List<?> list ? list : value == null ? List.of() : List.of(value);
  }

  public List<String> texts(String key) {
    List<String> texts = new ArrayList<>();
    for (Object item : list(key)) {
      if (item == null || item instanceof Map || item instanceof List) {
        throw wrong(key, "a text or a list of texts");
      }
      texts.add(item.toString());
    }
    return texts;
  }

  /** Empty if the key has no value. */
  public Mapping mapping(String key) {
    Object value = get(key);
    if (value == null || value instanceof Mapping) {
      return value == null ? empty(location(key)) : (Mapping) value;
    }
    throw wrong(key, "keys with values");
  }

  public List<Mapping> mappings(String key) {
    if (get(key) instanceof Mapping || !list(key).stream().allMatch(Mapping.class::isInstance)) {
      throw wrong(key, "a list of entries, each starting with '- '");
    }
    return list(key).stream().map(Mapping.class::cast).toList();
  }

  /** Refuses any other key. */
  public Mapping allowOnly(Collection<String> known) {
    for (String key : keySet()) {
      if (!known.contains(key)) {
        String near = Suggestions.didYouMean(key, known);
        throw new AccrueException(ErrorCode.PROJECT, location(key), "unknown key '" + key + "'")
            .withHelp(near != null ? near : "use " + String.join(", ", known));
      }
    }
    return this;
  }

  /** A warning for each key that is unknown and close to a known one. */
  public List<Diagnostic> misspelt(Collection<String> known) {
    List<Diagnostic> warnings = new ArrayList<>();
    for (String key : keySet()) {
      String near = known.contains(key) ? null : Suggestions.didYouMean(key, known);
      if (near != null) {
        warnings.add(new Diagnostic("unknown key '" + key + "' is ignored", location(key), near));
      }
    }
    return warnings;
  }

  /** The error for a key's value. It leaves the value out, which may be a secret. */
  public AccrueException wrong(String key, String expected) {
    return new AccrueException(
        ErrorCode.PROJECT, location(key), "'" + key + "' must be " + expected);
  }

  @Override
  public @Nullable Object get(@Nullable Object key) {
    return key == null ? null : values.get(key);
  }

  @Override
  public boolean containsKey(@Nullable Object key) {
    return key != null && values.containsKey(key);
  }

  @Override
  public Set<Entry<String, Object>> entrySet() {
    return values.entrySet();
  }
}
