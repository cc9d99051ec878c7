package dev.accrue.warehouse.publish;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.duckdb.DuckDb;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** DuckDB judges the conditions: which of many values meet them, by its own truncation. */
class PartitionsTest {
  private final Warehouse duckDb = DuckDb.open(new Profile(Map.of()), Path.of("."));

  @AfterEach
  void close() {
    duckDb.close();
  }

  @ParameterizedTest
  @CsvSource({
    "date,DAY",
    "date,MONTH",
    "date,YEAR",
    "timestamp,HOUR",
    "timestamp,MONTH",
    "timestamptz,DAY",
    "timestamptz,YEAR"
  })
  void conditionHoldsForExactlyTheRowsOfTheChangedPeriods(String type, Layout.Granularity unit) {
    // The first, the second and the last microsecond of each hour, on both sides of 1970.
    duckDb.execute(
        """
        create table t as
        select cast(timestamp '1968-12-01' + to_hours(i) + to_microseconds(d) as %s) as v, i %% 9001 in (5, 30, 2300) as changed
        from range(17000) r(i), (values (0), (1), (-1)) o(d)
        union all select null, true"""
            .formatted(type));

    assertCondition(unit, null, "date_trunc('" + unit + "', v)");
  }

  @Test
  void integersOutsideTheRangeChangeOnlyTheirOwnSide() {
    duckDb.execute(
        "create table t as select i as v, i in (-30, -1, 12, 24) as changed from range(-40, 40) r(i)");

    assertCondition(
        Layout.Granularity.DAY,
        new Layout.Range(-10, 25, 10),
        "case when v < -10 then -9 when v >= 25 then 9 else (v + 10) // 10 end");
  }

  private void assertCondition(Layout.Granularity unit, Layout.Range range, String partition) {
    Batch changed = duckDb.query("select v from t where changed");
    var by = new Layout.Partitioning("v", changed.vector(0).type(), unit, range);
    Layout layout = new Layout(by, false, List.of(), null, List.of(), false);
    Partitions partitions =
        Partitions.of(new TableSpec(TableName.of("main", "t"), changed.columns(), layout))
            .orElseThrow();
    partitions.add(changed.vector(0));
    String expected =
        "p in (select p from u where changed and p is not null) or (v is null and changed)";
    Function<String, Object> count =
        condition ->
            duckDb
                .query(
                    "with u as (select *, %s as p from t) select count(*) from u where %s"
                        .formatted(partition, condition))
                .row(0)
                .get(0);

    assertThat(
            count.apply(
                "coalesce(%s, false) <> coalesce(%s, false)"
                    .formatted(partitions.condition(Dialect.DUCKDB, ""), expected)))
        .isEqualTo(0L);
    assertThat(
            count.apply(
                "(%s) and not coalesce(%s, false)"
                    .formatted(expected, partitions.condition(Dialect.DUCKDB, "", 2))))
        .isEqualTo(0L);
    assertThat(
            partitions.split(2).stream()
                .mapToLong(group -> (Long) count.apply(group.condition(Dialect.DUCKDB, "")))
                .sum())
        .isEqualTo(count.apply(expected));
  }
}
