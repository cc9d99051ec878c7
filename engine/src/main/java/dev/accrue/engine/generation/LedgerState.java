package dev.accrue.engine.generation;

import dev.accrue.compiler.type.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * What the ledger said about a deployment. The entries were read one after the other, the roster
 * first, so some may be newer than others, and all may have changed since.
 */
public final class LedgerState {
  /** A source, and how far it has been landed. */
  public record Source(SourceState state, Landed landed) {}

  private final Roster roster;
  private final Map<String, Source> sources;
  private final List<GenerationState> generations;
  private final Map<TableName, List<FamilyState>> byTable = new LinkedHashMap<>();

  /** The generations come oldest first. */
  public LedgerState(
      Roster roster, Map<String, Source> sources, List<GenerationState> generations) {
    this.roster = roster;
    this.sources = sources;
    this.generations = generations;
    for (GenerationState generation : generations) {
      for (FamilyState family : generation.families()) {
        family
            .planned()
            .tables()
            .forEach(
                table -> byTable.computeIfAbsent(table, unused -> new ArrayList<>()).add(family));
      }
    }
  }

  public Roster roster() {
    return roster;
  }

  /** Those that are landed, by key. */
  public Map<String, Source> sources() {
    return sources;
  }

  public Source source(String key) {
    return Objects.requireNonNull(sources.get(key));
  }

  /** The same ledger, if a source were as given. */
  public LedgerState withSource(Source source) {
    Map<String, Source> changed = new LinkedHashMap<>(sources);
    changed.put(source.state().key(), source);
    return new LedgerState(roster, changed, generations);
  }

  /** Oldest first. */
  public List<GenerationState> generations() {
    return generations;
  }

  public Optional<GenerationState> generation(String id) {
    return generations.stream().filter(each -> each.id().equals(id)).findFirst();
  }

  /** All tables that a generation has, or had. */
  public Set<TableName> tables() {
    return byTable.keySet();
  }

  /** The families that have, or had, the table; oldest first. */
  public List<FamilyState> familiesOf(TableName table) {
    return byTable.getOrDefault(table, List.of());
  }

  /** The families that have, or had, any of this one's tables; oldest first. */
  public List<FamilyState> overlapping(PlannedFamily family) {
    Map<String, FamilyState> found = new HashMap<>();
    family
        .tables()
        .forEach(table -> familiesOf(table).forEach(other -> found.put(other.id(), other)));
    return found.values().stream()
        .sorted(Comparator.comparing(this::rank).thenComparing(FamilyState::position))
        .toList();
  }

  /** The families of older generations that have, or had, any of this one's tables. */
  public List<FamilyState> predecessors(FamilyState family) {
    return overlapping(family.planned()).stream()
        .filter(other -> rank(other) < rank(family))
        .toList();
  }

  /** The active families of newer generations that have any of this one's tables. */
  public List<FamilyState> successors(FamilyState family) {
    return overlapping(family.planned()).stream()
        .filter(other -> rank(other) > rank(family) && !other.isReleased())
        .toList();
  }

  /** The newest active family that has any of this one's tables. */
  public Optional<FamilyState> newest(PlannedFamily family) {
    return overlapping(family).stream()
        .filter(other -> !other.isReleased())
        .reduce((older, newer) -> newer);
  }

  /** The family whose rows are in the table. */
  public Optional<FamilyState> writerOf(TableName table) {
    return familiesOf(table).stream()
        .filter(family -> family.lastPhase().hasWrittenTables())
        .reduce((older, newer) -> newer);
  }

  /** What computes this family rightly, if there is one and no other is about to replace it. */
  public Optional<FamilyState> current(PlannedFamily family) {
    return newest(family)
        .filter(
            found ->
                found.planned().meansTheSameAs(family)
                    && found.phase() != Phase.BROKEN
                    && !isOutdated(found.generation()));
  }

  /** Whether the events that count have changed since it was made, other than by new ones. */
  public boolean isOutdated(Generation generation) {
    Source source = sources.get(generation.source());
    return source == null
        || source.state().history() != generation.history()
        || !source.landed().topicId().equals(generation.topicId());
  }

  /** Why a family that has no {@link #current} one would be built. */
  public String whyBuilt(PlannedFamily family) {
    return newest(family)
        .map(
            old ->
                !old.planned().meansTheSameAs(family)
                    ? "a model of its family has changed"
                    : Objects.requireNonNullElse(
                        old.state().published().loss(), "its source has changed"))
        .orElse("new in the stream");
  }

  private int rank(FamilyState family) {
    return roster.generations().indexOf(family.generation().id());
  }
}
