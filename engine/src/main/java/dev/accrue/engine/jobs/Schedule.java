package dev.accrue.engine.jobs;

import com.google.common.base.Splitter;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.job.WarehouseJob.Kind;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.cost.Budget;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs jobs, parents first, and up to {@code threads} side by side. One that fails holds up only
 * what has no table to read.
 */
final class Schedule {
  private final Workspace workspace;
  private final Budget budget;
  private final List<Turn> turns;
  private final Prerequisites prerequisites;

  Schedule(Workspace workspace, Budget budget, List<Job> jobs) {
    this.budget = budget;
    this.workspace = workspace;
    turns = jobs.stream().map(Turn::new).toList();
    Set<Node> fed = new HashSet<>();
    jobs.forEach(job -> fed.add(job.plan().model()));
    workspace.compiled().families().stream()
        .flatMap(family -> family.rollups().stream())
        .forEach(rollup -> workspace.project().nodeOf(rollup.table().name()).ifPresent(fed::add));
    prerequisites = new Prerequisites(workspace, fed);
  }

  /** Counts a job's last run against the budget, so that a restart buys no extra one. */
  void remember(Job job, JobState state) {
    if (state.built() != null && !state.stale()) {
      budget.record(
          budgetName(job), state.built().run().bytesBilled(), state.built().run().finishedAt());
    }
  }

  synchronized void runDue() {
    Instant now = Instant.now();
    inOrder(
        turns.stream().filter(turn -> turn.pace.mayCheck(now)).toList(),
        turn -> {
          if (!Thread.currentThread().isInterrupted() && budget.allows(budgetName(turn.job))) {
            turn.take(false);
          }
        });
  }

  boolean awaitsFirstRows() {
    return turns.stream().anyMatch(turn -> turn.awaitsFirstRows);
  }

  synchronized void drain(Predicate<Job> wanted) {
    Map<Turn, AccrueException> failing = new ConcurrentHashMap<>();
    inOrder(
        turns.stream().filter(each -> wanted.test(each.job)).toList(),
        turn -> {
          Optional<AccrueException> failure = turn.take(true);
          for (int again = 0;
              again < 3 && failure.filter(OvertakenException.class::isInstance).isPresent();
              again++) {
            failure = turn.take(true);
          }
          if (failure.filter(OutageException.class::isInstance).isPresent()) {
            throw failure.get();
          }
          failure.ifPresent(cause -> failing.put(turn, cause));
        });
    List<AccrueException> failures =
        turns.stream().flatMap(turn -> Stream.ofNullable(failing.get(turn))).toList();
    List<String> failed =
        turns.stream()
            .filter(failing::containsKey)
            .flatMap(turn -> Splitter.on(", ").splitToStream(turn.job.models()))
            .distinct()
            .toList();
    if (!failures.isEmpty()) {
      Diagnostic first = failures.get(0).diagnostic();
      String reason = String.join(", ", failed) + " could not be updated: " + first.reason();
      throw new AccrueException(ErrorCode.HELD, first.withReason(reason), failures.get(0));
    }
  }

  private void inOrder(List<Turn> chosen, Consumer<Turn> action) {
    SideBySide.run(chosen, Turn::follows, workspace.project().target().threads(), action);
  }

  private static String budgetName(Job job) {
    return "job " + job.plan().name();
  }

  /** One job's place in the schedule. */
  private final class Turn {
    private final Job job;
    private final Node model;
    private final Pace pace;
    private final Set<TableName> above = new HashSet<>();
    private boolean settled;
    private volatile boolean awaitsFirstRows;
    private @Nullable String lastError;

    Turn(Job job) {
      this.job = job;
      model = job.plan().model();
      settled = job.plan().isHidden();
      job.hiddenTables().forEach(step -> above.add(step.table().name()));
      workspace.project().upstream(List.of(model)).stream()
          .filter(node -> !node.equals(model))
          .forEach(node -> above.add(node.table()));
      pace = new Pace(job.plan(), workspace.project().settings().publishInterval());
    }

    boolean follows(Turn other) {
      return above.contains(other.job.plan().table().name());
    }

    /** Returns the failure, if there is one. */
    Optional<AccrueException> take(boolean forced) {
      Instant start = Instant.now();
      try {
        Optional<Node> awaited = prerequisites.awaited(job.plan());
        if (awaited.isPresent()) {
          return await(awaited.get());
        }
        if (!prerequisites.hasSteps(job.plan())) {
          pace.waiting(Instant.now());
          return Optional.of(
              new AccrueException(
                  ErrorCode.MISSING_INPUT, model + " reads a hidden table that doesn't exist yet"));
        }
        if (job.plan().kind().isTriggered() ? update(forced) : create(forced)) {
          pace.ran(start, Instant.now());
        } else {
          pace.idle(Instant.now());
        }
        lastError = null;
        return Optional.empty();
      } catch (AccrueException e) {
        pace.failed(start, Instant.now());
        prerequisites.forget();
        report(e);
        return Optional.of(e);
      }
    }

    /**
     * Rollups need neither the raw events nor the views over them, so those may well be missing.
     */
    private Optional<AccrueException> await(Node input) {
      pace.waiting(Instant.now());
      if (!StreamedSources.isStreamed(input) || workspace.compiled().source(input.name()).land()) {
        return Optional.of(
            new AccrueException(
                ErrorCode.MISSING_INPUT, model + " reads " + input + ", which doesn't exist yet"));
      }
      String reason = model + " can't be built: the events of " + input + " aren't kept";
      Diagnostic unlanded =
          new Diagnostic(reason, model.location(), "remove 'land: false' from the source");
      if (job.plan().kind() != Kind.VIEW) {
        throw new AccrueException(ErrorCode.MISSING_INPUT, unlanded, null);
      }
      if (!reason.equals(lastError)) {
        lastError = reason;
        workspace.reporter().warn(unlanded);
      }
      return Optional.empty();
    }

    /**
     * A view is made once in each process, which also brings a changed one up to date. One whose
     * template may give other SQL each time is made as often as the jobs below it read the clock.
     */
    private boolean create(boolean forced) {
      boolean varies = job.plan().kind() == Kind.VIEW && workspace.compiled().variesByRun(model);
      if (settled && !(varies && (forced || pace.mayTick(Instant.now())))) {
        return false;
      }
      long billedBefore = workspace.warehouse().bytesBilledOnThisThread();
      job.requireEpoch();
      if (job.plan().kind() == Kind.VIEW
          || workspace.warehouse().describe(model.table()).isEmpty()) {
        new ModelRunner(workspace).run(model, false);
      }
      if (job.stored().value().map(JobState::error).isPresent()) {
        job.stored().delete();
      }
      if (varies) {
        budget.record(
            budgetName(job), workspace.warehouse().bytesBilledOnThisThread() - billedBefore);
      }
      settled = true;
      return true;
    }

    private boolean update(boolean forced) {
      Instant start = Instant.now();
      long billedBefore = workspace.warehouse().bytesBilledOnThisThread();
      boolean heldHistory = forced && job.forgetHistory();
      boolean behind =
          job.isBehind() || heldHistory || ((forced || pace.mayTick(start)) && job.clockHasMoved());
      awaitsFirstRows = behind && !forced && job.lacksFirstRows();
      if (awaitsFirstRows) {
        return false;
      }
      String looking = "watch " + job.plan().name();
      Watch.Found changes = Watch.Found.NOTHING;
      if (behind || forced || (pace.mayLook(start) && budget.allows(looking))) {
        changes = job.watch().look();
        pace.looked(start, Instant.now());
      }
      if (behind || !changes.statements().isEmpty()) {
        job.update(
            changes,
            reported -> {
              long billed = workspace.warehouse().bytesBilledOnThisThread() - billedBefore;
              budget.record(budgetName(job), Math.max(reported, billed));
            });
        return true;
      }
      if (changes.bytesBilled() > 0) {
        budget.record(looking, changes.bytesBilled());
      }
      job.clearError();
      if (!settled) {
        // Its grants or descriptions may have changed, which is no reason to rebuild it.
        new ModelRunner(workspace).finish(model, false);
        settled = true;
      }
      return false;
    }

    /** Each new cause is told once, and kept where {@code status} finds it. */
    private void report(AccrueException failure) {
      Diagnostic cause = failure.at(model.location()).diagnostic();
      if (failure instanceof OvertakenException || Thread.currentThread().isInterrupted()) {
        return;
      }
      String reason = "the job of " + job.models() + " failed: " + cause.reason();
      try {
        job.recordError(cause.toString());
      } catch (OvertakenException overtaken) {
        return;
      } catch (AccrueException unrecorded) {
        reason += "; `status` won't show this, as the ledger can't be written";
      }
      if (!reason.equals(lastError)) {
        lastError = reason;
        workspace.reporter().error(cause.withReason(reason));
      }
    }
  }
}
