package dev.accrue.engine.run;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Work;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;

/** Holds the age of a source's newest row against its {@code freshness} limits. */
final class Freshness {
  private Freshness() {}

  static boolean isChecked(Node source) {
    Mapping limits = source.config().values().mapping("freshness");
    return limit(limits, "warn_after").isPresent() || limit(limits, "error_after").isPresent();
  }

  static Outcome check(Workspace workspace, Project project, Node source) {
    Mapping limits = source.config().values().mapping("freshness");
    Batch result =
        workspace
            .templateAccess()
            .query(query(project, source, workspace.templateAccess()), project.dialect());
    if (result.size() != 1 || !result.columns().get(0).type().hasDate()) {
      throw new AccrueException(
          ErrorCode.MODEL_SETTINGS,
          source.location(),
          "the newest row of " + source + " must be told by one date or time");
    }
    Vector newest = result.vector(0);
    long unit = newest.type().kind() == SqlType.Kind.DATE ? Micros.PER_DAY : 1;
    Instant loaded = newest.isNull(0) ? Instant.MIN : Micros.toInstant(newest.getLong(0) * unit);
    Duration age = Duration.ofSeconds(Instant.now().getEpochSecond() - loaded.getEpochSecond());
    Predicate<String> exceeds =
        key -> limit(limits, key).filter(limit -> age.compareTo(limit) > 0).isPresent();
    Outcome.Status status =
        exceeds.test("error_after")
            ? Outcome.Status.ERROR
            : exceeds.test("warn_after") ? Outcome.Status.WARN : Outcome.Status.PASS;
    String message =
        newest.isNull(0) ? "no rows" : "newest row " + loaded.truncatedTo(ChronoUnit.SECONDS);
    return Outcome.of(source, status, message, Work.NONE);
  }

  private static SqlText query(Project project, Node source, WarehouseAccess warehouse) {
    Mapping config = source.config().values();
    String custom = config.text("loaded_at_query");
    if (custom != null) {
      return project.renderSetting(source, custom, config.location("loaded_at_query"), warehouse);
    }
    String field = config.text("loaded_at_field", config.text("event_time", ""));
    if (field.isEmpty()) {
      throw new AccrueException(
          ErrorCode.MODEL_SETTINGS,
          source.location(),
          source + " has freshness limits, but no loaded_at_field");
    }
    String sql =
        "select max(%s) as loaded_at from %s where %s"
            .formatted(
                field,
                project.dialect().quote(source.shownTable()),
                config.mapping("freshness").text("filter", "true"));
    return new SqlText(sql, source.location().file(), List.of(source.location().line()));
  }

  private static Optional<Duration> limit(Mapping limits, String key) {
    Mapping limit = limits.mapping(key);
    if (limit.get("count") == null) {
      return Optional.empty();
    }
    String period =
        limit.choice("period", limit.requiredText("period"), List.of("minute", "hour", "day"));
    return Optional.of(
        Duration.of(
            limit.number("count", 0), ChronoUnit.valueOf(period.toUpperCase(Locale.ROOT) + "S")));
  }
}
