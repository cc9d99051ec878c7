package dev.accrue.compiler.parse;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.util.Set;

/** The words that have a part in the grammar. */
final class Words {
  /** Never a column, a table or an alias without AS, in any of the dialects. */
  static final Set<String> RESERVED =
      of(
          """
          select from where group having order limit union intersect except on using join inner
          cross natural as and or not in is case when then else end asc desc distinct with null
          true false into for between
          """);

  /** The words that begin a clause after the select list. */
  static final Set<String> CLAUSES =
      of("from where group having qualify window order limit offset fetch union intersect except");

  static final Set<String> JOINS = of("natural inner left right full cross outer join");

  /** The units that SQL itself allows after an interval's quantity. */
  static final Set<String> STANDARD_UNITS = of("year month day hour minute second");

  static final Set<String> UNITS =
      of(
          """
          year quarter month week day hour minute second millisecond microsecond years quarters
          months weeks days hours minutes seconds milliseconds microseconds
          """);

  private Words() {}

  static Set<String> of(String words) {
    return Set.copyOf(Splitter.on(CharMatcher.whitespace()).omitEmptyStrings().splitToList(words));
  }
}
