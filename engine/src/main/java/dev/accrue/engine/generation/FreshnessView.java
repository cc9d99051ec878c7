package dev.accrue.engine.generation;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Definition;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Tells those who query the tables when each was last written, up to which offsets, and why it is
 * stale if it is. It reads the ledger's entries, so it is as current as they are.
 */
public final class FreshnessView {
  private static final String NAME = "freshness";

  /** A model that is computed from a rollup's table, directly or through others. */
  public record Reader(String model, TableName table, String rollup) {}

  private final Control control;
  private final Dialect dialect;
  private final Function<Rollup, List<Reader>> readers;

  public FreshnessView(Control control, Function<Rollup, List<Reader>> readers) {
    this.control = control;
    this.readers = readers;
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
    List<String> rollups = new ArrayList<>();
    List<String> below = new ArrayList<>();
    for (TableName table : ledger.tables()) {
      FamilyState family =
          ledger.writerOf(table).filter(found -> shown.test(found.generation())).orElse(null);
      if (family != null) {
        Rollup rollup = family.rollupOf(table);
        rollups.add(row(family, rollup));
        readers
            .apply(rollup)
            .forEach(
                reader ->
                    below.add(
                        "select "
                            + names(reader.model(), reader.table())
                            + ", "
                            + text(reader.rollup())
                            + " as upstream"));
      }
    }
    if (rollups.isEmpty()) {
      return "";
    }
    String own =
        """
        with rollups as (
        %s)
        select model, table_schema, table_name, topic, published_at, offsets,
          case when hold is not null then 'held' when reason is not null then 'stale' else 'serving' end as state,
          coalesce(hold, reason) as reason
        from rollups where table_schema <> %s"""
            .formatted(String.join("\nunion all\n", rollups), text(control.schema()));
    return below.isEmpty()
        ? own
        : own
            + """

            union all
            select below.model, below.table_schema, below.table_name, min(topic), min(published_at), cast(null as %s), 'stale',
              min(coalesce(hold, reason))
            from (%s) as below join rollups on rollups.model = below.upstream
            where coalesce(hold, reason) is not null
            group by below.model, below.table_schema, below.table_name"""
                .formatted(
                    TypeNames.write(dialect, SqlType.STRING), String.join("\nunion all\n", below));
  }

  private String row(FamilyState family, Rollup rollup) {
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
              when %s <> '%s' then 'the events of its source have changed, and it is still to be rebuilt' end) as reason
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
