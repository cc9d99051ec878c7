package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.backfill.Admission;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.PlannedFamily;
import dev.accrue.engine.lifecycle.Demand;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.warehouse.cost.Budget;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What an instance has been asked for, and which files it goes by. */
final class Requests {
  private final Control control;
  private final Topics topics;
  private final Budget budget;
  private final String deployment;
  private final Reporter reporter;
  private final List<Request> open = new CopyOnWriteArrayList<>();
  private final AtomicLong ids = new AtomicLong();

  /** The families that the stream's start has asked for, until they serve. */
  private final Set<PlannedFamily> deploying = Collections.newSetFromMap(new IdentityHashMap<>());

  private volatile LoadedVersion files;
  private @Nullable String seenVersion;

  Requests(Control control, Topics topics, Budget budget, String deployment, LoadedVersion files) {
    this.control = control;
    this.topics = topics;
    this.budget = budget;
    this.deployment = deployment;
    this.files = files;
    reporter = files.workspace().reporter();
  }

  long nextId() {
    return ids.incrementAndGet();
  }

  /** A view that changes with it. */
  Collection<Request> all() {
    return open;
  }

  /** Those of the deployed version, if this instance has them. */
  LoadedVersion files() {
    return files;
  }

  Reporter reporter() {
    return reporter;
  }

  void add(Request request) {
    open.add(request);
  }

  /** A stream's request, and the families whose failing to get served makes its deployment fail. */
  synchronized void add(Request request, List<PlannedFamily> changed) {
    deploying.addAll(changed);
    open.add(request);
  }

  synchronized boolean isDeploying(PlannedFamily family) {
    return deploying.contains(family);
  }

  void remove(Request request) {
    open.remove(request);
  }

  /** Whether a request is about to have the family built anew. */
  boolean willReplace(LedgerState ledger, FamilyState family) {
    return open.stream()
        .anyMatch(
            request ->
                request.demand().wanted().stream()
                    .anyMatch(
                        wanted ->
                            wanted.sharesATableWith(family.planned())
                                && request.demand().metBy(ledger, wanted).isEmpty()
                                && request.demand().mayBuild(ledger, wanted)
                                && request.failureOf(ledger, wanted).isEmpty()));
  }

  /** Follows the deployed version, and throws if the stream can't go on. */
  synchronized void observe(LedgerState ledger) {
    if (!ledger.roster().deployment().equals(deployment)) {
      throw new AccrueException(
          ErrorCode.OVERTAKEN, "another target has started a new deployment on these tables");
    }
    String version = ledger.roster().version();
    if (seenVersion != null
        && !seenVersion.equals(version)
        && !files.version().isDeployed(ledger)) {
      follow(ledger);
    }
    seenVersion = version;
    for (Request request : streams()) {
      deploying.removeIf(
          family ->
              !request.demand().mayBuild(ledger, family)
                  || request
                      .demand()
                      .metBy(ledger, family)
                      .filter(found -> found.phase() == Phase.SERVING)
                      .isPresent());
      for (PlannedFamily family : deploying) {
        Optional<RuntimeException> failure = request.failureOf(ledger, family);
        if (failure.isPresent()) {
          throw failure.get();
        }
      }
    }
  }

  /** Files that were edited and not deployed must not reach the jobs, so they have to match. */
  private void follow(LedgerState ledger) {
    try {
      LoadedVersion now = new LoadedVersion(files.workspace().reload(), budget);
      if (now.version().isDeployed(ledger)) {
        files = now;
        deploying.clear();
        streams()
            .forEach(
                request ->
                    request.follow(
                        now, new Admission(control, topics, now.workspace().project(), false)));
      }
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      reporter.warn(
          new Diagnostic(
              "warehouse jobs go on as they were, since the project no longer compiles: "
                  + e.getMessage(),
              null,
              null));
    }
  }

  private List<Request> streams() {
    return open.stream().filter(request -> request.demand().kind() != Demand.Kind.COMMAND).toList();
  }
}
