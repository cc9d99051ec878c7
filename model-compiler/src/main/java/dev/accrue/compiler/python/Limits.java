package dev.accrue.compiler.python;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;

/** How large a template's values may grow. */
public final class Limits {
  public static final int CHARACTERS = 16_000_000;
  public static final int ITEMS = 1_000_000;

  private Limits() {}

  public static void checkCharacters(double count) {
    if (count > CHARACTERS) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "a text grew past the limit of " + CHARACTERS + " characters");
    }
  }

  public static void checkItems(double count) {
    if (count > ITEMS) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "a list grew past the limit of " + ITEMS + " items");
    }
  }

  public static String repeat(String text, long times) {
    checkCharacters((double) text.length() * times);
    return text.isEmpty() || times <= 0 ? "" : text.repeat((int) times);
  }

  /** Python's {@code separator.join}, which stops as soon as the result is too long. */
  public static String join(String separator, List<?> items, Function<Object, String> text) {
    StringJoiner joined = new StringJoiner(separator);
    for (Object item : items) {
      checkCharacters(joined.add(text.apply(item)).length());
    }
    return joined.toString();
  }
}
