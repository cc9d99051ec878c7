package dev.accrue.compiler.diagnostic;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Shortens text that may quote an event, which can be megabytes of someone's data. The middle goes,
 * because the cause is usually said before or after the value.
 */
public final class Excerpt {
  /** A line's worth. */
  public static final int LINE = 240;

  private static final String GAP = " ... ";

  private Excerpt() {}

  /** One line, with no control character that could forge another or steer a terminal. */
  public static String line(String text) {
    return CharMatcher.javaIsoControl().replaceFrom(shorten(text, LINE), ' ');
  }

  /** About so many lines of at most that width. */
  public static String lines(String text, int count, int width) {
    if (text.length() <= width && text.indexOf('\n') < 0) {
      return text;
    }
    List<String> all = List.of(text.split("\n", -1));
    Stream<String> kept =
        all.size() <= count
            ? all.stream()
            : Stream.of(
                    all.subList(0, count / 2),
                    List.of(GAP.strip()),
                    all.subList(all.size() - count / 2, all.size()))
                .flatMap(List::stream);
    return kept.map(line -> shorten(line, width)).collect(Collectors.joining("\n"));
  }

  private static String shorten(String text, int width) {
    if (text.length() <= width) {
      return text;
    }
    // A secret that was cut in two would no longer be recognised.
    String hidden = Secrets.hide(text);
    int half = (width - GAP.length()) / 2;
    return hidden.length() <= width
        ? hidden
        : hidden.substring(0, boundary(hidden, half))
            + GAP
            + hidden.substring(boundary(hidden, hidden.length() - half + 1));
  }

  private static int boundary(String text, int index) {
    return Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
  }
}
