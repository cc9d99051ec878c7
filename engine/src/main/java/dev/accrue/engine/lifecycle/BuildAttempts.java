package dev.accrue.engine.lifecycle;

import com.google.common.base.Ticker;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** What has become of one demand's builds, and so which it must not try again. Thread-safe. */
public final class BuildAttempts {
  /**
   * Each one scans the raw table, so a fault that keeps coming back must not go on causing them.
   */
  private static final int MOST_AN_HOUR = 10;

  private static final Duration HOUR = Duration.ofHours(1);

  private final Ticker clock;
  private final Map<String, RuntimeException> failures = new HashMap<>();
  private final ListMultimap<String, Long> starts = ArrayListMultimap.create();

  public BuildAttempts(Ticker clock) {
    this.clock = clock;
  }

  public synchronized void started(PlannedFamily family) {
    starts.put(family.fingerprint(), clock.read());
  }

  /** The first cause is kept until someone has the family served after all. */
  public synchronized void failed(PlannedFamily family, RuntimeException why) {
    failures.putIfAbsent(family.fingerprint(), why);
  }

  /** The demand without the families that it has given up on, by what the ledger now says. */
  public synchronized Demand applyTo(
      Demand demand, LedgerState ledger, Predicate<Generation> isOwn) {
    for (GenerationState state : ledger.generations()) {
      if (state.phase() == Phase.RETIRED && isOwn.test(state.generation())) {
        state.families().stream()
            .filter(family -> !family.lastPhase().mayHaveWrittenTables())
            .forEach(
                family ->
                    family.refusal().ifPresent(why -> failed(family.planned(), why.asFailure())));
      }
    }
    Set<String> failed = new HashSet<>();
    for (PlannedFamily family : demand.wanted()) {
      if (failureOf(family).isPresent()) {
        if (demand
            .metBy(ledger, family)
            .filter(found -> found.phase() == Phase.SERVING)
            .isPresent()) {
          failures.remove(family.fingerprint());
        }
        failed.add(family.fingerprint());
      }
    }
    return demand.withFailed(failed);
  }

  public synchronized Optional<RuntimeException> failureOf(PlannedFamily family) {
    List<Long> recent = starts.get(family.fingerprint());
    recent.removeIf(start -> clock.read() - start > HOUR.toNanos());
    return Optional.ofNullable(failures.get(family.fingerprint()))
        .or(
            () ->
                recent.size() < MOST_AN_HOUR
                    ? Optional.empty()
                    : Optional.of(
                        new AccrueException(
                                ErrorCode.HELD,
                                family.models()
                                    + " has been built "
                                    + MOST_AN_HOUR
                                    + " times within an hour, and isn't built again for now")
                            .withHelp(
                                "the log says what ended each build; mend that, then `accrue run --full-refresh`")));
  }
}
