package dev.accrue.compiler.source;

import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How a producer's spelling of a name finds the project's. */
public final class FieldNames {
  /** From the weakest to the strongest. */
  public enum Likeness {
    /** {@code messageId} and {@code message_id}. */
    SAME_LETTERS,
    OTHER_CASE,
    EXACT
  }

  /** Which name was found, and how closely. */
  public record Match(int position, Likeness likeness) {}

  private FieldNames() {}

  /** The one name that is most like {@code wanted}; null if none is, or several are equally. */
  public static @Nullable Match find(List<String> names, String wanted) {
    if (names.contains(wanted)) {
      return new Match(names.indexOf(wanted), Likeness.EXACT);
    }
    Match match = only(names, wanted, name -> name.toLowerCase(Locale.ROOT), Likeness.OTHER_CASE);
    return match != null ? match : only(names, wanted, FieldNames::letters, Likeness.SAME_LETTERS);
  }

  private static @Nullable Match only(
      List<String> names, String wanted, UnaryOperator<String> form, Likeness likeness) {
    String key = form.apply(wanted);
    int[] alike =
        IntStream.range(0, names.size())
            .filter(i -> form.apply(names.get(i)).equals(key))
            .toArray();
    return alike.length == 1 ? new Match(alike[0], likeness) : null;
  }

  /** A mark at the start stays: {@code _id} and {@code @type} are other fields than id and type. */
  private static String letters(String name) {
    StringBuilder letters = new StringBuilder(name.length());
    boolean started = false;
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      started |= Character.isLetterOrDigit(c);
      if (!started || "_- .".indexOf(c) < 0) {
        letters.append(Character.toLowerCase(c));
      }
    }
    return letters.toString();
  }
}
