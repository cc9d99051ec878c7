package dev.accrue.engine.materialize;

import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.project.Period;
import dev.accrue.compiler.project.Strategy;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.warehouse.publish.KeySql;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.TableSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The statements that bring staged rows into an incremental model's table. */
final class StrategySql {
  private static final String DESTINATION = "DBT_INTERNAL_DEST";
  private static final String SOURCE = "DBT_INTERNAL_SOURCE";

  /** A key column or expression, as the table and as the new rows give it. */
  record Key(SqlType type, String old, String fresh) {}

  private final Dialect dialect;
  private final NodeConfig config;
  private final TableSpec table;
  private final Map<Column, String> written;
  private final Columns columns;
  private final Supplier<Tables> tables;
  private final String stage;
  private final String aliasedTable;
  private final String destination;

  /** {@code written} gives each column that is filled its name in the stage. */
  StrategySql(
      Dialect dialect,
      NodeConfig config,
      TableSpec table,
      TableName stage,
      Map<Column, String> written,
      Supplier<Tables> tables) {
    this.dialect = dialect;
    this.config = config;
    this.table = table;
    this.written = written;
    this.tables = tables;
    this.stage = dialect.quote(stage) + " as " + SOURCE;
    columns = new Columns(List.copyOf(written.keySet()));
    boolean aliased = dialect.has(Capability.ALIASED_WRITES);
    aliasedTable = dialect.quote(table.name()) + (aliased ? " as " + DESTINATION : "");
    destination = aliased ? DESTINATION : dialect.quote(table.name().name());
  }

  String insert(String condition) {
    return "insert into %s (%s)\nselect %s from %s%s"
        .formatted(
            dialect.quote(table.name()),
            TableSql.names(dialect, columns.all()),
            freshValues(),
            stage,
            condition.isEmpty() ? "" : "\nwhere " + condition);
  }

  String delete(String condition) {
    return "delete from " + aliasedTable + "\nwhere " + condition;
  }

  /** A query of the stage. */
  String selectFresh(String values) {
    return "select " + values + " from " + stage;
  }

  List<Key> keys() {
    List<Key> keys = new ArrayList<>();
    for (String key : config.uniqueKey()) {
      if (columns.find(key).isPresent() || key.matches("\\w+")) {
        Column column = columns.require(key, config, "unique_key");
        keys.add(new Key(column.type(), old(column), fresh(column)));
      } else {
        Expr value = parse(key, "unique_key");
        IntFunction<Column> column = id -> columns.all().get(id % written.size());
        keys.add(
            new Key(
                value.type(),
                "(" + SqlWriter.write(value, dialect, id -> old(column.apply(id))) + ")",
                "(" + SqlWriter.write(value, dialect, id -> fresh(column.apply(id))) + ")"));
      }
    }
    return keys;
  }

  /** Whether an old and a new row have one key. A NULL matches a NULL in the given keys. */
  String sameKey(Predicate<Key> mayBeNull) {
    StringJoiner terms = new StringJoiner("\n  and ");
    for (Key key : keys()) {
      boolean nullable = mayBeNull.test(key);
      // BigQuery runs a correlated subquery only on a plain equality.
      terms.add(
          nullable
                  && !dialect.has(Capability.ANY_CORRELATION)
                  && config.strategy() == Strategy.DELETE_INSERT
              ? "to_json_string(" + key.old + ") = to_json_string(" + key.fresh + ")"
              : KeySql.same(dialect, new Column("key", key.type), key.old, key.fresh, nullable));
    }
    return terms.toString();
  }

  String merge(String sameKey) {
    String updates =
        updated().stream()
            .map(c -> dialect.quote(c.name()) + " = " + fresh(c))
            .collect(Collectors.joining(", "));
    return """
        merge into %s
        using %s
        on %s%s
        when not matched then insert (%s) values (%s)"""
        .formatted(
            aliasedTable,
            stage,
            sameKey + predicates(any -> true) + everyPartition(),
            updates.isEmpty() ? "" : "\nwhen matched then update set " + updates,
            TableSql.names(dialect, columns.all()),
            freshValues());
  }

  /** DuckDB's query for an old row that several new rows match. The others refuse such a merge. */
  String contestedKey(String sameKey) {
    return "select %s from %s join %s on %s group by %s.rowid having count(*) > 1 limit 1"
        .formatted(
            keys().stream()
                .map(key -> "cast(any_value(" + key.old + ") as varchar)")
                .collect(Collectors.joining(", ")),
            aliasedTable,
            stage,
            sameKey + predicates(any -> true),
            destination);
  }

  String deleteKeys(String sameKey) {
    Predicate<String> readsSource = text -> text.toUpperCase(Locale.ROOT).contains(SOURCE);
    return delete(
        "exists (select 1 from "
            + stage
            + " where "
            + sameKey
            + predicates(readsSource)
            + ")"
            + predicates(readsSource.negate())
            + everyPartition());
  }

  String deletePartitions(Partitions partitions) {
    return delete(partitions.condition(dialect, destination + "."));
  }

  String deletePeriod(Period period) {
    return delete(
        period.condition(old(eventTime()), dialect) + predicates(any -> true) + everyPartition());
  }

  /** The new rows' condition for lying in the period. */
  String freshIn(Period period) {
    return period.condition(fresh(eventTime()), dialect);
  }

  private Column eventTime() {
    return columns.require(config.values().requiredText("event_time"), config, "event_time");
  }

  /** None yet of the table's partitions. */
  Partitions partitions() {
    Layout.Partitioning partitioning = table.layout().partitioning();
    Location place =
        config.values().location(partitioning == null ? "incremental_strategy" : "partition_by");
    if (partitioning == null) {
      throw new AccrueException(
              ErrorCode.MODEL_SETTINGS, place, "insert_overwrite needs partition_by")
          .withHelp("write partition_by={'field': 'day', 'data_type': 'date'}");
    }
    columns.require(partitioning.column(), config, "partition_by");
    return Partitions.of(table)
        .orElseThrow(
            () ->
                new AccrueException(
                    ErrorCode.MODEL_SETTINGS,
                    place,
                    "'" + partitioning.column() + "' is no date, time or integer with a range"));
  }

  String fresh(Column column) {
    return SOURCE + "." + dialect.quote(written.getOrDefault(column, column.name()));
  }

  private String old(Column column) {
    return destination + "." + dialect.quote(column.name());
  }

  private String freshValues() {
    return columns.all().stream().map(this::fresh).collect(Collectors.joining(", "));
  }

  private List<Column> updated() {
    Function<String, List<Column>> named =
        key -> config.names(key).stream().map(name -> columns.require(name, config, key)).toList();
    List<Column> only = named.apply("merge_update_columns");
    List<Column> never = named.apply("merge_exclude_columns");
    if (!only.isEmpty() && !never.isEmpty()) {
      throw config
          .values()
          .wrong("merge_exclude_columns", "left out when merge_update_columns is given");
    }
    return only.isEmpty()
        ? columns.all().stream().filter(column -> !never.contains(column)).toList()
        : only;
  }

  private String everyPartition() {
    String condition = Partitions.everyRow(dialect, table, destination + ".");
    return condition.equals("true") ? "" : "\n  and " + condition;
  }

  /** The chosen {@code incremental_predicates}, each after an AND. */
  private String predicates(Predicate<String> chosen) {
    return config.incrementalPredicates().stream()
        .filter(chosen)
        .map(text -> "\n  and (" + forTarget(text) + ")")
        .collect(Collectors.joining());
  }

  private String forTarget(String predicate) {
    if (config.dialect() == dialect) {
      return predicate.replaceAll(
          "(?i)\\b" + DESTINATION + "\\b", Matcher.quoteReplacement(destination));
    }
    List<Column> all = columns.all();
    return SqlWriter.write(
        parse(predicate, "incremental_predicates"),
        dialect,
        id -> id < all.size() ? old(all.get(id)) : fresh(all.get(id - all.size())));
  }

  private Expr parse(String sql, String key) {
    Location place = config.values().location(key);
    return SqlCompiler.expression(
        new SqlText(sql, place.file(), List.of(place.line())),
        config.dialect(),
        Stream.of(DESTINATION, SOURCE)
            .map(
                alias ->
                    new SqlCompiler.NamedColumns(alias.toLowerCase(Locale.ROOT), columns.all()))
            .toList(),
        tables.get());
  }
}
