package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.project.Period;
import dev.accrue.compiler.project.Strategy;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.PublishSql;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stages a model's new rows, then applies them to a table in one transaction. */
final class Increment {
  /** A microbatch's period, and whether the model's SQL keeps to it. */
  record Slice(Period period, boolean isFiltered) {}

  private final Build build;
  private final Dialect dialect;
  private final TableName table;
  private final TableName stage;

  Increment(Build build) {
    this(build, build.model().table());
  }

  Increment(Build build, TableName table) {
    this.build = build;
    this.table = table;
    dialect = build.dialect();
    stage = DerivedNames.beside(build.model().table(), "__dbt_tmp");
  }

  Work add(Build.Select select, @Nullable Slice slice) {
    Warehouse warehouse = build.warehouse();
    Contract.check(warehouse, build.model(), select.sql());
    NodeConfig config = select.config();
    try {
      Partitions listed = listedPartitions(config);
      Work staged = build.replace(stage, new Definition.Table(select.sql(), Layout.NONE));
      Partitions listedAfter = listedPartitions(config);
      if (listed != null
          && listedAfter != null
          && !listed.condition(dialect, "").equals(listedAfter.condition(dialect, ""))) {
        // Midnight has passed, and the rows may be those of either list.
        listed = listedAfter;
        staged = staged.plus(build.replace(stage, new Definition.Table(select.sql(), Layout.NONE)));
      }
      TableSpec old = new TableSpec(table, columnsOf(table), config.layout());
      TableSpec fresh = new TableSpec(stage, columnsOf(stage), Layout.NONE);
      SchemaChange change = SchemaChange.of(dialect, old, new Columns(fresh.columns()), config);
      new Conversions(build.warehouse(), config).requireLossless(old, fresh, change.written());
      StrategySql sql = strategySql(config, change.written());
      List<String> statements = new ArrayList<>(statements(sql, config, slice, listed));
      change.widenings().forEach(build::execute);
      if (!dialect.has(Capability.TRANSACTIONAL_DDL)) {
        change.statements().forEach(build::execute);
      } else {
        statements.addAll(0, change.statements());
      }
      return new Work(staged.rows(), staged.plus(build.transact(statements)).bytesBilled());
    } finally {
      warehouse.drop(stage);
    }
  }

  private List<Column> columnsOf(TableName name) {
    return build
        .warehouse()
        .describe(name)
        .orElseThrow(
            () ->
                new AccrueException(ErrorCode.FOREIGN_TABLE, name + " was dropped during the run"))
        .columns();
  }

  private StrategySql strategySql(NodeConfig config, Map<Column, String> written) {
    TableSpec spec = new TableSpec(table, List.copyOf(written.keySet()), config.layout());
    return new StrategySql(
        dialect, config, spec, stage, written, () -> build.workspace().compiled().tables());
  }

  private List<String> statements(
      StrategySql sql, NodeConfig config, @Nullable Slice slice, @Nullable Partitions listed) {
    Strategy strategy = config.strategy();
    boolean hasKey = !config.uniqueKey().isEmpty();
    // dbt's PostgreSQL adapter merges each microbatch.
    if (slice != null && !(hasKey && config.dialect() == Dialect.POSTGRES)) {
      return List.of(
          sql.deletePeriod(slice.period),
          sql.insert(slice.isFiltered ? "" : sql.freshIn(slice.period)));
    } else if (strategy == Strategy.INSERT_OVERWRITE) {
      return overwrite(sql, config, listed);
    } else if (strategy == Strategy.APPEND || !hasKey) {
      return List.of(sql.insert(""));
    }
    // Keys without a NULL compare plainly, so that an index can serve.
    List<StrategySql.Key> keys = sql.keys();
    String counts =
        keys.stream()
            .map(key -> "count(*) - count(" + key.fresh() + ")")
            .collect(Collectors.joining(", "));
    Batch nulls = build.warehouse().query(sql.selectFresh(counts));
    String sameKey = sql.sameKey(key -> nulls.vector(keys.indexOf(key)).getLong(0) > 0);
    if (strategy == Strategy.DELETE_INSERT) {
      return List.of(sql.deleteKeys(sameKey), sql.insert(""));
    }
    if (!dialect.has(Capability.CHECKED_MERGE)) {
      for (List<?> key : build.warehouse().query(sql.contestedKey(sameKey)).rows()) {
        throw new AccrueException(
                ErrorCode.TABLE_MISMATCH,
                config.values().location("unique_key"),
                "several new rows match the old row with the unique_key " + key)
            .withHelp("make the model give one row a key, or use the strategy delete+insert");
      }
    }
    return List.of(sql.merge(sameKey));
  }

  /** What the model's {@code partitions} come to now, if it overwrites such a list. */
  private @Nullable Partitions listedPartitions(NodeConfig config) {
    if (config.strategy() != Strategy.INSERT_OVERWRITE || config.partitions().isEmpty()) {
      return null;
    }
    Map<Column, String> columns = new LinkedHashMap<>();
    columnsOf(table).forEach(column -> columns.put(column, column.name()));
    Partitions partitions = strategySql(config, columns).partitions();
    String type = TypeNames.write(config.dialect(), partitions.column().type());
    Location place = config.values().location("partitions");
    String values =
        config.partitions().stream()
            .map(value -> "select cast(" + value + " as " + type + ") as listed")
            .collect(Collectors.joining(" union all "));
    partitions.add(
        build
            .workspace()
            .templateAccess()
            .query(new SqlText(values, place.file(), List.of(place.line())), config.dialect())
            .vector(0));
    return partitions;
  }

  /** Replaces the listed partitions or, with no list, those that have new rows. */
  private List<String> overwrite(StrategySql sql, NodeConfig config, @Nullable Partitions listed) {
    Partitions partitions = listed == null ? sql.partitions() : listed;
    if (listed == null) {
      String column = sql.fresh(partitions.column());
      build
          .warehouse()
          .query(sql.selectFresh("distinct " + column), rows -> partitions.add(rows.vector(0)));
    } else {
      requireListed(sql, config, listed);
    }
    return Stream.concat(deletions(sql, partitions).stream(), Stream.of(sql.insert(""))).toList();
  }

  /** Rows of a partition that isn't emptied first would be added again on every run. */
  private void requireListed(StrategySql sql, NodeConfig config, Partitions listed) {
    String column = sql.fresh(listed.column());
    Batch outside =
        build
            .warehouse()
            .query(
                sql.selectFresh("count(*), min(" + column + ")")
                    + " where not coalesce("
                    + listed.conditionOn(dialect, column)
                    + ", false)");
    long rows = outside.vector(0).getLong(0);
    if (rows > 0) {
      Object first = outside.vector(1).get(0);
      throw new AccrueException(
              ErrorCode.TABLE_MISMATCH,
              config.values().location("partitions"),
              "%s gives %s %s outside its 'partitions', which every run would add again; the first is in the partition of %s = %s"
                  .formatted(
                      build.model().name(),
                      rows,
                      rows == 1 ? "row" : "rows",
                      listed.column().name(),
                      first == null ? "NULL" : ValueText.format(outside.vector(1).type(), first)))
          .withHelp(
              "make the is_incremental() filter and the list agree, or remove the list to replace each partition that has new rows");
    }
  }

  private static List<String> deletions(StrategySql sql, Partitions partitions) {
    return partitions.split(PublishSql.MAX_PARTITIONS).stream().map(sql::deletePartitions).toList();
  }

  /** The statements with nothing asked of the rows; none if the model's columns aren't known. */
  Optional<List<String>> preview() {
    Node model = build.model();
    Map<Column, String> written = new LinkedHashMap<>();
    Build.Select select;
    Period period =
        model.config().strategy() == Strategy.MICROBATCH
            ? Microbatch.current(model.config())
            : null;
    try {
      build
          .workspace()
          .compiled()
          .columns(model.name())
          .forEach(column -> written.put(column, column.name()));
      select = build.compile(true, period);
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException needsTheTable) {
      return Optional.empty();
    }
    NodeConfig config = select.config();
    StrategySql sql = strategySql(config, written);
    List<String> statements =
        new ArrayList<>(
            List.of(build.describe(stage, new Definition.Table(select.sql(), Layout.NONE))));
    if (period != null) {
      statements.add(sql.deletePeriod(period));
    } else if (config.strategy() == Strategy.INSERT_OVERWRITE) {
      Partitions example = sql.partitions();
      example.add(
          PublishSql.exampleValues(
              new TableSpec(table, List.of(), config.layout()),
              example,
              LocalDate.now(ZoneOffset.UTC)));
      statements.add(
          "-- Example partitions: a run replaces those listed, or else those that have new rows.\n"
              + sql.deletePartitions(example));
    } else if (config.strategy() != Strategy.APPEND && !config.uniqueKey().isEmpty()) {
      if (config.strategy() == Strategy.MERGE) {
        statements.add(sql.merge(sql.sameKey(key -> true)));
        return Optional.of(statements);
      }
      statements.add(sql.deleteKeys(sql.sameKey(key -> true)));
    }
    statements.add(sql.insert(""));
    return Optional.of(statements);
  }
}
