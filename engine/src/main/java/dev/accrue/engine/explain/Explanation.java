package dev.accrue.engine.explain;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.Effort;
import dev.accrue.compiler.Placement;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.Generations;
import dev.accrue.engine.workspace.Workspace;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One model's part in a stream.
 *
 * @param location the line that keeps it out of the stream, if one does
 * @param reads what one update reads
 * @param steps that a change passes, in order
 * @param growsWith {@code change}, {@code groups} or {@code history}; null if the stream doesn't
 *     update it
 * @param remedy for {@code history}
 * @param excludeFromDbt whether the stream writes its table, so that a scheduled dbt must not
 * @param rebuild why the next start would build it anew, if it would
 * @param rebuildReads what that would read
 * @param cost only where the warehouse bills by bytes
 */
public record Explanation(
    String model,
    String runsIn,
    String reason,
    @Nullable String location,
    String job,
    String reads,
    List<String> notes,
    List<Step> steps,
    @Nullable String growsWith,
    @Nullable Remedy remedy,
    boolean excludeFromDbt,
    @Nullable String rebuild,
    @Nullable String rebuildReads,
    @Nullable Cost cost) {

  /** One step, with what it keeps. Only those in the stream have an estimate of their bytes. */
  public record Step(String runsIn, String does, String state, @Nullable Long bytesPerKey) {}

  /** The line that has an update grow with history, and what to write instead. */
  public record Remedy(String cause, String location, String rewrite) {
    static Remedy of(Diagnostic found) {
      return new Remedy(
          found.reason(), String.valueOf(found.location()), String.valueOf(found.help()));
    }
  }

  /** Every model of the project, parents first. Without a warehouse it gives what the files say. */
  public static List<Explanation> of(Workspace workspace) {
    CompiledProject compiled = workspace.compiled();
    List<Node> models = workspace.project().nodes(Node.Kind.MODEL);
    List<Placement> placements =
        models.stream().map(model -> compiled.placement(model.name())).toList();
    Map<String, String> rebuilds = new HashMap<>();
    Map<String, Cost> costs = new HashMap<>();
    try {
      if (!compiled.sources().isEmpty()) {
        rebuilds.putAll(Generations.pendingRebuilds(workspace));
        rebuilds.putAll(new Jobs(workspace).pendingRebuilds());
        costs.putAll(Costs.of(workspace));
      }
    } catch (AccrueException e) {
      Diagnostic cause = e.diagnostic();
      workspace
          .reporter()
          .warn(
              new Diagnostic(
                  "costs and pending rebuilds are left out: " + cause.reason(),
                  cause.location(),
                  cause.help()));
    }
    Map<String, String> wholeReads = new HashMap<>();
    for (Family family : compiled.families()) {
      String events =
          compiled.source(family.source()).land() ? "all raw events of " : "the whole topic of ";
      family.models().forEach(model -> wholeReads.put(model, events + family.source()));
    }
    for (WarehouseJob job : compiled.jobs().all()) {
      if (job.kind().isTriggered()) {
        wholeReads.put(
            job.model().name(),
            "all of "
                + job.inputs().stream()
                    .map(input -> input.table().name().toString())
                    .collect(joining(", ")));
      }
    }
    for (Node model : models) {
      workspace.project().parents(model).stream()
          .filter(parent -> rebuilds.containsKey(parent.name()))
          .filter(
              parent -> compiled.jobs().of(model).filter(Explanation::followsItsInputs).isPresent())
          .findFirst()
          .ifPresent(parent -> rebuilds.putIfAbsent(model.name(), parent + " is rebuilt"));
    }
    rebuilds.keySet().retainAll(wholeReads.keySet());
    return placements.stream()
        .map(
            placement -> {
              Effort effort = compiled.effort(placement.model());
              return new Explanation(
                  placement.model(),
                  placement.runsIn().toString(),
                  placement.reason(),
                  placement.location() == null ? null : placement.location().toString(),
                  placement.job(),
                  placement.reads(),
                  placement.notes(),
                  effort.steps().stream()
                      .map(
                          step ->
                              new Step(
                                  step.runsIn().toString(),
                                  step.does(),
                                  step.state(),
                                  step.bytesPerKey()))
                      .toList(),
                  effort.growsWith() == null ? null : effort.growsWith().toString(),
                  effort.remedy() == null ? null : Remedy.of(effort.remedy()),
                  wholeReads.containsKey(placement.model()),
                  rebuilds.get(placement.model()),
                  rebuilds.containsKey(placement.model())
                      ? wholeReads.get(placement.model())
                      : null,
                  costs.get(placement.model()));
            })
        .toList();
  }

  private static boolean followsItsInputs(WarehouseJob job) {
    return job.kind() != WarehouseJob.Kind.AS_WRITTEN && job.kind() != WarehouseJob.Kind.RUN;
  }
}
