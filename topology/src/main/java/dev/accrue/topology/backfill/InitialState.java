package dev.accrue.topology.backfill;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.state.Changelog;
import dev.accrue.topology.state.MemoryBudget;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The work of a {@link StateLoader}, for changelogs that may be anywhere. */
public final class InitialState implements AutoCloseable {
  private record First(PlannedStep step, StateLayout layout, StateEntries entries) {}

  private final List<Changelog> changelogs;
  private final LaterSteps later;
  private final List<First> firsts = new ArrayList<>();

  /** There is a log for each reducer. The directory is its own, until it is closed. */
  public InitialState(
      StreamPlan plan, List<Changelog.Records> logs, Path directory, MemoryBudget budget) {
    changelogs = logs.stream().map(Changelog::new).toList();
    later = new LaterSteps(plan, logs.size(), directory, budget);
    for (PlannedStep step : plan.steps()) {
      if (!step.isChanging()) {
        StateLayout layout = new StateLayout(step);
        firsts.add(
            new First(
                step, layout, new StateEntries(step, layout, changelogs, later.relayOf(step))));
      }
    }
  }

  public StateSelect select(int family, Dialect target, String eventsRelation) {
    First first = firsts.get(family);
    return new StateQuery(first.step(), first.layout(), target, eventsRelation).select();
  }

  public void accept(int family, Batch rows) {
    firsts.get(family).entries().accept(rows);
  }

  public void finish() {
    firsts.forEach(first -> first.entries().finish());
    later.writeTo(changelogs);
    changelogs.forEach(Changelog::flush);
  }

  @Override
  public void close() {
    later.close();
  }
}
