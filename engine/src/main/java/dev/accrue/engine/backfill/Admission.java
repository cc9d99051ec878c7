package dev.accrue.engine.backfill;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.topic.Topics;
import dev.accrue.topology.StreamPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides whether families can be built in full, and without losing what their tables hold. It
 * changes nothing.
 */
public final class Admission {
  private final Control control;
  private final Topics topics;
  private final Project project;
  private final boolean acceptLostEvents;

  /** Counting scans the raw table, and a backfill counts once more when it has read it. */
  private final Cache<String, Long> missingRows =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).build();

  public Admission(Control control, Topics topics, Project project, boolean acceptLostEvents) {
    this.control = control;
    this.topics = topics;
    this.project = project;
    this.acceptLostEvents = acceptLostEvents;
  }

  /** The order for those of one source's families that can be built; the others are reported. */
  public Optional<Order> admit(
      LedgerState ledger,
      List<PlannedFamily> families,
      Predicate<PlannedFamily> isRefresh,
      BiConsumer<PlannedFamily, AccrueException> refused) {
    LedgerState.Source source = ledger.source(families.get(0).source());
    boolean land = source.state().definition().land();
    Topics.Topic topic = SourceTopic.require(topics, source.state().definition());
    Offsets cut =
        land ? source.landed().kept() : source.landed().start().max(topics.beginning(topic));
    List<PlannedFamily> admitted = new ArrayList<>();
    List<String> guarded = new ArrayList<>();
    for (PlannedFamily family : families) {
      try {
        requireEveryEvent(family, source, cut, isRefresh.test(family));
        guarded.addAll(isRefresh.test(family) ? List.of() : guardedModels(ledger, family));
        admitted.add(family);
      } catch (OutageException e) {
        throw e;
      } catch (AccrueException e) {
        refused.accept(family, e);
      }
    }
    if (admitted.isEmpty()) {
      return Optional.empty();
    }
    List<PlannedFamily> refreshed = admitted.stream().filter(isRefresh).toList();
    Offsets mustReach =
        !guarded.isEmpty() || (!refreshed.isEmpty() && !land) ? topics.end(topic) : Offsets.NONE;
    String reason =
        refreshed.isEmpty()
            ? admitted.stream().map(ledger::whyBuilt).distinct().collect(Collectors.joining("; "))
            : "full refresh";
    int reducers =
        new StreamPlan(admitted.stream().map(PlannedFamily::family).toList(), Set.of())
            .reducers(topic.partitions(), project.settings().reducers());
    return Optional.of(
        new Order(admitted, refreshed, source, cut, guarded, mustReach, reducers, reason));
  }

  /** A model with {@code full_refresh: false} and a table, which nothing may rebuild. */
  public Optional<Rollup> protectedRollup(PlannedFamily family) {
    return family.family().rollups().stream()
        .filter(
            rollup ->
                isProtected(rollup)
                    && control.warehouse().describe(rollup.table().name()).isPresent())
        .findFirst();
  }

  /** Throws if the raw table has lost rows that the family's tables count. */
  static void requireRawRows(LedgerState ledger, PlannedFamily family, LongSupplier missingNow) {
    for (TableName table : family.tables()) {
      FamilyState writer =
          ledger
              .writerOf(table)
              .filter(old -> old.planned().source().equals(family.source()))
              .orElse(null);
      long lost =
          writer == null ? 0 : missingNow.getAsLong() - writer.state().published().missingRows();
      if (lost > 0) {
        throw new AccrueException(
                ErrorCode.HISTORY,
                "%d rows have been deleted from the raw table of %s since %s was built, so rebuilding it would lose history"
                    .formatted(lost, family.family().source(), table))
            .withHelp(
                "restore the rows, or give their history up with `accrue run --full-refresh`");
      }
    }
  }

  private void requireEveryEvent(
      PlannedFamily family, LedgerState.Source source, Offsets cut, boolean isRefresh) {
    Landed landed = source.landed();
    boolean land = source.state().definition().land();
    boolean complete =
        land
            ? !isRefresh || Order.hasHistory(source) || Offsets.NONE.reached(cut)
            : landed.topicNumber() == 0
                && !source.state().imported()
                && (landed.at() == null && isRefresh ? Offsets.NONE : landed.start()).reached(cut);
    if (!complete && !acceptLostEvents) {
      throw new AccrueException(
              ErrorCode.HISTORY,
              "can't build "
                  + family.models()
                  + " in full: the topic "
                  + source.state().definition().topic()
                  + " no longer starts at its beginning, and the events before were not landed")
          .withHelp(
              (land ? "bring them in with `accrue import`, or " : "")
                  + "build from what is left with `accrue run --full-refresh --accept-lost-events`");
    }
  }

  /** The models whose tables hold history that didn't come from this source's events. */
  private List<String> guardedModels(LedgerState ledger, PlannedFamily family) {
    LedgerState.Source source = ledger.source(family.source());
    requireRawRows(ledger, family, () -> missingRows(source));
    HistoryGuard guard = new HistoryGuard(control.warehouse());
    Predicate<TableName> isStreamed =
        table ->
            ledger
                .writerOf(table)
                .filter(old -> old.planned().source().equals(family.source()))
                .isPresent();
    List<String> guarded = new ArrayList<>();
    for (Rollup rollup : family.family().rollups()) {
      Node node = project.nodeOf(rollup.table().name()).orElse(null);
      boolean streamed = isStreamed.test(rollup.table().name());
      if (node != null && streamed && isProtected(rollup)) {
        throw new AccrueException(
                ErrorCode.MODEL_SETTINGS,
                node.location(),
                rollup.model()
                    + " has `full_refresh: false`, and would have to be rebuilt: "
                    + ledger.whyBuilt(family))
            .withHelp("undo the change, or remove the setting for one start");
      }
      if (node == null || streamed || !guard.holdsHistory(rollup)) {
        continue;
      }
      if (!Order.hasHistory(source)) {
        throw HistoryGuard.refusal(family.family(), rollup, "holds rows from before the stream");
      }
      // Once the source streams, every run builds any other kind of table from its raw table.
      if (node.config().materialization() == Materialization.INCREMENTAL
          || ledger.tables().stream().noneMatch(isStreamed)
          || source.state().imported()
          || missingRows(source) > 0) {
        guarded.add(rollup.model());
      }
    }
    return guarded;
  }

  private long missingRows(LedgerState.Source source) {
    return Order.hasHistory(source)
        ? missingRows
            .asMap()
            .computeIfAbsent(
                source.state().key(),
                key -> new RawEvents(control, source.state()).missingRows(source.landed()))
        : 0;
  }

  private boolean isProtected(Rollup rollup) {
    return project
        .nodeOf(rollup.table().name())
        .filter(node -> !node.config().fullRefresh().orElse(true))
        .isPresent();
  }
}
