package dev.accrue.compiler;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.Placement.RunsIn;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.flatten.StreamPlanner;
import dev.accrue.compiler.job.HiddenTable;
import dev.accrue.compiler.job.JobPlanner;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Puts the planners' decisions into words. */
final class Placements {
  private static final int MOST_NAMED = 8;

  private final ModelPlans plans;
  private final StreamPlanner stream;
  private final JobPlanner jobs;

  Placements(ModelPlans plans, StreamPlanner stream, JobPlanner jobs) {
    this.plans = plans;
    this.stream = stream;
    this.jobs = jobs;
  }

  Placement of(Node model, Supplier<List<Family>> families) {
    Diagnostic obstacle = stream.obstacle(model).orElse(null);
    if (obstacle == null) {
      return streamed(
          model,
          families.get().stream()
              .filter(f -> f.models().contains(model.name()))
              .findFirst()
              .orElseThrow());
    }
    if (model.isEphemeral()) {
      String reason = "it is ephemeral, so it is part of each model that reads it";
      return new Placement(
          model.name(), RunsIn.INLINE, reason, null, "none", "nothing by itself", List.of());
    }
    Optional<WarehouseJob> job = jobs.of(model);
    return new Placement(
        model.name(),
        RunsIn.WAREHOUSE,
        obstacle.reason(),
        obstacle.location(),
        job.map(WarehouseJob::kind).orElse(WarehouseJob.Kind.RUN).toString(),
        job.map(this::reads).orElse("what its SQL says, when `run` builds it"),
        job.map(this::notes).orElse(List.of()));
  }

  private Placement streamed(Node model, Family family) {
    Rollup rollup = family.rollups().get(family.models().indexOf(model.name()));
    List<String> notes = new ArrayList<>();
    if (family.rollups().size() > 1) {
      List<String> others =
          family.models().stream().filter(name -> !name.equals(model.name())).toList();
      notes.add(
          "it is published together with "
              + (others.size() > MOST_NAMED
                  ? others.size() + " other rollups"
                  : String.join(", ", others)));
    }
    for (int column = 0; column < rollup.outputs().size(); column++) {
      if (Rewrites.readsClock(rollup.outputs().get(column))) {
        notes.add(
            rollup.table().columns().get(column).name()
                + " is the time at which its row was last published");
      }
    }
    if (Stream.of("pre_hook", "post_hook")
        .anyMatch(key -> !model.config().values().list(key).isEmpty())) {
      notes.add("its hooks don't run when rows are published");
    }
    String keys =
        rollup.keyColumns().isEmpty() ? "" : " by " + String.join(", ", rollup.keyColumns());
    return new Placement(
        model.name(),
        RunsIn.STREAM,
        "it is a rollup of " + family.source() + keys,
        null,
        rollup.job().name().toLowerCase(Locale.ROOT),
        switch (rollup.job()) {
          case MERGE -> "its own changed rows";
          case INSERT_OVERWRITE -> "its own changed partitions";
          case REBUILD -> "its own table";
        },
        notes);
  }

  private String reads(WarehouseJob job) {
    String all = job.inputs().stream().map(this::name).collect(joining(", "));
    return switch (job.kind()) {
      case VIEW -> "nothing until it is queried";
      case RUN -> "what its SQL says, when `run` builds it";
      case AS_WRITTEN -> "what its is_incremental() SQL takes from " + all;
      case REBUILD, REFRESH -> "all of " + all;
      case APPEND, MERGE, INSERT_OVERWRITE, ACCUMULATE ->
          job.inputs().stream().map(input -> part(job, input) + name(input)).collect(joining(", "));
    };
  }

  private static String part(WarehouseJob job, Input input) {
    if (input.notice() == Notice.EVENTS) {
      return "the newly landed events of ";
    }
    if (job.kind() == WarehouseJob.Kind.APPEND || !input.isFiltered()) {
      return "all of ";
    }
    return "the rows for each changed " + scope(job) + " of ";
  }

  private List<String> notes(WarehouseJob job) {
    List<String> notes = new ArrayList<>();

    if (!job.why().isEmpty()) {
      notes.add("no narrower job is possible: " + job.why());
    }
    if (!job.clock().isEmpty() && !jobs.queriesEvents(job.model())) {
      notes.add(
          "it depends on the current time"
              + jobs.clockPlace(job.model()).map(place -> " (" + place + ")").orElse("")
              + (job.crossings().isEmpty()
                  ? ", so all of it is updated as time passes, even with no events"
                  : ", so the rows that cross it are updated as time passes, even with no events"));
    }
    for (Input input : job.inputs()) {
      if (job.kind().isScoped()
          && input.notice() != Notice.EVENTS
          && (!input.isFiltered() || job.kind() == WarehouseJob.Kind.APPEND)) {
        notes.add(
            "a change in "
                + name(input)
                + (input.isNarrow()
                    ? " recomputes each " + scope(job) + " that it reaches"
                    : " rebuilds it"));
      }
    }
    return notes;
  }

  private static String scope(WarehouseJob job) {
    String columns = job.scope().columns().stream().map(Column::name).collect(joining(", "));
    return job.scope().keyed() ? "(" + columns + ")" : "partition (" + columns + ")";
  }

  private String name(Input input) {
    TableName table = input.table().name();
    return plans
        .project()
        .nodeOf(table)
        .map(Node::name)
        .orElse(table.name().startsWith(HiddenTable.PREFIX) ? table.name() : table.toString());
  }
}
