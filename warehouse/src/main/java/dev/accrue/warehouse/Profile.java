package dev.accrue.warehouse;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One output of {@code profiles.yml}. It holds secrets, so it has no text of its own. */
public final class Profile {
  private final Map<String, Object> settings;

  public Profile(Map<String, Object> settings) {
    this.settings = new HashMap<>(settings);
  }

  /** The first that is set of a setting's spellings. */
  public Optional<String> text(String... spellings) {
    return Arrays.stream(spellings)
        .map(settings::get)
        .filter(Objects::nonNull)
        .map(Object::toString)
        .filter(value -> !value.isEmpty())
        .findFirst();
  }

  public String required(String... spellings) {
    return text(spellings)
        .orElseThrow(
            () ->
                new AccrueException(
                    ErrorCode.CONNECTION_SETTINGS,
                    "the target in profiles.yml has no '" + spellings[0] + "'"));
  }

  public Optional<Long> number(String... spellings) {
    try {
      return text(spellings).map(value -> new BigDecimal(value.strip()).longValueExact());
    } catch (NumberFormatException | ArithmeticException e) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          "'" + spellings[0] + "' in profiles.yml must be a whole number");
    }
  }

  public Map<String, Object> map(String key) {
    return asMap(key, settings.get(key));
  }

  /** A list of settings, where a lone value counts as a list of one. */
  public List<?> list(String key) {
    Object value = settings.get(key);
    return value == null ? List.of() : value instanceof List<?> list ? list : List.of(value);
  }

  public List<Map<String, Object>> maps(String key) {
    return list(key).stream().map(item -> asMap(key, item)).toList();
  }

  private static Map<String, Object> asMap(String key, @Nullable Object value) {
    Map<String, Object> map = new LinkedHashMap<>();
    if (value instanceof Map<?, ?> entries) {
      entries.forEach((name, item) -> map.put(String.valueOf(name), item));
    } else if (value != null) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          "'" + key + "' in profiles.yml must hold names with values");
    }
    return map;
  }
}
