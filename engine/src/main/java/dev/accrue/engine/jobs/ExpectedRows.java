package dev.accrue.engine.jobs;

import com.google.common.collect.Maps;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.FamilyState;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.workspace.Workspace;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Writes the SELECT that a job's table is checked against. Where it can, that is the model's uncut
 * SELECT over the raw events, so that the cut into steps is not its own judge.
 */
final class ExpectedRows {
  private final Workspace workspace;

  ExpectedRows(Workspace workspace) {
    this.workspace = workspace;
  }

  String of(Job job) {
    return inputs(job).map(job.plan().query().uncut()::over).orElseGet(() -> fromRollups(job));
  }

  /**
   * What stands for each table of the uncut SELECT; nothing if the steps have seen other events.
   */
  Optional<Function<TableName, String>> inputs(Job job) {
    List<TableName> rollups =
        job.hiddenTables().stream()
            .filter(step -> step.job() == null)
            .map(step -> step.table().name())
            .toList();
    if (!job.canReadUncut()) {
      return Optional.empty();
    }
    JobSql sql = sql(job);
    if (rollups.isEmpty()) {
      return Optional.of(table -> sql.counted(table, List.of()));
    }
    LedgerState ledger = workspace.control().read();
    if (!rollups.stream()
        .allMatch(
            table ->
                ledger
                    .writerOf(table)
                    .filter(family -> isLevel(ledger, family, table))
                    .isPresent())) {
      return Optional.empty();
    }
    // An event that lands from now on may reach the rollups only after the comparison.
    return Optional.of(
        table ->
            sql.counted(
                table,
                SetAside.source(workspace, table)
                    .map(source -> ledger.sources().get(SourceState.keyOf(source)))
                    .stream()
                    .map(source -> RawEvents.before(source.landed().kept()))
                    .toList()));
  }

  /** Whether the rollup has counted the raw table's events, all and no others. */
  private static boolean isLevel(LedgerState ledger, FamilyState family, TableName table) {
    Rollup rollup = family.rollups().get(family.planned().tables().indexOf(table));
    Offsets landed = ledger.source(family.generation().source()).landed().kept();
    return family.setAside() == 0
        && family.lowest(rollup).reached(landed)
        && landed.reached(family.highest(rollup));
  }

  /** The hidden rollups are read as they are, and all that jobs make of them is computed. */
  private String fromRollups(Job job) {
    Map<TableName, Job> steps = Maps.uniqueIndex(job.steps(), step -> step.plan().table().name());
    return sql(job)
        .plain(
            table ->
                Optional.ofNullable(steps.get(table))
                    .map(step -> "(\n" + fromRollups(step) + "\n)"));
  }

  private static JobSql sql(Job job) {
    return job.sql(job.stored().value().orElse(JobState.initial("")));
  }
}
