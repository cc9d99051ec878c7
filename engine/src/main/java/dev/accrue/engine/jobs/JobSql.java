package dev.accrue.engine.jobs;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.job.JobPlanner;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.warehouse.publish.KeySql;
import dev.accrue.warehouse.publish.Partitions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;

/** The statements of a job that changes only some of its model's rows. */
record JobSql(WarehouseJob job, JobPlanner planner, Dialect dialect, Notes notes) {
  /** All the model's rows, but for those that the noted events are yet to add. */
  String all() {
    return select(input -> filtered(input, List.of()));
  }

  /** The rows of the claimed events. */
  String appended() {
    return select(
        input ->
            input.notice() == Notice.EVENTS
                ? notes.events(input)
                : dialect.quote(input.table().name()));
  }

  /** What the rows in reach should be, read from as little of each input as the plan allows. */
  String recomputed(Reach reach) {
    String select =
        select(
            input ->
                filtered(
                    input,
                    input.filter().map(values -> reach.condition(written(input, values))).stream()
                        .toList()));
    return "select * from (\n" + select + "\n) as model where " + reach.condition("model");
  }

  /** The table's rows in reach, as a relation. */
  String current(Reach reach) {
    return "(select * from " + table() + " as model where " + inReach(reach, "model") + ")";
  }

  String delete(Reach reach) {
    // Redshift gives the table of a DELETE no alias.
    return dialect == Dialect.REDSHIFT
        ? "delete from "
            + table()
            + " where "
            + inReach(reach, dialect.quote(job.table().name().name()))
        : "delete from " + table() + " as model where " + inReach(reach, "model");
  }

  String insert(String select) {
    String columns =
        job.table().columns().stream()
            .map(column -> dialect.quote(column.name()))
            .collect(joining(", "));
    return "insert into " + table() + " (" + columns + ")\n" + select;
  }

  /** A row if the existing table, which has these columns, has one that the plain SELECT lacks. */
  String history(List<Column> existing) {
    List<String> same =
        job.identity().stream()
            .filter(column -> existing.stream().anyMatch(old -> isComparable(old, column)))
            .map(
                column ->
                    KeySql.same(
                        dialect,
                        column,
                        "kept." + dialect.quote(column.name()),
                        "model." + dialect.quote(column.name()),
                        true))
            .toList();
    String any =
        "select 1 as found from "
            + table()
            + " as kept where "
            + Partitions.everyRow(dialect, job.table(), "kept.");
    return same.isEmpty()
        ? any + " limit 1"
        : "%s and not exists (select 1 from (\n%s\n) as model where %s) limit 1"
            .formatted(any, planner.select(job, dialect::quote), String.join(" and ", same));
  }

  private static boolean isComparable(Column old, Column column) {
    return old.name().equalsIgnoreCase(column.name())
        && (old.type().kind() == column.type().kind()
            || (old.type().isNumeric() && column.type().isNumeric()));
  }

  private String inReach(Reach reach, String alias) {
    return reach.condition(alias)
        + " and "
        + Partitions.everyRow(dialect, job.table(), alias + ".");
  }

  private String filtered(Input input, List<String> conditions) {
    List<String> all = new ArrayList<>(conditions);
    if (input.notice() == Notice.EVENTS) {
      all.add(notes.isApplied(input, "input"));
    }
    String table = dialect.quote(input.table().name());
    return all.isEmpty()
        ? table
        : "(select * from " + table + " as input where " + String.join(" and ", all) + ")";
  }

  private List<String> written(Input input, List<Expr> values) {
    IntFunction<String> columns =
        position -> "input." + dialect.quote(input.table().columns().get(position).name());
    return values.stream()
        .map(value -> Functions.enclose(dialect, SqlWriter.write(value, dialect, columns)))
        .toList();
  }

  private String select(Function<Input, String> relation) {
    return planner.select(
        job,
        table ->
            job.inputs().stream()
                .filter(input -> input.table().name().equals(table))
                .findFirst()
                .map(relation)
                .orElseThrow());
  }

  private String table() {
    return dialect.quote(job.table().name());
  }
}
