package dev.accrue.compiler.diagnostic;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Offers the known name that a misspelt one probably meant. */
public final class Suggestions {
  private Suggestions() {}

  /** A help line that names the nearest of {@code known}, or null if none is near. */
  public static @Nullable String didYouMean(String given, Collection<String> known) {
    String wanted = given.toLowerCase(Locale.ROOT);
    int limit = wanted.length() < 5 ? 1 : 2;
    return known.stream()
        .filter(name -> Math.abs(name.length() - wanted.length()) <= limit)
        .filter(name -> edits(wanted, name) <= limit)
        .min(
            Comparator.comparingInt((String name) -> edits(wanted, name))
                .thenComparing(name -> name))
        .map(name -> "did you mean '" + name + "'?")
        .orElse(null);
  }

  /** Insertions, deletions, replacements and swaps of neighbours each count as one edit. */
  private static int edits(String a, String name) {
    String b = name.toLowerCase(Locale.ROOT);
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length()][b.length()];
  }
}
