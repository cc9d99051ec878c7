package dev.accrue.compiler.bind;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.compiler.zetasql.ZetaSql;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Aggregates that are rewritten for BigQuery give on ZetaSQL what their text does on PostgreSQL.
 */
class BigQueryAggregatesTest {
  private static final List<String> QUERIES =
      List.of(
          "select k, array_to_string(array_agg(id order by v, id), ',') from t group by k",
          "select array_to_string(array_agg(distinct v order by v), ',') as a from t group by k order by 1 limit 2",
          "select (array_agg(distinct v order by v))[1], (array_agg(distinct v order by v desc))[1] from t",
          "select id, array_to_string(array_agg(id) over (partition by id), ',') from t",
          "select id, sum(id) over (order by v), sum(id) over (order by v desc range between 10 preceding and current row) from t",
          "select k, (100 * percentile_cont(0.33) within group (order by v))::int, percentile_disc(0.5) within group (order by v) from t group by k");

  @Test
  void translationsGiveTheSameRows() throws SQLException {
    ZetaSql zeta = ZetaSql.shared();
    try (Engines engines = new Engines()) {
      String table =
          engines
              .run(
                  Dialect.POSTGRES,
                  "select format('select %s as id, %L as k, %s as v', id, k, coalesce(v::text, 'null')) from t")
              .rows()
              .stream()
              .collect(joining(" union all ", "(", ")"));
      for (String query : QUERIES) {
        Plan plan = SqlCompiler.plan(SqlText.of(query, "m"), Dialect.POSTGRES, Engines.TABLES);
        String sql = SqlWriter.write(plan, Dialect.BIGQUERY, name -> table);
        assertThat(zeta.query(sql).rows())
            .as(sql)
            .map(row -> row.stream().map(String::valueOf).collect(joining("|")))
            .containsExactlyInAnyOrderElementsOf(engines.run(Dialect.POSTGRES, query).rows());
      }
    }
  }
}
