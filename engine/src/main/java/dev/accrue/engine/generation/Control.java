package dev.accrue.engine.generation;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A deployment's control schema, and the ledger entries in it. Safe for many threads. */
public final class Control {
  private final Warehouse warehouse;
  private final String schema;
  private final Ledger ledger;

  /** By id and version of the project: only a new version changes a plan's settings. */
  private final Cache<List<String>, Generation> plans =
      CacheBuilder.newBuilder().expireAfterAccess(Duration.ofMinutes(10)).build();

  public Control(Warehouse warehouse, String schema) {
    this.warehouse = warehouse;
    this.schema = schema;
    this.ledger = warehouse.ledger(schema);
  }

  public Warehouse warehouse() {
    return warehouse;
  }

  public String schema() {
    return schema;
  }

  public TableName table(String name) {
    return TableName.of(schema, name);
  }

  public <T> TypedEntry<T> entry(String name, Class<T> type) {
    return new TypedEntry<>(ledger, name, type);
  }

  public TypedEntry<Roster> roster() {
    return entry("roster", Roster.class);
  }

  public TypedEntry<SourceState> source(String key) {
    return entry("source_" + key, SourceState.class);
  }

  public TypedEntry<Landed> landed(String sourceKey) {
    return entry("landed_" + sourceKey, Landed.class);
  }

  public TypedEntry<Published> published(Generation generation) {
    return entry("published_" + generation.id(), Published.class);
  }

  public TypedEntry<Generation> plan(String id) {
    return entry("plan_" + id, Generation.class);
  }

  /** All that the lifecycle goes by. */
  public LedgerState read() {
    Roster roster = roster().value().orElse(Roster.NONE);
    Map<String, LedgerState.Source> sources = new LinkedHashMap<>();
    for (String key : roster.sources()) {
      sources.put(key, readSource(key));
    }
    List<GenerationState> generations = new ArrayList<>();
    for (String id : roster.generations()) {
      List<String> version = List.of(id, roster.version());
      Optional<Generation> plan =
          Optional.ofNullable(plans.getIfPresent(version)).or(plan(id)::value);
      plan.ifPresent(found -> plans.put(version, found));
      plan.flatMap(this::state).ifPresent(generations::add);
    }
    return new LedgerState(roster, sources, generations);
  }

  public LedgerState.Source readSource(String key) {
    return new LedgerState.Source(source(key).require().value(), landed(key).require().value());
  }

  /** Nothing once the generation has been cleaned up. */
  public Optional<GenerationState> state(Generation generation) {
    return published(generation)
        .value()
        .map(published -> new GenerationState(generation, published));
  }

  /**
   * Enters a new generation, before anything of it exists that would have to be cleaned up.
   *
   * @param seen the roster that it was planned by
   */
  public void register(Generation generation, Published published, Roster seen) {
    plan(generation.id()).create(generation);
    published(generation).create(published);
    try {
      roster().update(roster -> roster.withGeneration(generation.id(), seen));
    } catch (OvertakenException e) {
      deleteEntries(generation);
      throw e;
    }
  }

  public void forget(Generation generation) {
    roster().update(roster -> roster.withoutGeneration(generation.id()));
    deleteEntries(generation);
  }

  private void deleteEntries(Generation generation) {
    published(generation).delete();
    plan(generation.id()).delete();
  }
}
