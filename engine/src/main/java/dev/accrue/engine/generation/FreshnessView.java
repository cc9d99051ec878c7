package dev.accrue.engine.generation;

import com.google.common.collect.Iterables;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Tells those who query the tables when each was last written, up to which offsets, and why it is
 * stale if it is. It reads the ledger's entries, so it is as current as they are.
 */
public final class FreshnessView {
  private static final String NAME = "freshness";

  /** A model that is no rollup. */
  public record Model(String name, TableName table) {}

  /**
   * A warehouse job.
   *
   * @param entry the name of its ledger entry, which exists
   * @param models those whose table it writes, or a step of
   */
  public record Job(String entry, TableName table, List<Model> models) {}

  /** What can stop a model's table: the marks of its own jobs, and of all that is above it. */
  private record Causes(StringBuilder own, StringBuilder all) {}

  private final Control control;
  private final Dialect dialect;
  private final Supplier<List<Job>> jobs;
  private final Function<TableName, List<Model>> below;

  /** {@code below} gives the models that are computed from a table, directly or through others. */
  public FreshnessView(
      Control control, Supplier<List<Job>> jobs, Function<TableName, List<Model>> below) {
    this.control = control;
    this.jobs = jobs;
    this.below = below;
    dialect = control.warehouse().dialect();
  }

  /** Whoever replaces it last has looked at the ledger since, so no older form stays. */
  public void update() {
    update(generation -> true);
  }

  /** The same, without generations whose entries are about to be deleted. */
  public void update(Predicate<Generation> shown) {
    TableName view = control.table(NAME);
    String written = null;
    for (String sql = select(shown); !sql.equals(written); sql = select(shown)) {
      if (sql.isEmpty()) {
        control.warehouse().drop(view);
      } else {
        control.warehouse().replace(view, new Definition.View(sql, true));
      }
      written = sql;
    }
  }

  private String select(Predicate<Generation> shown) {
    LedgerState ledger = control.read();
    List<String> writers = new ArrayList<>();
    Map<Model, Causes> causes = new LinkedHashMap<>();
    for (TableName table : ledger.tables()) {
      FamilyState family =
          ledger.writerOf(table).filter(found -> shown.test(found.generation())).orElse(null);
      if (family != null) {
        String mark = mark(writers.size(), table, List.of(), causes);
        writers.add(row(family, family.rollupOf(table), mark));
      }
    }
    for (Job job : jobs.get()) {
      writers.add(row(job, mark(writers.size(), job.table(), job.models(), causes)));
    }
    if (writers.isEmpty()) {
      return "";
    }
    String rollups =
        """
        with writers as (
        %s)
        select model, table_schema, table_name, topic, published_at, offsets,
          case when hold is not null then 'held' when reason is not null then 'stale' else 'serving' end as state,
          coalesce(hold, reason) as reason
        from writers where topic is not null and table_schema <> %s"""
            .formatted(String.join("\nunion all\n", writers), text(control.schema()));
    return causes.isEmpty() ? rollups : rollups + "\nunion all\n" + stopped(causes);
  }

  /**
   * Adds a writer's mark to the models that it can stop, and returns a LIKE pattern for it. A row
   * for each pair of the two would soon outgrow the length of a view.
   */
  private String mark(int writer, TableName table, List<Model> own, Map<Model, Causes> causes) {
    String mark = "<" + writer + ">";
    for (Model model : Iterables.concat(own, below.apply(table))) {
      Causes found =
          causes.computeIfAbsent(
              model, any -> new Causes(new StringBuilder(), new StringBuilder()));
      found.all().append(mark);
      if (own.contains(model)) {
        found.own().append(mark);
      }
    }
    return text("%" + mark + "%");
  }

  /** A row for each model whose job fails, or that is below a table that has stopped. */
  private String stopped(Map<Model, Causes> causes) {
    List<String> models = new ArrayList<>();
    causes.forEach(
        (model, marks) ->
            models.add(
                "select %s, %s as own_marks, %s as all_marks"
                    .formatted(
                        names(model.name(), model.table()),
                        text(marks.own().toString()),
                        text(marks.all().toString()))));
    return """
        select below.model, below.table_schema, below.table_name, min(topic), min(published_at), %s,
          min(case when own_marks like mark then 'failing' else 'stale' end),
          coalesce(min(case when own_marks like mark then reason end), min(coalesce(hold, reason)))
        from (%s) as below, writers
        where all_marks like mark and coalesce(hold, reason) is not null
        group by below.model, below.table_schema, below.table_name"""
        .formatted(noText(), String.join("\nunion all\n", models));
  }

  private String row(Job job, String mark) {
    String models = job.models().stream().map(Model::name).collect(Collectors.joining(", "));
    return """
        select %1$s, %2$s as topic, cast(%3$s as %4$s) as published_at, %2$s as offsets, %2$s as hold,
          %5$s || %6$s as reason, %7$s as mark
        from (%8$s) as job"""
        .formatted(
            names(models, job.table()),
            noText(),
            value("job", "updatedAt"),
            TypeNames.write(dialect, SqlType.TIMESTAMP),
            text("the job of " + models + " failed: "),
            value("job", "error"),
            mark,
            control.warehouse().ledger(control.schema()).select(job.entry()));
  }

  private String row(FamilyState family, Rollup rollup, String mark) {
    Generation generation = family.generation();
    String held = "held." + generation.positionOf(rollup) + ".";
    String released = "released." + family.position() + ".";
    return """
        select %s, %s as topic,
          cast(coalesce(%s, %s, %s) as %s) as published_at,
          coalesce(%s, %s, %s) as offsets,
          %s as hold,
          coalesce(%s, %s, %s,
            case when %s is null then 'its ledger entry is too large for this view; ask accrue status'
              when %s is not null then 'the stream no longer writes it, or is about to replace it'
              when %s <> '%s' then 'the events of its source have changed, and it is still to be rebuilt' end) as reason,
          %s as mark
        from (%s) as published, (%s) as landed, (%s) as definition"""
        .formatted(
            names(rollup.model(), rollup.table().name()),
            text(generation.topic()),
            value("published", held + "at"),
            value("published", released + "at"),
            value("published", "at"),
            TypeNames.write(dialect, SqlType.TIMESTAMP),
            json("published", held + "reducers"),
            json("published", released + "reducers"),
            json("published", "reducers"),
            value("published", held + "reason"),
            value("published", "refusals." + family.position() + ".reason"),
            value("published", "loss"),
            value("landed", "hold.trouble.reason"),
            value("published", "phase"),
            value("published", released + "phase"),
            value("definition", "history"),
            generation.history(),
            mark,
            control.published(generation).select(),
            control.landed(generation.source()).select(),
            control.source(generation.source()).select());
  }

  private String names(String model, TableName table) {
    return "%s as model, %s as table_schema, %s as table_name"
        .formatted(text(model), text(table.schema()), text(table.name()));
  }

  private String text(String value) {
    return Literals.write(dialect, SqlType.STRING, value);
  }

  private String noText() {
    return "cast(null as " + TypeNames.write(dialect, SqlType.STRING) + ")";
  }

  /** The text at a path of an entry's JSON, or NULL. */
  private String value(String entry, String path) {
    return extract("json_value", entry, path);
  }

  private String json(String entry, String path) {
    return extract("json_query", entry, path);
  }

  private String extract(String inBigQuery, String entry, String path) {
    String steps = "'" + path.replace(".", "', '") + "'";
    String dotted = "'$." + path.replaceAll("\\d+", "\"$0\"") + "'";
    return switch (dialect) {
      case BIGQUERY -> inBigQuery + "(" + entry + ".state, " + dotted + ")";
      case REDSHIFT -> "nullif(json_extract_path_text(" + entry + ".state, " + steps + "), '')";
      case POSTGRES -> "json_extract_path_text(cast(" + entry + ".state as json), " + steps + ")";
      case DUCKDB -> "json_extract_string(" + entry + ".state, " + dotted + ")";
    };
  }
}
