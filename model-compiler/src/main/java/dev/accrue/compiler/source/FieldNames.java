package dev.accrue.compiler.source;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The project's names at one level of an event, and how a producer's spelling finds one. */
public final class FieldNames {
  private static final int SEVERAL = -1;
  private static final List<Likeness> STRONGEST_FIRST =
      List.of(Likeness.EXACT, Likeness.OTHER_CASE, Likeness.SAME_LETTERS);

  /** From the weakest to the strongest. */
  public enum Likeness {
    /** {@code messageId} and {@code message_id}. */
    SAME_LETTERS,
    OTHER_CASE,
    EXACT
  }

  /** Which name was found, and how closely. */
  public record Match(int position, Likeness likeness) {}

  private final Map<Likeness, Map<String, Integer>> positions = new EnumMap<>(Likeness.class);

  public FieldNames(List<String> names) {
    for (Likeness likeness : STRONGEST_FIRST) {
      Map<String, Integer> byForm = new HashMap<>();
      for (int position = 0; position < names.size(); position++) {
        byForm.merge(form(likeness, names.get(position)), position, (one, other) -> SEVERAL);
      }
      positions.put(likeness, byForm);
    }
  }

  /** The one name that is most like {@code wanted}; null if none is, or several are equally. */
  public @Nullable Match find(String wanted) {
    for (Likeness likeness : STRONGEST_FIRST) {
      Integer position =
          Objects.requireNonNull(positions.get(likeness)).get(form(likeness, wanted));
      if (position != null) {
        return position == SEVERAL ? null : new Match(position, likeness);
      }
    }
    return null;
  }

  private static String form(Likeness likeness, String name) {
    return switch (likeness) {
      case EXACT -> name;
      case OTHER_CASE -> name.toLowerCase(Locale.ROOT);
      case SAME_LETTERS -> letters(name);
    };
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
