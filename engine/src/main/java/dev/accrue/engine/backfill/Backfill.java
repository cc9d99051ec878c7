package dev.accrue.engine.backfill;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.publish.Handover;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.topology.seed.Seeder;
import dev.accrue.topology.stream.GenerationTopics;
import dev.accrue.topology.stream.StreamSettings;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.publish.Partitions;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Makes one generation: the warehouse computes its shadow tables and its first state from the raw
 * events before the cut, and the stream is set to read on from there.
 */
public final class Backfill {
  /** Enough to spread over a few instances; each costs a store and a share of every batch. */
  private static final int REDUCERS = 4;

  private final Workspace workspace;
  private final Warehouse warehouse;
  private final Control control;
  private final Topics topics;
  private final Order order;
  private final Generation generation;

  public Backfill(Workspace workspace, Topics topics, Order order) {
    this.workspace = workspace;
    this.topics = topics;
    this.order = order;
    warehouse = workspace.warehouse();
    control = new Control(workspace);
    Family family = order.family();
    String id = Generation.newId(family);
    generation =
        new Generation(
            id,
            control.openRoster().deployment() + "-" + id,
            family,
            order.source().key(),
            order.source().definition().topic(),
            order.landed().topicId(),
            order.source().history(),
            family.shuffleKeys() == 0 ? 1 : REDUCERS,
            order.guarded(),
            order.mustReach());
  }

  /**
   * Leaves the generation catching up, or serving already if there is nothing to catch up with. A
   * failure retires it, and leaves the tables as they were.
   *
   * @param othersRun whether older generations are being run, and so should serve a while longer
   */
  public Generation run(boolean othersRun) {
    workspace.reporter().line("Building " + generation.models() + " (" + order.reason() + ")");
    StreamSettings settings =
        generation.settings(topics.properties(), workspace.stateDirectory(), "seed");
    Revision<Published> seeded;
    try (Claim claim = new Claim(control, generation, order.cut())) {
      GenerationTopics.create(topics.admin(), settings, order.cut().byPartition());
      Map<String, String> topicIds = new TreeMap<>();
      for (String name : settings.ownTopics()) {
        topicIds.put(name, topics.awaitCreated(name).id());
      }
      if (order.hasHistory()) {
        fillFromHistory(claim, settings);
      } else {
        createEmptyShadows();
      }
      seeded = claim.seeded(topicIds);
    }
    if (!othersRun
        || control.predecessors(generation).stream().noneMatch(other -> other.phase().streams())) {
      try {
        new Handover(workspace, control, generation).tryToServe(seeded);
      } catch (OvertakenException e) {
        // The generation's publisher has started, and takes it from here.
      }
    }
    return generation;
  }

  private void createEmptyShadows() {
    String nulls =
        order.source().definition().columns().stream()
            .map(
                column ->
                    "cast(null as "
                        + TypeNames.write(warehouse.dialect(), column.type())
                        + ") as "
                        + warehouse.dialect().quote(column.name()))
            .collect(Collectors.joining(", "));
    for (Rollup rollup : generation.family().rollups()) {
      if (rollup.keyColumns().isEmpty()) {
        fill(rollup, "(select " + nulls + " from (select 1 as one) as one where false)", Map.of());
      } else {
        warehouse.create(generation.shadow(rollup));
      }
    }
  }

  private void fillFromHistory(Claim claim, StreamSettings settings) {
    RawEvents raw = new RawEvents(workspace, order.source());
    Screening screening = new Screening(workspace, generation, claim, raw, order.cut());
    for (Standing old : control.predecessors(generation)) {
      if (old.published().setAside() > 0) {
        screening.examine(raw.setAsideBy(old.generation()));
      }
    }
    Supplier<String> events =
        () -> raw.countedBy(generation, claim.setAside(), RawEvents.before(order.cut()));
    long rows;
    try {
      rows = fillShadows(events.get());
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      screening.examineAllAfter(e);
      rows = fillShadows(events.get());
    }
    try (Seeder seeder = new Seeder(generation.family(), settings);
        Reporter.Progress progress = workspace.reporter().progress("Seeding the stream", rows)) {
      warehouse.query(
          seeder.sql(warehouse.dialect(), events.get() + " as events"),
          batch -> {
            claim.requireHeld();
            seeder.accept(batch);
            progress.advance(batch.size());
          });
      seeder.finish();
    }
  }

  /** Returns the number of groups, which is about as many rows as the seed has. */
  private long fillShadows(String events) {
    List<Node> parentsFirst = workspace.project().nodes();
    List<Rollup> rollups =
        generation.family().rollups().stream()
            .sorted(Comparator.comparing(rollup -> parentsFirst.indexOf(node(rollup))))
            .toList();
    // A rollup of a rollup reads that one's shadow, and spares a scan of the events.
    Map<TableName, String> filled = new HashMap<>();
    Map<Integer, Long> groups = new HashMap<>();
    try (Reporter.Progress progress =
        workspace.reporter().progress("Building tables", rollups.size())) {
      for (Rollup rollup : rollups) {
        warehouse.drop(generation.shadow(rollup).name());
        groups.merge(rollup.grouping(), fill(rollup, events, filled), Math::max);
        filled.put(rollup.table().name(), allRowsOf(generation.shadow(rollup)));
        progress.advance(1);
      }
    }
    return groups.values().stream().mapToLong(Long::longValue).sum();
  }

  private String allRowsOf(TableSpec table) {
    Dialect dialect = warehouse.dialect();
    return "(select * from %s where %s)"
        .formatted(dialect.quote(table.name()), Partitions.everyRow(dialect, table, ""));
  }

  private Node node(Rollup rollup) {
    return workspace.project().nodeOf(rollup.table().name()).orElseThrow();
  }

  private long fill(Rollup rollup, String events, Map<TableName, String> filled) {
    TableSpec shadow = generation.shadow(rollup);
    warehouse.create(shadow);
    String select = workspace.compiled().plainSelect(rollup.model(), source -> events, filled);
    try {
      return warehouse
          .execute(
              "insert into "
                  + warehouse.dialect().quote(shadow.name())
                  + " select * from ("
                  + select
                  + "\n) as model")
          .rows();
    } catch (AccrueException e) {
      throw e.at(node(rollup).location());
    }
  }
}
