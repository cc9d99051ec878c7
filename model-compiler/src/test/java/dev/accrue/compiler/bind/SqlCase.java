package dev.accrue.compiler.bind;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * One case from the files under {@code sql/}. It begins with {@code === what it shows | dialects}
 * and has the query. What may follow says what is expected:
 *
 * <ul>
 *   <li>nothing: the rows and column names that the dialect's own engine gives
 *   <li>{@code --- rows}: a line for each row, its values joined by bars
 *   <li>{@code --- duckdb}: a query that gives the same rows on DuckDB
 *   <li>{@code --- error LINE}: text that the message holds
 *   <li>{@code --- written DIALECT}: the exact translation
 * </ul>
 */
record SqlCase(String name, Dialect dialect, String sql, List<String> check, String expected) {
  private static final List<String> FILES =
      List.of(
          "select", "joins", "groups", "windows", "subqueries", "spelling", "errors", "written");

  static List<SqlCase> all() {
    List<SqlCase> cases = new ArrayList<>();
    for (String file : FILES) {
      for (String block : Splitter.onPattern("(?m)^=== ").omitEmptyStrings().split(read(file))) {
        List<String> head = Splitter.on('\n').limit(2).splitToList(block);
        List<String> title = Splitter.on(" | ").splitToList(head.get(0));
        List<String> parts = Splitter.on("\n--- ").splitToList(head.get(1).stripTrailing());
        List<String> result =
            Splitter.on('\n')
                .limit(2)
                .splitToList((parts.size() > 1 ? parts.get(1) : "own") + "\n");
        for (String dialect : Splitter.on(' ').split(title.get(1))) {
          cases.add(
              new SqlCase(
                  file + ": " + title.get(0) + " (" + dialect + ")",
                  Dialect.named(dialect),
                  parts.get(0),
                  Splitter.on(' ').splitToList(result.get(0)),
                  result.get(1).strip()));
        }
      }
    }
    return cases;
  }

  static String read(String file) {
    try {
      return Resources.toString(Resources.getResource("sql/" + file + ".sql"), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  SqlText text() {
    return SqlText.of(sql, "model.sql");
  }
}
