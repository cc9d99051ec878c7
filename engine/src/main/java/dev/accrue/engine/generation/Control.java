package dev.accrue.engine.generation;

import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Ledger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** A deployment's ledger entries. Safe for many threads. */
public final class Control {
  private final Workspace workspace;
  private final Ledger ledger;
  private final Map<String, Generation> plans = new ConcurrentHashMap<>();

  public Control(Workspace workspace) {
    this.workspace = workspace;
    this.ledger = workspace.warehouse().ledger(workspace.controlSchema());
  }

  public TypedEntry<Roster> roster() {
    return new TypedEntry<>(ledger, "roster", Roster.class);
  }

  public TypedEntry<SourceState> source(String key) {
    return new TypedEntry<>(ledger, "source_" + key, SourceState.class);
  }

  public TypedEntry<Landed> landed(String sourceKey) {
    return new TypedEntry<>(ledger, "landed_" + sourceKey, Landed.class);
  }

  public TypedEntry<Published> published(Generation generation) {
    return new TypedEntry<>(ledger, "published_" + generation.id(), Published.class);
  }

  private TypedEntry<Generation> plan(String id) {
    return new TypedEntry<>(ledger, "plan_" + id, Generation.class);
  }

  /** The roster, which the first call creates. */
  public Roster openRoster() {
    String deployment =
        "accrue-" + workspace.deploymentName() + "-" + UUID.randomUUID().toString().substring(0, 6);
    return roster()
        .value()
        .orElseGet(
            () -> roster().create(new Roster(deployment, List.of(), List.of(), List.of())).value());
  }

  /** Oldest first. */
  public List<Standing> generations() {
    List<Standing> all = new ArrayList<>();
    for (String id : roster().value().map(Roster::generations).orElse(List.of())) {
      Generation generation =
          plans.computeIfAbsent(id, unknown -> plan(unknown).value().orElse(null));
      if (generation != null) {
        published(generation)
            .value()
            .ifPresent(published -> all.add(new Standing(generation, published)));
      }
    }
    return all;
  }

  /** The older generations that write, or wrote, any of this one's tables. */
  public List<Standing> predecessors(Generation generation) {
    return generations().stream()
        .takeWhile(other -> !other.generation().id().equals(generation.id()))
        .filter(other -> other.generation().sharesATableWith(generation.family()))
        .toList();
  }

  /** Enters a new generation, before anything of it exists that would have to be cleaned up. */
  public Revision<Published> register(Generation generation, Offsets cut) {
    plan(generation.id()).create(generation);
    Revision<Published> published =
        published(generation).create(Published.seeding(generation.reducers(), cut));
    roster().update(roster -> roster.withGeneration(generation.id()));
    return published;
  }

  /** Fences the generation's publisher for good. */
  public void retire(Generation generation) {
    retireIf(generation, phase -> true);
  }

  /** Retires the generation unless it has begun to take over the tables. */
  public void abandon(Generation generation) {
    retireIf(generation, phase -> phase == Phase.SEEDING || phase == Phase.CATCHING_UP);
  }

  private void retireIf(Generation generation, Predicate<Phase> condition) {
    try {
      published(generation)
          .update(now -> condition.test(now.phase()) ? now.in(Phase.RETIRED) : now);
    } catch (OvertakenException e) {
      // It has been cleaned up already.
    }
  }

  public void forget(Generation generation) {
    roster().update(roster -> roster.withoutGeneration(generation.id()));
    refreshView();
    published(generation).delete();
    plan(generation.id()).delete();
    plans.remove(generation.id());
  }

  /** Makes the freshness view show the generations that now serve. */
  public void refreshView() {
    FreshnessView.replace(workspace, this);
  }
}
