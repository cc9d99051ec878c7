package dev.accrue.engine.jobs;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.warehouse.publish.Partitions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;

/** The statements of a job that changes only some of its model's rows. */
record JobSql(WarehouseJob job, Dialect dialect, Notes notes, SetAside setAside) {
  /** All the model's rows, but for those that the noted events are yet to add. */
  String all() {
    return select(input -> filtered(input, List.of()));
  }

  /** The rows of the claimed events. */
  String appended() {
    return select(
        input ->
            input.notice() == Notice.EVENTS
                ? setAside.counted(input.table().name(), notes.events(input), List.of())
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

  /** A row if the existing table, which has these columns, knows of more than the plain SELECT. */
  String history(List<Column> existing) {
    String kept =
        "(select * from "
            + table()
            + " where "
            + Partitions.everyRow(dialect, job.table(), "")
            + ")";
    return new HistorySql(job, dialect, existing).lostRows(kept, "(\n" + plain() + "\n)");
  }

  /** The model's rows, whatever is noted. */
  String plain() {
    return select(
        input ->
            setAside.counted(input.table().name(), dialect.quote(input.table().name()), List.of()));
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
    return setAside.counted(input.table().name(), dialect.quote(input.table().name()), all);
  }

  private List<String> written(Input input, List<Expr> values) {
    IntFunction<String> columns =
        position -> "input." + dialect.quote(input.table().columns().get(position).name());
    return values.stream()
        .map(value -> Functions.enclose(dialect, SqlWriter.write(value, dialect, columns)))
        .toList();
  }

  private String select(Function<Input, String> relation) {
    return job.query()
        .select()
        .over(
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
