package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.zetasql.ZetaSql;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** ZetaSQL, in BigQuery's place. */
final class ZetaEngine implements Engine {
  private final ZetaSql.Database database;

  ZetaEngine() throws SQLException {
    String rows =
        IntStream.range(0, Sample.ROWS).mapToObj(ZetaEngine::row).collect(joining(" union all "));
    database = ZetaSql.shared().database(Map.of("samples", ZetaSql.shared().query(rows)));
  }

  private static String row(int row) {
    Batch batch = Sample.BATCH;
    return IntStream.range(0, batch.columns().size())
        .mapToObj(
            i ->
                Literals.write(BIGQUERY, batch.vector(i).type(), batch.vector(i).get(row))
                    + " as "
                    + batch.columns().get(i).name())
        .collect(joining(", ", "select " + row + " as id, ", ""));
  }

  @Override
  public Dialect dialect() {
    return BIGQUERY;
  }

  @Override
  public Answer ask(String query, SqlType expected) throws SQLException {
    ZetaSql.Result result = database.query(query);
    Map<Integer, Object> values = new HashMap<>();
    for (List<Object> row : result.rows()) {
      values.put(Math.toIntExact((Long) row.get(0)), asExpected(expected, row.get(1)));
    }
    return new Answer(result.columns().get(1).type(), values);
  }

  /** BigQuery holds a map as an array of keys with values. */
  private static Object asExpected(SqlType expected, Object value) {
    if (expected.kind() != SqlType.Kind.MAP || !(value instanceof List<?> entries)) {
      return value;
    }
    Map<Object, Object> map = new LinkedHashMap<>();
    entries.forEach(entry -> map.put(((List<?>) entry).get(0), ((List<?>) entry).get(1)));
    return map;
  }

  @Override
  public void close() throws SQLException {
    database.close();
  }
}
