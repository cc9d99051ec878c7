package dev.accrue.engine.jobs;

import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.job.HiddenTable;
import dev.accrue.compiler.job.WarehouseJob;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.JobRoster.Member;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes a project's jobs those of the stream. The epoch goes into the roster and then into each
 * job's entry, which every write of a job moves. So an earlier writer can finish no run, and can't
 * take the jobs back.
 */
final class Takeover {
  private final Workspace workspace;
  private final Warehouse warehouse;
  private final TypedEntry<JobRoster> roster;
  private final long epoch;

  Takeover(Workspace workspace, long epoch) {
    this.workspace = workspace;
    this.epoch = epoch;
    warehouse = workspace.warehouse();
    roster = JobRoster.stored(warehouse.ledger(workspace.controlSchema()));
  }

  /** Returns the state of each job that changes start. */
  Map<Job, JobState> of(List<Job> jobs) {
    JobRoster own = new JobRoster(epoch, jobs.stream().map(this::member).toList());
    roster.create(own);
    Revision<JobRoster> held = roster.update(before -> unlessOvertaken(before.epoch(), own));
    List<TableName> existing = warehouse.list(workspace.controlSchema());
    Set<String> names = existing.stream().map(TableName::name).collect(Collectors.toSet());
    Map<Job, JobState> states = new LinkedHashMap<>();
    Set<String> kept = new HashSet<>();
    for (Job job : jobs) {
      if (job.plan().kind().isTriggered()) {
        states.put(job, job.prepare(names, epoch));
        kept.add(Notes.key(job.plan()));
        job.controlTables().forEach(table -> kept.add(table.name().name()));
      }
    }
    for (TableName table : existing) {
      Optional<String> key = Notes.keyIn(table);
      if (key.isPresent() && !kept.contains(table.name())) {
        if (!kept.contains(key.get())) {
          retire(Job.stored(workspace, key.get()));
          TableName step = table.sibling(HiddenTable.PREFIX + key.get());
          held = existing.contains(step) ? drop(step, held, Set.of()) : held;
        }
        held = drop(table, held, names);
      }
    }
    unlessOvertaken(roster.require().value().epoch(), own);
    Indexes.dropOthers(warehouse, jobs.stream().map(Job::indexes).toList(), ownTables(jobs));
    return states;
  }

  private List<TableName> ownTables(List<Job> jobs) {
    CompiledProject compiled = workspace.compiled();
    return Stream.of(
            jobs.stream().map(job -> job.plan().table().name()),
            compiled.sources().stream().filter(StreamedSource::land).map(StreamedSource::table),
            compiled.families().stream()
                .flatMap(family -> family.rollups().stream())
                .map(rollup -> rollup.table().name()))
        .flatMap(tables -> tables)
        .toList();
  }

  /** The entry stays, since one that is gone could no longer tell an earlier writer to stop. */
  private void retire(TypedEntry<JobState> entry) {
    JobState none = JobState.initial("").inEpoch(epoch);
    entry.create(none);
    entry.update(state -> unlessOvertaken(state.epoch(), none));
  }

  private Revision<JobRoster> drop(TableName table, Revision<JobRoster> held, Set<String> names) {
    List<String> statements = new ArrayList<>();
    if (names.contains(DeadLetters.table(workspace.control()).name().name())) {
      statements.add(SetAside.forget(workspace, table));
    }
    // BigQuery takes no DDL in a transaction. A job whose table goes too late fails and starts
    // over.
    boolean atOnce = warehouse.dialect().has(Capability.TRANSACTIONAL_DDL);
    if (atOnce) {
      statements.add("drop table if exists " + warehouse.dialect().quote(table));
    }
    try (Writer writer = roster.writer(List.of())) {
      Ledger.Entry moved = roster.commit(writer, held, held.value(), statements).entry();
      if (!atOnce) {
        warehouse.drop(table);
      }
      return new Revision<>(moved, held.value());
    }
  }

  private <T> T unlessOvertaken(long found, T next) {
    if (found > epoch) {
      throw new OvertakenException(JobRoster.NAME);
    }
    return next;
  }

  private Member member(Job job) {
    WarehouseJob plan = job.plan();
    List<TableName> upstream =
        plan.kind().isTriggered()
            ? plan.inputs().stream().map(input -> input.table().name()).toList()
            : parents(plan.model()).distinct().toList();
    return new Member(
        plan.name(),
        plan.table().name(),
        upstream,
        Job.entryName(Notes.key(plan)),
        plan.isHidden());
  }

  private Stream<TableName> parents(Node model) {
    return workspace.project().parents(model).stream()
        .flatMap(parent -> parent.isEphemeral() ? parents(parent) : Stream.of(parent.table()));
  }
}
