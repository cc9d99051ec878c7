package dev.accrue.engine.differential;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.zetasql.ZetaSql;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Invented models over invented events must give what DuckDB or PostgreSQL gives for their plain
 * SELECT. A case is one model with a table or view, compared after each round of events. {@code
 * -Daccrue.cases=10000} runs more of them, and {@code -Daccrue.seed=N} starts at that project.
 */
class InventedModelsTest {
  private static final int MODELS_IN_A_PROJECT = 60;
  private static final int MAX_FINDINGS = 12;
  private static final int CASES = Integer.getInteger("accrue.cases", 180);
  private static final long FIRST_SEED = Long.getLong("accrue.seed", 0);

  @TempDir Path directory;

  private final List<String> findings = new ArrayList<>();
  private final Map<String, Integer> counts = new TreeMap<>();

  @Test
  void streamedTablesAndScopedJobsEqualThePlainSelect() throws Exception {
    for (long seed = FIRST_SEED; compared() < CASES && findings.size() < MAX_FINDINGS; seed++) {
      run(new Trial(seed, MODELS_IN_A_PROJECT, false), false, seed % 3 == 0 ? 3 : 2);
    }
    System.out.println(compared() + " cases: " + counts);
    assertThat(findings).isEmpty();
    assertThat(counts).containsKeys("stream merge", "warehouse merge", "warehouse rebuild");
    assertThat(counts.get("with rows")).isGreaterThan(compared() * 2 / 3);
  }

  @Test
  void soDoChainsOfPicksAndAggregates() throws Exception {
    for (long seed = FIRST_SEED; compared() < CASES / 2 && findings.size() < MAX_FINDINGS; seed++) {
      run(new Trial(seed, MODELS_IN_A_PROJECT, true), false, 3);
    }
    System.out.println(compared() + " cases: " + counts);
    assertThat(findings).isEmpty();
    assertThat(counts).containsKeys("1 steps", "2 steps", "3 steps");
    assertThat(counts.get("with rows")).isGreaterThan(compared() / 2);
  }

  @Test
  void soDoModelsInBigQuerysDialectByZetaSql() throws Exception {
    assumeTrue(ZetaSql.isOn(), "needs the Maven profile zetasql");
    for (long seed = FIRST_SEED; compared() < CASES && findings.size() < MAX_FINDINGS; seed++) {
      run(new Trial(seed, MODELS_IN_A_PROJECT, seed % 2 == 1, Dialect.BIGQUERY), false, 2);
    }
    System.out.println(compared() + " cases: " + counts);
    assertThat(findings).isEmpty();
    assertThat(counts).containsKeys("stream merge", "warehouse merge");
  }

  @Test
  void soTheyDoThroughABrokerAndRestarts() throws Exception {
    for (long project = 0; project <= CASES / 1000; project++) {
      run(new Trial(FIRST_SEED + project, 8, project % 2 == 0), true, 2);
    }
    System.out.println(compared() + " cases on a broker: " + counts);
    assertThat(findings).isEmpty();
    assertThat(counts.keySet()).anyMatch(job -> job.startsWith("stream"));
  }

  private void run(Trial trial, boolean onBroker, int rounds) throws SQLException, IOException {
    trial.run(directory, onBroker, rounds);
    MoreFiles.deleteDirectoryContents(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    System.out.println(trial + trial.counts.toString());
    trial.findings.forEach(System.out::println);
    findings.addAll(trial.findings);
    trial.counts.forEach((job, count) -> counts.merge(job, count, Integer::sum));
  }

  private int compared() {
    return counts.getOrDefault("with rows", 0) + counts.getOrDefault("without rows", 0);
  }
}
