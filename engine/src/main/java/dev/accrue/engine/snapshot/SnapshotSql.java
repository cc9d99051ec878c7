package dev.accrue.engine.snapshot;

import static dev.accrue.engine.snapshot.SnapshotInputs.COPIES;
import static dev.accrue.engine.snapshot.SnapshotInputs.DELETION_ID;
import static dev.accrue.engine.snapshot.SnapshotInputs.NOW;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.publish.KeySql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The statements that find what has changed since the last snapshot, and record it. */
final class SnapshotSql {
  /** The id of the version that a change ends, if there is one. */
  private static final String ENDED = "_accrue_ended";

  /**
   * That version's {@code dbt_valid_to} so far, which tells it from an older one of the same id.
   */
  private static final String OPEN = "_accrue_open";

  /** When it ends. */
  private static final String END = "_accrue_end";

  /** Above 1 where the table has several current versions of a key, as dbt can leave it. */
  private static final String TURN = "_accrue_turn";

  private final Dialect dialect;
  private final SnapshotSettings settings;
  private final TableSpec table;
  private final List<Column> version;
  private final List<Column> keys;
  private final String changes;

  /**
   * @param table as it is before any column is added
   * @param version the columns of a new version
   * @param changes the table that holds the result of {@link #findChanges}
   */
  SnapshotSql(
      Dialect dialect,
      SnapshotSettings settings,
      TableSpec table,
      List<Column> version,
      List<Column> keys,
      TableName changes) {
    this.dialect = dialect;
    this.settings = settings;
    this.table = table;
    this.version = version;
    this.keys = keys;
    this.changes = dialect.quote(changes);
  }

  static Optional<Column> find(List<Column> columns, String name) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
  }

  /** A row for each key that is new, changed or gone. It reads the snapshot's query once. */
  String findChanges(String fresh, String current) {
    String copies = "fresh." + COPIES;
    List<String> items = new ArrayList<>();
    Stream.concat(version.stream(), keys.stream())
        .forEach(column -> items.add(fresh(column.name())));
    items.add(copies);
    items.add(old(settings.id()) + " as " + ENDED);
    items.add(old(settings.validTo()) + " as " + OPEN);
    items.add("kept." + DELETION_ID);
    items.add(
        "row_number() over (partition by %s order by %s) as %s"
            .formatted(
                keys.stream().map(key -> fresh(key.name())).collect(joining(", ")),
                old(settings.id()),
                TURN));
    boolean seesDeletes = settings.hardDeletes() != SnapshotSettings.HardDeletes.IGNORE;
    String end = asValidTo(fresh(settings.updated()));
    items.add(
        (seesDeletes
                ? "case when %s is null then %s else %s end"
                    .formatted(copies, asValidTo("kept." + NOW), end)
                : end)
            + " as "
            + END);
    String wasDeleted =
        settings.recordsDeletes()
            ? "coalesce(" + old(settings.isDeleted()) + ", '') = 'True'"
            : "false";
    return """
        select %1$s
        from (
        %2$s
        ) as fresh
        %3$s join (
        %4$s
        ) as kept on %5$s
        where case when %6$s is null then not (%7$s)
          else %6$s > 1 or kept.%8$s is null or %7$s or %9$s end"""
        .formatted(
            String.join(", ", items),
            fresh,
            seesDeletes ? "full" : "left",
            current,
            keys.stream()
                .map(
                    key -> KeySql.same(dialect, key, fresh(key.name()), "kept." + key.name(), true))
                .collect(joining(" and ")),
            copies,
            wasDeleted,
            DELETION_ID,
            changed());
  }

  private String changed() {
    if (settings.checked().isEmpty()) {
      return old(settings.validFrom()) + " < " + fresh(settings.updated());
    }
    StringJoiner differences = new StringJoiner(" or ");
    for (Column column :
        settings.checksAll()
            ? data(version)
            : settings.checked().stream().map(this::checked).toList()) {
      differences.add(
          find(table.columns(), column.name()).isEmpty()
              ? "true"
              : "not ("
                  + KeySql.same(dialect, column, fresh(column.name()), old(column.name()), true)
                  + ")");
    }
    return differences.toString();
  }

  private Column checked(String name) {
    return find(version, name)
        .orElseThrow(
            () ->
                new AccrueException(
                        ErrorCode.MODEL_SETTINGS,
                        settings.values().location("check_cols"),
                        "check_cols names '" + name + "', which the snapshot's query lacks")
                    .withHelp(
                        Suggestions.didYouMean(name, version.stream().map(Column::name).toList())));
  }

  /** Without the columns that a snapshot adds. */
  private List<Column> data(List<Column> columns) {
    return columns.stream()
        .filter(
            column -> settings.metaColumns().stream().noneMatch(column.name()::equalsIgnoreCase))
        .toList();
  }

  /** For one transaction. */
  List<String> record() {
    String name = dialect.quote(table.name());
    boolean isAliased = dialect.has(Capability.ALIASED_WRITES);
    String kept = isAliased ? "kept" : dialect.quote(table.name().name());
    String isEnded =
        "%1$s.%2$s = fresh.%3$s and (%1$s.%4$s is null or %1$s.%4$s = fresh.%5$s)"
            .formatted(kept, stored(settings.id()), ENDED, stored(settings.validTo()), OPEN);
    List<String> statements = new ArrayList<>();
    if (settings.recordsDeletes()) {
      Map<String, String> values = new LinkedHashMap<>();
      data(version).stream()
          .filter(column -> find(table.columns(), column.name()).isPresent())
          .forEach(column -> values.put(column.name(), kept + "." + stored(column.name())));
      values.put(settings.id(), "fresh." + DELETION_ID);
      values.put(settings.updated(), "fresh." + END);
      values.put(settings.validFrom(), "fresh." + END);
      values.put(settings.validTo(), "fresh." + OPEN);
      values.put(settings.isDeleted(), "'True'");
      statements.add(
          insert(
              values,
              " join %s as %s on %s where fresh.%s is null"
                  .formatted(name, kept, isEnded, COPIES)));
    }
    statements.add(
        "update %s%s set %s = fresh.%s from %s as fresh where %s"
            .formatted(
                name,
                isAliased ? " as kept" : "",
                stored(settings.validTo()),
                END,
                changes,
                isEnded));
    Map<String, String> values = new LinkedHashMap<>();
    version.forEach(column -> values.put(column.name(), fresh(column.name())));
    statements.add(
        insert(values, " where fresh." + COPIES + " is not null and fresh." + TURN + " = 1"));
    return statements;
  }

  private String insert(Map<String, String> values, String rest) {
    return "insert into %s (%s)\nselect %s from %s as fresh%s"
        .formatted(
            dialect.quote(table.name()),
            values.keySet().stream().map(this::stored).collect(joining(", ")),
            String.join(", ", values.values()),
            changes,
            rest);
  }

  private String asValidTo(String value) {
    return "cast("
        + value
        + " as "
        + TypeNames.write(dialect, find(table.columns(), settings.validTo()).orElseThrow().type())
        + ")";
  }

  private String fresh(String column) {
    return "fresh." + dialect.quote(find(version, column).map(Column::name).orElse(column));
  }

  private String old(String column) {
    return "kept." + stored(column);
  }

  private String stored(String column) {
    return dialect.quote(find(table.columns(), column).map(Column::name).orElse(column));
  }
}
