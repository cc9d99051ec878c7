package dev.accrue.engine.cloud;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.project.Selection;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.run.CompileTask;
import dev.accrue.engine.run.RunRequest;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Three projects on both cloud warehouses: the SQL that they compile to, and what it builds. */
class CloudProjectsTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "likes,BIGQUERY",
    "likes,REDSHIFT",
    "climate,BIGQUERY",
    "climate,REDSHIFT",
    "ratings,BIGQUERY",
    "ratings,REDSHIFT"
  })
  void compilesToTheGoldenSql(String name, Dialect target) throws Exception {
    try (CloudProject project = new CloudProject(name, target, directory)) {
      project.run(RunRequest.Task.SEED, false);
      assertThat(
              new CompileTask(project.files.workspace(), Selection.ALL, false).compile().errors())
          .isZero();
    }
    String sql = scripts("run/" + name + "/models") + scripts("accrue/stream");
    Path golden =
        CloudProject.RESOURCES.resolve("golden/" + target.adapterType() + "/" + name + ".sql");
    if ("update".equals(System.getProperty("accrue.golden"))) {
      Files.createDirectories(golden.getParent());
      Files.writeString(golden, sql);
    }

    assertThat(sql).isEqualTo(Files.readString(golden));
  }

  @ParameterizedTest
  @EnumSource(names = {"BIGQUERY", "REDSHIFT"})
  void climateBuildsEveryMaterializationTwice(Dialect target) throws Exception {
    try (CloudProject climate = new CloudProject("climate", target, directory)) {
      climate.run(RunRequest.Task.SEED, false);
      climate.run(RunRequest.Task.RUN, false);
      Path seed = directory.resolve("seeds/daily.csv");
      Files.writeString(seed, Files.readString(seed) + "2024-03-10,30.0,35.5,1.5,1000.5\n");
      climate.run(RunRequest.Task.SEED, false);
      climate.run(RunRequest.Task.BUILD, false);

      for (String model :
          List.of("weekly-view", "weekly_table", "weekly_incremental", "weekly_materialized")) {
        assertThat(climate.rows("week, meantemp", model, ""))
            .as(model)
            .containsExactlyInAnyOrder(
                List.of(LocalDate.of(2024, 2, 25), 21.5),
                List.of(LocalDate.of(2024, 3, 3), 26.0),
                List.of(LocalDate.of(2024, 3, 10), 30.0));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BIGQUERY", "REDSHIFT"})
  void ratingsStreamsBesideItsWarehouseJobs(Dialect target) throws Exception {
    try (CloudProject ratings = new CloudProject("ratings", target, directory)) {
      ratings.useTopic("ratings");
      ratings.run(RunRequest.Task.SEED, false);
      String header = "user_id,movie_id,rating,rated_at\n";
      try (var stream = ratings.stream()) {
        ratings.produce(
            "lake.ratings", header + "1,1,9,2024-02-01 10:00:00\n1,3,5,2024-04-01 10:00:00\n");
        stream.awaitIdle();
        ratings.produce("lake.ratings", header + "2,1,6,2024-01-01 10:00:00\n");
        stream.awaitIdle();
      }

      assertThat(ratings.rows("*", "agg_genre_quarter", ""))
          .containsExactlyInAnyOrder(
              List.of("Drama", LocalDate.of(2024, 1, 1), 2L, 15L),
              List.of("Unknown", LocalDate.of(2024, 4, 1), 1L, 5L));
      assertThat(ratings.rows("*", "top_movies", "")).containsExactly(List.of(1L, 2L, 1L));
      assertThat(ratings.rows("whole_stars, mean_stars", "movie_stats", ""))
          .containsExactly(List.of(7L, 7.5));
      ratings.run(RunRequest.Task.TEST, false);
    }
  }

  @Test
  void projectCanMakeItsSurrogateKeysWithFnvHash() throws Exception {
    try (CloudProject ratings = new CloudProject("ratings", Dialect.REDSHIFT, directory)) {
      ratings.configure(
          "dbt_project.yml",
          "dispatch: [{macro_namespace: dbt_utils, search_order: [ratings, dbt_utils]}]");
      ratings.files.write(
          "macros/keys.sql",
          "{% macro redshift__generate_surrogate_key(fields) %}fnv_hash(cast({{ fields[0] }} as varchar(20))){% endmacro %}");

      ratings.run(RunRequest.Task.SEED, false);
      ratings.run(RunRequest.Task.RUN, false);

      // FNV-1a of the one byte "1".
      long key =
          new BigInteger("cbf29ce484222325", 16)
              .xor(BigInteger.valueOf(49))
              .multiply(new BigInteger("100000001b3", 16))
              .longValue();
      assertThat(ratings.rows("movie_id, movie_key", "dim_movie", "")).contains(List.of(1L, key));
    }
  }

  private String scripts(String folder) throws IOException {
    Path root = directory.resolve("target");
    if (!Files.exists(root.resolve(folder))) {
      return "";
    }
    StringBuilder sql = new StringBuilder();
    try (Stream<Path> paths = Files.walk(root.resolve(folder))) {
      for (Path file :
          paths.filter(path -> path.toString().matches("(?!.*\\.yml).*\\.sql")).sorted().toList()) {
        sql.append("-- ")
            .append(root.relativize(file))
            .append('\n')
            .append(Files.readString(file).strip())
            .append("\n\n");
      }
    }
    // The example partitions are those of the day on which the test runs.
    return sql.toString()
        .replaceAll(
            "between date '[\\d-]+' and date '[\\d-]+'", "between date 'FIRST' and date 'LAST'");
  }
}
