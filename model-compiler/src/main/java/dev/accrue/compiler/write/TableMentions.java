package dev.accrue.compiler.write;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes SQL that may not be parsed read something else in a table's place. */
public final class TableMentions {
  /** What may follow a table in FROM that has no alias. */
  private static final Pattern NO_ALIAS =
      Pattern.compile(
          "(?is)(?:\\s|--[^\\n]*+|/\\*.*?\\*/)*+(?:[,);]|\\z|(?:where|group|having|qualify|window|order|limit|offset|fetch"
              + "|union|intersect|except|minus|join|inner|left|right|full|cross|natural|asof|semi|anti|positional"
              + "|on|using|pivot|unpivot|tablesample|select)\\b)");

  private TableMentions() {}

  /**
   * {@code relation} is a quoted name or a query in parentheses. The table's name stays its alias.
   */
  public static String replace(String sql, Dialect dialect, TableName table, String relation) {
    String name = dialect.quote(table.name());
    return Pattern.compile("(?<![.'])" + Pattern.quote(dialect.quote(table)) + "(?!')")
        .matcher(sql)
        .replaceAll(
            use -> {
              if (sql.startsWith(".", use.end())) {
                return Matcher.quoteReplacement(name);
              }
              boolean unnamed = NO_ALIAS.matcher(sql).region(use.end(), sql.length()).lookingAt();
              return Matcher.quoteReplacement(relation + (unnamed ? " as " + name : ""));
            });
  }
}
