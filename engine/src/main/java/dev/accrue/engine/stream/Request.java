package dev.accrue.engine.stream;

import com.google.common.base.Ticker;
import dev.accrue.engine.backfill.Admission;
import dev.accrue.engine.backfill.Order;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.lifecycle.BuildAttempts;
import dev.accrue.engine.lifecycle.Demand;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A demand, with the files that it takes to build for it and what has become of its builds. */
final class Request {
  private final BuildAttempts attempts = new BuildAttempts(Ticker.systemTicker());

  /** By id, the generations that were registered for it. */
  private final Map<String, Order> orders = new ConcurrentHashMap<>();

  private volatile Demand demand;
  private volatile LoadedVersion files;
  private volatile Admission admission;

  Request(Demand demand, LoadedVersion files, Admission admission) {
    this.demand = demand;
    this.files = files;
    this.admission = admission;
  }

  /** From now on a stream only repairs, with these files. */
  void follow(LoadedVersion newer, Admission itsAdmission) {
    files = newer;
    admission = itsAdmission;
    demand = Demand.ofStream(demand.id(), Demand.Kind.FOLLOW, newer.version());
  }

  /** From now on it wants nothing built, but still says which tables the project streams. */
  void giveUp() {
    demand =
        new Demand(
            demand.id(), demand.kind(), demand.project(), List.of(), Set.of(), Set.of(), Set.of());
  }

  Demand demand() {
    return demand;
  }

  /** Without what it has given up on. */
  Demand demand(LedgerState ledger) {
    return attempts.applyTo(demand, ledger, generation -> orders.containsKey(generation.id()));
  }

  LoadedVersion files() {
    return files;
  }

  Admission admission() {
    return admission;
  }

  BuildAttempts attempts() {
    return attempts;
  }

  void registering(Generation generation, Order order) {
    orders.put(generation.id(), order);
  }

  Optional<Order> orderOf(Generation generation) {
    return Optional.ofNullable(orders.get(generation.id()));
  }

  /** Why nothing is going to serve the family as demanded, if that is so. */
  Optional<RuntimeException> failureOf(LedgerState ledger, PlannedFamily family) {
    if (demand.metBy(ledger, family).isPresent()) {
      return Optional.empty();
    }
    return demand.kind() == Demand.Kind.COMMAND && !demand.mayBuild(ledger, family)
        ? Optional.of(OvertakenException.byNewerBuildOf(family.models()))
        : attempts.failureOf(family);
  }
}
