package dev.accrue.warehouse.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.publish.TableSql;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ValuesContractTest extends Contract {
  private static final String AWKWARD = "it's \"q\" \\N \\ \t\n\r {a,b} ? $1 İı 😀 -- /* ` ";

  /** The clocks of the tests' zone, Pacific/Chatham, skip this time. */
  private static final LocalDateTime SKIPPED = LocalDateTime.parse("2020-09-27T02:50:00.000001");

  @Test
  void scalarsComeBackAsTheyWent() {
    Map<SqlType, List<Object>> values = new LinkedHashMap<>();
    values.put(SqlType.BOOLEAN, row(true, false, true));
    values.put(SqlType.INT16, row(-32768L, 32767L, 0L));
    values.put(SqlType.INT32, row(-2147483648L, 2147483647L, 0L));
    values.put(SqlType.INT64, row(Long.MIN_VALUE, Long.MAX_VALUE, 0L));
    values.put(SqlType.FLOAT32, row(1.5, (double) 0.1f, Double.NEGATIVE_INFINITY));
    values.put(SqlType.FLOAT64, row(0.1 + 0.2, -Double.MAX_VALUE, Double.POSITIVE_INFINITY));
    values.put(SqlType.decimal(38, 0), decimals("9".repeat(20), "-" + "9".repeat(20), "0"));
    values.put(SqlType.decimal(4, 2), decimals("-99.99", "0.00", "0.10"));
    values.put(
        SqlType.decimal(38, 9), decimals("-" + "9".repeat(29) + ".999999999", "1.000000001", "0"));
    values.put(SqlType.STRING, row(AWKWARD, "", "x".repeat(300)));
    values.put(SqlType.BYTES, row(new byte[] {0, -1, '\\', '\''}, new byte[0], new byte[30]));
    values.put(
        SqlType.DATE,
        row(LocalDate.of(1, 1, 1), LocalDate.of(1582, 10, 10), LocalDate.of(9999, 12, 31)));
    values.put(
        SqlType.TIME, row(LocalTime.MIDNIGHT, LocalTime.parse("23:59:59.999999"), LocalTime.NOON));
    values.put(
        SqlType.DATETIME,
        row(
            SKIPPED,
            LocalDateTime.of(1, 1, 1, 0, 0),
            LocalDateTime.parse("1582-10-10T23:59:59.999999")));
    values.put(
        SqlType.TIMESTAMP,
        row(
            Instant.parse("9999-12-31T23:59:59.999999Z"),
            Instant.parse("0001-01-01T00:00:00Z"),
            Instant.parse("1969-12-31T23:59:59.000001Z")));
    values.put(SqlType.JSON, row("[1]", "\"x\"", "null"));
    if (dialect != Dialect.REDSHIFT) {
      values.put(
          SqlType.INTERVAL,
          row(
              new Interval(14, -3, 1),
              new Interval(0, 0, 0),
              new Interval(-1, 2, -90_000_000_001L)));
    }
    assertRoundTrip(values);
  }

  @Test
  void nestedValuesComeBackAsTheyWent() {
    assumeTrue(dialect != Dialect.REDSHIFT, "the stand-in has no SUPER");
    Map<SqlType, List<Object>> values = new LinkedHashMap<>();
    values.put(SqlType.array(SqlType.STRING), row(row(AWKWARD, "NULL", ""), row(), row("a")));
    values.put(SqlType.array(SqlType.DATETIME), row(row(SKIPPED), row(), row(SKIPPED, SKIPPED)));
    values.put(
        SqlType.array(SqlType.BYTES),
        row(row((Object) new byte[] {'\\', 0}), row(), row((Object) new byte[0])));
    if (dialect != Dialect.POSTGRES) {
      SqlType line =
          SqlType.struct(
              List.of(
                  new Column("at", SqlType.TIMESTAMP),
                  new Column("tags", SqlType.array(SqlType.INT32)),
                  new Column("price", SqlType.decimal(6, 2))));
      List<Object> full =
          row(Instant.parse("1500-01-01T01:02:03.000004Z"), row(1L, 2L), new BigDecimal("1.25"));
      List<Object> sparse = row(null, row(), null);
      values.put(line, row(full, sparse, full));
      values.put(SqlType.array(line), row(row(full, sparse), row(), row(sparse)));
      values.put(
          SqlType.struct(List.of(new Column("line", line), DAY)),
          row(row(full, null), row(null, LocalDate.of(1, 1, 1)), row(sparse, null)));
      if (dialect == Dialect.DUCKDB) {
        values.put(
            SqlType.map(SqlType.STRING, line),
            row(Map.of(AWKWARD, full), Map.of(), Collections.singletonMap("a", null)));
        values.put(
            SqlType.array(SqlType.array(SqlType.FLOAT32)),
            row(row(row(1.5, null), null), row(), row((Object) row())));
      }
    }
    assertRoundTrip(values);
  }

  @Test
  void largeResultArrivesInBatches() {
    TableSpec table = create("numbers", Layout.NONE, ID);
    write(
        new Destination.Appended(table),
        LongStream.range(0, 20_000).mapToObj(Contract::row).toList());

    List<Batch> batches = new ArrayList<>();
    warehouse.query("select id from " + sql("numbers") + " order by id", batches::add);

    assertThat(batches).hasSizeGreaterThan(1);
    assertThat(
            batches.stream()
                .flatMap(batch -> batch.rows().stream())
                .map(row -> row.get(0))
                .toList())
        .isEqualTo(LongStream.range(0, 20_000).boxed().toList());
  }

  @Test
  void emptyResultStillHasItsColumns() {
    create("nothing", Layout.NONE, ID, DAY);

    Batch result = warehouse.query("select * from " + sql("nothing"));

    assertThat(result.columns()).containsExactly(ID, DAY);
    assertThat(result.size()).isZero();
  }

  @Test
  void datesOfMomentsAreInUtc() {
    String moment =
        Literals.write(dialect, SqlType.TIMESTAMP, Instant.parse("2024-03-01T23:30:00Z"));

    assertThat(warehouse.query("select cast(" + moment + " as date) as d").rows())
        .containsExactly(row(LocalDate.of(2024, 3, 1)));
  }

  private static List<Object> decimals(String... texts) {
    return Arrays.stream(texts).<Object>map(BigDecimal::new).toList();
  }

  /** Each type has three values; a fourth row is NULL. */
  private void assertRoundTrip(Map<SqlType, List<Object>> values) {
    List<Column> columns = new ArrayList<>(List.of(ID));
    values.keySet().forEach(type -> columns.add(new Column("c" + columns.size(), type)));
    List<List<Object>> sent = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      List<Object> row = new ArrayList<>(List.of((long) i));
      for (Map.Entry<SqlType, List<Object>> column : values.entrySet()) {
        // BigQuery stores a NULL array as an empty one.
        boolean neverNull =
            dialect == Dialect.BIGQUERY && column.getKey().kind() == SqlType.Kind.ARRAY;
        row.add(i < 3 ? column.getValue().get(i) : neverNull ? row() : null);
      }
      sent.add(row);
    }
    write(
        new Destination.Appended(create("typed", Layout.NONE, columns.toArray(Column[]::new))),
        sent);

    assertThat(warehouse.query("select * from " + sql("typed") + " order by id").rows())
        .usingRecursiveComparison()
        .withComparatorForType(BigDecimal::compareTo, BigDecimal.class)
        .withComparatorForType(Double::compare, Double.class)
        .isEqualTo(sent);
    // BigQuery's scan reads another format, which has no intervals.
    int scanned = columns.size() - (values.containsKey(SqlType.INTERVAL) ? 1 : 0);
    String select =
        "select " + TableSql.names(dialect, columns.subList(0, scanned)) + " from " + sql("typed");
    assertThat(
            Batches.collect(rows -> warehouse.scan(select, List.of(), List.of("id"), schema, rows))
                .rows())
        .usingRecursiveComparison()
        .withComparatorForType(BigDecimal::compareTo, BigDecimal.class)
        .withComparatorForType(Double::compare, Double.class)
        .isEqualTo(sent.stream().map(row -> row.subList(0, scanned)).toList());
  }
}
