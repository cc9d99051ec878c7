package dev.accrue.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.accrue.cli.faults.Tally.Totals;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A deployment's tables as a dashboard reads them: straight from PostgreSQL. */
record Tables(Connection connection, String schema) {
  /** The payments in the totals; 0 while there is no such table. */
  long published() {
    return exist() ? number("select coalesce(sum(payments), 0) from total") : 0;
  }

  long landed() {
    return exist() ? number("select count(*) from raw_" + schema + ".payments") : 0;
  }

  boolean exist() {
    return number("select count(to_regclass('total'))") == 1;
  }

  /** Every row of every rollup, and the raw events, are exactly what was sent. */
  void assertEqualTo(Tally tally) {
    String day = "to_char(paid_at, 'YYYY-MM-DD')";
    assertRows("select customer, day, payments, cents from daily", tally, LocalDate::toString);
    assertRows(
        "select customer, month, payments, cents from monthly",
        tally,
        d -> d.withDayOfMonth(1).toString());
    assertRows("select customer, 'all', payments, cents from total", tally, d -> "all");
    assertRows(
        "select customer, "
            + day
            + ", count(*), sum(cents) from raw_"
            + schema
            + ".payments group by 1, 2",
        tally,
        LocalDate::toString);
  }

  void assertRows(String sql, Tally tally, Function<LocalDate, String> period) {
    Map<String, Totals> actual = new HashMap<>();
    for (List<String> row : rows(sql)) {
      String key = row.get(0) + " " + row.get(1);
      Totals totals = new Totals(Long.parseLong(row.get(2)), Long.parseLong(row.get(3)));
      assertThat(actual.put(key, totals)).as("a second row for %s in: %s", key, sql).isNull();
    }
    String difference = Maps.difference(actual, tally.by(period)).toString();
    assertThat(difference.substring(0, Math.min(600, difference.length())))
        .as(sql)
        .isEqualTo("equal");
  }

  long number(String sql) {
    return Long.parseLong(rows(sql).get(0).get(0));
  }

  List<List<String>> rows(String sql) {
    try (Statement statement = connection.createStatement()) {
      List<List<String>> rows = new ArrayList<>();
      try (ResultSet result = statement.executeQuery(sql)) {
        while (result.next()) {
          List<String> row = new ArrayList<>();
          for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
            row.add(result.getString(column));
          }
          rows.add(row);
        }
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }
}
