package dev.accrue.warehouse.bigquery;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** BigQuery SQL as words, names, literals and signs, without its comments. */
record Tokens(List<String> all) {
  private static final Pattern TOKEN =
      Pattern.compile(
          "(--[^\\n]*+|#[^\\n]*+|/\\*.*?\\*/)|[rRbB]?'(?:[^'\\\\]++|\\\\.)*+'|[rRbB]?\"(?:[^\"\\\\]++|\\\\.)*+\"|`(?:[^`\\\\]++|\\\\.)*+`"
              + "|\\d+\\.?\\d*(?:[eE][-+]?\\d+)?|[@\\w]+|[<>!]=|<>|\\|\\||=>|\\S",
          Pattern.DOTALL);

  static Tokens of(String sql) {
    return new Tokens(
        TOKEN
            .matcher(sql)
            .results()
            .filter(token -> token.group(1) == null)
            .map(token -> token.group())
            .toList());
  }

  int size() {
    return all.size();
  }

  /** The token as written, or nothing outside the list. */
  String at(int index) {
    return index >= 0 && index < size() ? all.get(index) : "";
  }

  /** The token in lower case. */
  String word(int index) {
    return at(index).toLowerCase(Locale.ROOT);
  }

  /** Whether the tokens from this one on are the words of the phrase. */
  boolean has(int index, String phrase) {
    List<String> words = Splitter.on(' ').splitToList(phrase);
    return IntStream.range(0, words.size()).allMatch(i -> word(index + i).equals(words.get(i)));
  }

  Tokens slice(int from, int to) {
    return new Tokens(all.subList(from, to));
  }

  Tokens from(int index) {
    return slice(index, size());
  }

  /** The first of these words at this depth of parentheses, or else where that depth ends. */
  int find(int from, String... words) {
    int depth = 0;
    for (int i = from; i < size(); i++) {
      if (depth == 0 && (at(i).equals(")") || List.of(words).contains(word(i)))) {
        return i;
      }
      depth += at(i).equals("(") ? 1 : at(i).equals(")") ? -1 : 0;
    }
    return size();
  }

  /** The parts between the separators outside parentheses. The AND of a BETWEEN parts nothing. */
  List<Tokens> split(String separator) {
    List<Tokens> parts = new ArrayList<>();
    for (int start = 0, end; start < size(); start = end + 1) {
      end = find(start, separator);
      if (separator.equals("and") && find(start, "between") < end) {
        end = find(end + 1, separator);
      }
      if (end > start) {
        parts.add(slice(start, end));
      }
    }
    return parts;
  }

  /** Where the dotted name that starts here ends. */
  int endOfName(int start) {
    return at(start + 1).equals(".") ? endOfName(start + 2) : start + 1;
  }

  /** The parts of the dotted name that starts here. */
  List<String> name(int start) {
    return Splitter.on('.')
        .splitToList(
            String.join("", all.subList(start, Math.min(size(), endOfName(start))))
                .replace("`", ""));
  }

  /** The value of a string literal. */
  String string(int index) {
    String literal = at(index);
    return Pattern.compile("\\\\(x00|.)", Pattern.DOTALL)
        .matcher(literal.substring(1, literal.length() - 1))
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    Map.of("n", "\n", "r", "\r", "t", "\t", "x00", "\0")
                        .getOrDefault(escape.group(1), escape.group(1))));
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < size(); i++) {
      text.append(i == 0 || at(i).equals(".") || at(i - 1).equals(".") ? "" : " ").append(at(i));
    }
    return text.toString();
  }
}
