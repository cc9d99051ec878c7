package dev.accrue.engine.snapshot;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The two sides that a snapshot compares, for the target. They hold all SQL of the user's, so they
 * are written in the project's dialect and translated.
 */
final class SnapshotInputs {
  /** How many of the query's rows have this row's key. */
  static final String COPIES = "_accrue_copies";

  /** The time of the snapshot. */
  static final String NOW = "_accrue_now";

  /** The id of the row that would record this one's deletion. */
  static final String DELETION_ID = "_accrue_deletion_id";

  private final Project project;
  private final Node node;
  private final SnapshotSettings settings;
  private final WarehouseAccess templates;
  private final Function<SqlText, String> translation;
  private final Dialect dialect;
  private final String now;

  SnapshotInputs(
      Project project,
      Node node,
      SnapshotSettings settings,
      WarehouseAccess templates,
      Function<SqlText, String> translation) {
    this.project = project;
    this.node = node;
    this.settings = settings;
    this.templates = templates;
    this.translation = translation;
    dialect = project.dialect();
    now = call("snapshot_get_time()");
  }

  static String key(int position) {
    return "_accrue_key_" + position;
  }

  /** Each of the query's rows as a new version, and then its key and {@link #COPIES}. */
  String fresh(SqlText query) {
    String updated = Objects.requireNonNullElse(settings.updatedAt(), now);
    List<String> items =
        new ArrayList<>(
            List.of(
                "*",
                as(
                    hash(Stream.concat(settings.keys().stream(), Stream.of(updated)).toList()),
                    settings.id()),
                as(updated, settings.updated()),
                as(updated, settings.validFrom()),
                // A NULL of the same type.
                as(
                    "coalesce(nullif(%1$s, %1$s), %2$s)"
                        .formatted(
                            updated, Objects.requireNonNullElse(settings.validToCurrent(), "null")),
                    settings.validTo())));
    if (settings.recordsDeletes()) {
      items.add(as(text("False"), settings.isDeleted()));
    }
    items.addAll(keys());
    items.add(
        as("count(*) over (partition by " + String.join(", ", settings.keys()) + ")", COPIES));
    String sql =
        "select " + String.join(", ", items) + " from (" + query.text() + "\n) as snapshot_query";
    return translation.apply(new SqlText(sql, query.file(), query.templateLines()));
  }

  /** The table's current versions, and then their keys, {@link #NOW} and {@link #DELETION_ID}. */
  String current() {
    String validTo = dialect.quote(settings.validTo());
    String sql =
        "select *, %s, %s, %s from %s where %s is null%s"
            .formatted(
                String.join(", ", keys()),
                as(now, NOW),
                as(hash(List.of(dialect.quote(settings.id()), now)), DELETION_ID),
                dialect.quote(node.table()),
                validTo,
                settings.validToCurrent() == null
                    ? ""
                    : " or " + validTo + " = " + settings.validToCurrent());
    Location place = settings.values().location("unique_key");
    return translation.apply(new SqlText(sql, place.file(), List.of(place.line())));
  }

  private List<String> keys() {
    return IntStream.range(0, settings.keys().size())
        .mapToObj(i -> as(settings.keys().get(i), key(i)))
        .toList();
  }

  private String text(String value) {
    return "cast('" + value + "' as " + TypeNames.write(dialect, SqlType.STRING) + ")";
  }

  private String as(String value, String name) {
    return value + " as " + dialect.quote(name);
  }

  private String hash(List<String> values) {
    return call("snapshot_hash_arguments(" + Printer.repr(values) + ")");
  }

  /** A project may replace these macros, as it does to take a snapshot as of another time. */
  private String call(String macro) {
    return project
        .renderSetting(node, "{{ " + macro + " }}", node.location(), templates)
        .text()
        .strip();
  }
}
