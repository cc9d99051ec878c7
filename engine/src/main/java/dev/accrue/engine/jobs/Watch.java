package dev.accrue.engine.jobs;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.ValueSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the changes in a job's inputs that something else writes, such as a dimension. For each
 * distinct row it keeps a digest, the columns that a note needs, and how many copies it has seen.
 */
final class Watch {
  private final Warehouse warehouse;
  private final Dialect dialect;
  private final Notes notes;
  private final List<Input> inputs;
  private final String seen;

  Watch(WarehouseJob job, Warehouse warehouse, Notes notes) {
    this.warehouse = warehouse;
    this.notes = notes;
    dialect = warehouse.dialect();
    inputs = job.inputs().stream().filter(input -> input.notice() == Notice.WATCHED).toList();
    seen = dialect.quote(name());
  }

  /** The statements that note what changed, and what looking for it has billed. */
  record Found(List<String> statements, long bytesBilled) {
    static final Found NOTHING = new Found(List.of(), 0);
  }

  /** The table of what was seen, if the job needs one. */
  Optional<TableSpec> spec() {
    List<Column> columns =
        new ArrayList<>(
            List.of(
                new Column("kind", SqlType.INT64),
                new Column("digest", SqlType.string(64)),
                new Column("copies", SqlType.INT64),
                new Column("fresh", SqlType.BOOLEAN)));
    inputs.forEach(input -> columns.addAll(notes.columns(input)));
    return inputs.isEmpty()
        ? Optional.empty()
        : Optional.of(new TableSpec(name(), columns, Layout.NONE));
  }

  Found look() {
    List<String> statements = new ArrayList<>();
    long bytes = 0;
    for (Input input : inputs) {
      String difference = difference(input);
      bytes += warehouse.estimateBytes(difference);
      if (warehouse.query(difference + " limit 1").size() > 0) {
        statements.add(
            "insert into %s (kind, digest, copies, fresh%s)\n%s"
                .formatted(seen, noted(input), difference));
        statements.add(
            notes.copy(
                input,
                "(select * from %s where fresh and kind = %s)"
                    .formatted(seen, inputs.indexOf(input))));
      }
    }
    if (!statements.isEmpty()) {
      statements.add("update " + seen + " set fresh = false where fresh");
      statements.add(
          "delete from %1$s where digest in (select digest from %1$s group by digest having sum(copies) = 0)"
              .formatted(seen));
    }
    return new Found(statements, bytes);
  }

  /** The rows of which the table has more or fewer copies than were seen. */
  private String difference(Input input) {
    TableSpec table = input.table();
    int kind = inputs.indexOf(input);
    String values =
        input.noted().stream()
            .map(position -> ", " + dialect.quote(table.columns().get(position).name()))
            .collect(joining());
    return """
        select %1$s as kind, digest, cast(sum(copies) as %8$s) as copies, true as fresh%2$s
        from (
          select digest, -copies as copies%2$s from %3$s where kind = %1$s
          union all
          select '%1$s:' || %4$s, 1%5$s from %6$s where %7$s
        ) as compared
        group by digest%2$s
        having sum(compared.copies) <> 0"""
        .formatted(
            kind,
            noted(input),
            seen,
            digest(input),
            values,
            dialect.quote(table.name()),
            Partitions.everyRow(dialect, table, ""),
            TypeNames.write(dialect, SqlType.INT64));
  }

  /** Only the columns that the model reads count. If its SQL can't be analysed, all do. */
  private String digest(Input input) {
    List<Column> read =
        input.table().columns().isEmpty()
            ? warehouse.describe(input.table().name()).map(TableInfo::columns).orElse(List.of())
            : input.read().stream().map(input.table().columns()::get).toList();
    Stream<String> parts =
        read.stream()
            .map(
                column ->
                    "coalesce("
                        + ValueSql.md5(dialect, ValueSql.asText(dialect, column))
                        + ", '-')");
    return ValueSql.md5(dialect, Stream.concat(Stream.of("'row'"), parts).collect(joining(" || ")));
  }

  private String noted(Input input) {
    return notes.columns(input).stream().map(column -> ", " + column.name()).collect(joining());
  }

  private TableName name() {
    return notes.name().sibling(notes.name().name() + "_seen");
  }
}
