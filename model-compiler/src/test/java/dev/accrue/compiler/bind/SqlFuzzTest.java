package dev.accrue.compiler.bind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Seeded changes to the SQL cases. {@code -Daccrue.fuzz=N} multiplies their number. */
class SqlFuzzTest {
  private static final int SCALE = Integer.getInteger("accrue.fuzz", 1);
  private static final Pattern PIECE =
      Pattern.compile("(?s)'[^']*'|\"[^\"]*\"|\\w+|[-<>=!|:/*]+|\\S");
  private static final List<String> NOISE =
      List.of(
          "'", "\"", "`", "\\", "$$", "/*", "--", "#", "\0", "\uD83D\uDE00", "_0", "{", "]", ";");
  private static final List<String> GAPS =
      List.of(" ", "\n\n\n", "\r\n", "\t", " /* 'a\" */ ", " -- it's (\n", "\n/**/\n");

  private final List<SqlCase> cases = SqlCase.all();

  @Test
  void brokenSqlIsAnErrorWithItsLine() {
    int accepted = 0;
    for (int seed = 0; seed < 4_000 * SCALE; seed++) {
      Random random = new Random(seed * 7919L);
      SqlCase base = pick(cases, random);
      String sql = mutated(base.sql(), random);
      Dialect target = pick(List.of(Dialect.values()), random);
      try {
        translate(sql, base.dialect(), target);
        accepted++;
      } catch (AccrueException refused) {
        assertThat(refused).as("seed %d: %s", seed, sql).hasMessageMatching("(?s)m:\\d+: .*");
      } catch (RuntimeException e) {
        throw new AssertionError(
            "seed " + seed + ", " + base.dialect() + " to " + target + ": " + sql, e);
      }
    }
    assertThat(accepted).isPositive();
  }

  @Test
  void spacingAndCommentsChangeNothing() {
    Random random = new Random(1);
    for (SqlCase given : cases) {
      if (given.check().get(0).equals("error") || given.name().startsWith("spelling")) {
        continue;
      }
      String spaced =
          Pattern.compile("('[^']*')|\\s+")
              .matcher(given.sql())
              .replaceAll(match -> match.group(1) != null ? "$1" : pick(GAPS, random));
      assertThat(translate("\uFEFF" + spaced, given.dialect(), Dialect.DUCKDB))
          .as(spaced)
          .isEqualTo(translate(given.sql(), given.dialect(), Dialect.DUCKDB));
    }
  }

  /** A silent misreading would show here: both sides take the changed query, and then disagree. */
  @Test
  void whateverAnEngineAlsoTakesMeansTheSame() throws SQLException {
    // A change could make these endless, or leave ties to decide their rows.
    Pattern unsettled =
        Pattern.compile(
            "(?is).*(recursive|limit|offset|fetch|distinct on|row_number|rows|lag|lead|_agg|array ?\\().*");
    List<SqlCase> own = cases.stream().filter(each -> each.check().get(0).equals("own")).toList();
    List<String> differences = new ArrayList<>();
    int compared = 0;
    try (Engines engines = new Engines()) {
      for (int seed = 0; seed < 6_000 * SCALE; seed++) {
        Random random = new Random(seed * 7919L);
        SqlCase base = pick(own, random);
        String sql = mutated(base.sql(), random);
        String written;
        List<String> expected;
        try {
          written = translate(sql, base.dialect(), base.dialect());
          expected = unsettled.matcher(sql).matches() ? null : sortedRows(engines, base, sql);
        } catch (AccrueException | AssertionError refused) {
          continue;
        }
        if (expected != null) {
          compared++;
          try {
            assertThat(sortedRows(engines, base, written)).isEqualTo(expected);
          } catch (AssertionError e) {
            differences.add(
                "\nseed " + seed + ", " + base.dialect() + ": " + sql + "\n" + e.getMessage());
          }
        }
      }
    }
    assertThat(differences).isEmpty();
    assertThat(compared).isGreaterThan(100);
  }

  private static List<String> sortedRows(Engines engines, SqlCase base, String sql) {
    return engines.run(base.dialect(), sql).rows().stream().sorted().toList();
  }

  /** Chains with no parentheses, which only the engine's own precedence can settle. */
  @Test
  void operatorsGroupAsTheEnginesGroupThem() throws SQLException {
    try (Engines engines = new Engines()) {
      for (int seed = 0; seed < 200 * SCALE; seed++) {
        Random random = new Random(seed * 7919L);
        Dialect dialect = pick(Engines.DIALECTS, random);
        String sql = "select id, " + arithmetic(random) + ", " + logic(random) + " from t";
        List<String> expected = engines.run(dialect, sql).rows();
        for (Dialect engine : Engines.DIALECTS) {
          assertThat(engines.run(engine, translate(sql, dialect, engine)).rows())
              .as("seed %d, %s on %s: %s", seed, dialect, engine, sql)
              .containsExactlyInAnyOrderElementsOf(expected);
        }
      }
    }
  }

  private static String arithmetic(Random random) {
    List<String> operands = List.of("id", "v", "2", "- id", "3", "(id - 4)");
    StringBuilder sql = new StringBuilder(pick(operands, random));
    for (int i = random.nextInt(5); i > 0; i--) {
      sql.append(
          random.nextInt(6) == 0
              ? pick(List.of(" % 3", " % 4"), random)
              : pick(List.of(" + ", " - ", " * ", " & ", " | "), random) + pick(operands, random));
    }
    return sql.toString();
  }

  private static String logic(Random random) {
    StringBuilder sql = new StringBuilder();
    for (int i = random.nextInt(4); i >= 0; i--) {
      sql.append(pick(List.of("", "", "not "), random)).append(arithmetic(random));
      sql.append(
          pick(
              List.of(
                  " = ",
                  " < ",
                  " >= ",
                  " between 1 and ",
                  " not between v and ",
                  " is distinct from "),
              random));
      sql.append(arithmetic(random));
      if (sql.indexOf("distinct") < 0) {
        sql.append(pick(List.of("", "", " is null", " is not true"), random));
      }
      sql.append(i > 0 ? pick(List.of(" and ", " or "), random) : "");
    }
    return sql.toString();
  }

  private String mutated(String sql, Random random) {
    List<String> pieces = pieces(sql);
    for (int changes = 1 + random.nextInt(2); changes > 0 && !pieces.isEmpty(); changes--) {
      int at = random.nextInt(pieces.size());
      List<String> other = pieces(pick(cases, random).sql());
      int from = random.nextInt(other.size());
      switch (random.nextInt(6)) {
        case 0 -> pieces.remove(at);
        case 1 -> pieces.set(at, other.get(from));
        case 2 -> pieces.set(at, pick(pieces, random));
        case 3 -> pieces.add(at, pick(NOISE, random));
        case 4 -> pieces.subList(at, Math.min(pieces.size(), at + random.nextInt(6))).clear();
        default ->
            pieces.addAll(
                at, other.subList(from, Math.min(other.size(), from + 1 + random.nextInt(5))));
      }
    }
    return String.join(" ", pieces);
  }

  private static List<String> pieces(String sql) {
    return new ArrayList<>(PIECE.matcher(sql).results().map(MatchResult::group).toList());
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static String translate(String sql, Dialect from, Dialect to) {
    return SqlCompiler.translate(SqlText.of(sql, "m"), from, to, Engines.TABLES);
  }
}
