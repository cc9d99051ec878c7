package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.project.Period;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.publish.Partitions;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/** Runs a model once for each hour, day, month or year of its event time. */
record Microbatch(Build build, BatchWindow window) {
  private static final int MAX_BATCHES = 100_000;

  Work run(boolean adds) {
    Node model = build.model();
    List<Period> periods = periods(adds);
    Period first = periods.get(0);
    // With no event_time on any input, each batch's SQL gives every period's rows.
    boolean isFiltered = !render(first).equals(render(period(model.config(), first.end())));
    TableName table = adds ? model.table() : DerivedNames.beside(model.table(), "__accrue_batches");
    Layout layout = model.config().layout();
    try {
      if (!adds) {
        String shape =
            "select * from (\n" + build.compile(false, first).sql() + "\n) as shape limit 0";
        build.replace(table, new Definition.Table(shape, layout));
      }
      Work work = Work.NONE;
      for (Period period : periods) {
        work =
            work.plus(
                new Increment(build, table)
                    .add(build.compile(adds, period), new Increment.Slice(period, isFiltered)));
      }
      if (adds) {
        return work;
      }
      TableSpec built =
          new TableSpec(table, build.warehouse().describe(table).orElseThrow().columns(), layout);
      String all =
          "select * from "
              + build.dialect().quote(table)
              + " where "
              + Partitions.everyRow(build.dialect(), built, "");
      Work copied = build.replace(model.table(), new Definition.Table(all, layout));
      return new Work(copied.rows(), work.plus(copied).bytesBilled());
    } finally {
      if (!adds) {
        build.warehouse().drop(table);
      }
    }
  }

  private String render(Period period) {
    return build
        .project()
        .compile(build.model(), false, period, build.workspace().templateAccess())
        .sql()
        .text();
  }

  private List<Period> periods(boolean adds) {
    NodeConfig config = build.model().config();
    Mapping values = config.values();
    LocalDateTime begin;
    try {
      begin = BatchWindow.moment(values.requiredText("begin"));
    } catch (AccrueException e) {
      throw e.at(values.location("begin"));
    }
    LocalDateTime end = Objects.requireNonNullElse(window.end(), LocalDateTime.now(ZoneOffset.UTC));
    LocalDateTime recent =
        period(config, end.minusNanos(1)).start().minus(values.number("lookback", 1), unit(config));
    LocalDateTime start =
        Objects.requireNonNullElse(window.start(), adds && recent.isAfter(begin) ? recent : begin);
    if (unit(config).between(start, end) > MAX_BATCHES) {
      throw values.wrong("begin", "at most " + MAX_BATCHES + " batches ago");
    }
    List<Period> periods = new ArrayList<>();
    do {
      periods.add(period(config, start));
      start = periods.get(periods.size() - 1).end();
    } while (start.isBefore(end));
    return periods;
  }

  static Period current(NodeConfig config) {
    return period(config, LocalDateTime.now(ZoneOffset.UTC));
  }

  private static Period period(NodeConfig config, LocalDateTime within) {
    ChronoUnit unit = unit(config);
    LocalDateTime day = within.truncatedTo(ChronoUnit.DAYS);
    LocalDateTime start =
        switch (unit) {
          case YEARS -> day.withDayOfYear(1);
          case MONTHS -> day.withDayOfMonth(1);
          default -> within.truncatedTo(unit);
        };
    String id =
        switch (unit) {
          case YEARS -> "uuuu";
          case MONTHS -> "uuuuMM";
          case DAYS -> "uuuuMMdd";
          default -> "uuuuMMdd'T'HH";
        };
    return new Period(
        DateTimeFormatter.ofPattern(id, Locale.ROOT).format(start), start, start.plus(1, unit));
  }

  private static ChronoUnit unit(NodeConfig config) {
    Mapping values = config.values();
    String size =
        values.choice(
            "batch_size",
            values.requiredText("batch_size"),
            List.of("hour", "day", "month", "year"));
    return ChronoUnit.valueOf(size.toUpperCase(Locale.ROOT) + "S");
  }
}
