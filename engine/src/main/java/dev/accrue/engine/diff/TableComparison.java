package dev.accrue.engine.diff;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.ValueSql;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares two tables. The warehouse cancels equal rows, so only those that differ leave it. */
final class TableComparison {
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final TableName before;
  private final TableName after;
  private final List<Column> old;
  private final List<Column> now;

  TableComparison(Warehouse warehouse, TableName before, TableName after) {
    this.warehouse = warehouse;
    this.before = before;
    this.after = after;
    dialect = warehouse.dialect();
    old = warehouse.describe(before).orElseThrow().columns();
    now = warehouse.describe(after).orElseThrow().columns();
  }

  /** The key is the first of the candidates whose columns both tables have. */
  ModelDiff.Differences compare(List<List<String>> candidates, int samples) {
    List<Column> shared =
        now.stream().filter(column -> Inputs.find(old, column.name()).isPresent()).toList();
    List<Column> key =
        candidates.stream()
            .filter(names -> names.stream().allMatch(name -> Inputs.find(shared, name).isPresent()))
            .findFirst()
            .orElse(List.of())
            .stream()
            .map(name -> Inputs.find(shared, name).orElseThrow())
            .distinct()
            .toList();
    // In this order, rows that differ only in the last digits of a float are neighbours.
    List<Column> columns =
        Stream.concat(
                key.stream(),
                shared.stream()
                    .filter(column -> !key.contains(column))
                    .sorted(Comparator.comparing(column -> column.type().isFloat())))
            .toList();
    RowTally tally = new RowTally(names(columns), key.size(), samples);
    warehouse.query(unmatched(columns), rows -> rows.rows().forEach(tally::add));
    List<ModelDiff.Retyped> retyped =
        shared.stream()
            .map(
                column ->
                    new ModelDiff.Retyped(
                        column.name(), typeName(earlier(column)), typeName(column)))
            .filter(column -> !column.before().equals(column.after()))
            .toList();
    return tally.finish(
        new ModelDiff.Columns(only(now, old), only(old, now), retyped),
        count(before),
        count(after));
  }

  /** Each row after how much more often the new table has it than the old. */
  private String unmatched(List<Column> columns) {
    String names = IntStream.range(0, columns.size()).mapToObj(i -> ", c" + i).collect(joining());
    String grouping = names.isEmpty() ? "" : " group by " + names.substring(2);
    String order = names.isEmpty() ? "" : " order by " + names.substring(2);
    return "select cast(sum(side) as %s) as surplus%s from (select -1 as side%s from %s union all select 1%s from %s) as sides%s having sum(side) <> 0%s"
        .formatted(
            TypeNames.write(dialect, SqlType.INT64),
            names,
            values(columns, this::earlier),
            dialect.quote(before),
            values(columns, column -> column),
            dialect.quote(after),
            grouping,
            order);
  }

  private String values(List<Column> columns, UnaryOperator<Column> side) {
    StringBuilder values = new StringBuilder();
    for (int i = 0; i < columns.size(); i++) {
      SqlType was = earlier(columns.get(i)).type();
      SqlType is = columns.get(i).type();
      Column column = side.apply(columns.get(i));
      boolean comparable =
          Rewrites.canBeKey(is) && (was.kind() == is.kind() || (was.isNumeric() && is.isNumeric()));
      values.append(
          ", " + (comparable ? dialect.quote(column.name()) : asText(column)) + " as c" + i);
    }
    return values.toString();
  }

  /** A plain cast where there is one, so that 1 equals '1' in a column whose type has changed. */
  private String asText(Column column) {
    return Rewrites.canBeKey(column.type()) && !column.type().equals(SqlType.BOOLEAN)
        ? "cast(%s as %s)"
            .formatted(dialect.quote(column.name()), TypeNames.write(dialect, SqlType.STRING))
        : ValueSql.asText(dialect, column);
  }

  private Column earlier(Column column) {
    return Inputs.find(old, column.name()).orElseThrow();
  }

  private String typeName(Column column) {
    return TypeNames.write(dialect, column.type());
  }

  private long count(TableName table) {
    return warehouse.query("select count(*) from " + dialect.quote(table)).vector(0).getLong(0);
  }

  private static List<String> only(List<Column> these, List<Column> others) {
    return names(these).stream().filter(name -> Inputs.find(others, name).isEmpty()).toList();
  }

  private static List<String> names(List<Column> columns) {
    return columns.stream().map(Column::name).toList();
  }
}
