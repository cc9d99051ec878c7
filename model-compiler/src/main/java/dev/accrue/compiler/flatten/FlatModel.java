package dev.accrue.compiler.flatten;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.UpdateJob;
import java.util.ArrayList;
import java.util.List;

/**
 * A model that can stream, before it is given a family.
 *
 * @param outputs over the groups' rows, as is {@code having}
 */
record FlatModel(
    Node source,
    String model,
    TableSpec table,
    Groups groups,
    List<Expr> outputs,
    Expr having,
    List<String> keyColumns,
    UpdateJob job,
    boolean jobIsPinned) {

  /** Throws a {@link Refusal} unless the rows are groups that the table's columns tell apart. */
  static FlatModel of(Node model, Plan plan, Flat flat) {
    flat.blocked().values().stream()
        .findFirst()
        .ifPresent(
            refusal -> {
              throw refusal;
            });
    if (flat.branches().stream().anyMatch(branch -> branch.groups() == null)) {
      throw new Refusal(
          "it has a row for each event, so there is nothing to add up", plan.location());
    }
    Branch branch =
        flat.branches().size() == 1
            ? flat.branches().get(0)
            : TaggedUnion.merge(flat.branches(), plan.location());
    Groups groups = requireNonNull(branch.groups());
    if (!groups.toldApartBy(branch.outputs())) {
      throw new Refusal(
          "it doesn't select all that it groups by, so its rows can't be told apart",
          plan instanceof Select select && select.groupBy() != null
              ? select.groupBy().location()
              : plan.location());
    }
    ModelSettings settings = new ModelSettings(model);
    List<Column> columns = plan.columns();
    int partition = settings.partitionColumn(columns).orElse(-1);
    List<String> keyColumns = new ArrayList<>();
    for (int position = 0; position < columns.size(); position++) {
      Expr output = branch.outputs().get(position);
      Column column = columns.get(position);
      if (Rewrites.readsClock(output) && !settings.isAuditStamp(column, output)) {
        throw new Refusal(
            "column " + column.name() + " depends on the current time",
            plan instanceof Select select
                ? select.items().get(position).location()
                : plan.location());
      }
      if (groups.keyShownBy(output).isPresent()
          || (position == partition && groups.readsOnlyKeys(output))) {
        keyColumns.add(column.name());
      }
    }
    boolean keysDecidePartition =
        partition >= 0 && keyColumns.contains(columns.get(partition).name());
    return new FlatModel(
        flat.source(),
        model.name(),
        new TableSpec(model.table(), columns, model.config().layout()),
        groups,
        branch.outputs(),
        branch.filter(),
        keyColumns,
        job(settings, keysDecidePartition),
        settings.pinnedJob().isPresent());
  }

  private static UpdateJob job(ModelSettings settings, boolean keysDecidePartition) {
    UpdateJob job =
        settings
            .pinnedJob()
            .orElse(
                settings.overwritesPartitions() && keysDecidePartition
                    ? UpdateJob.INSERT_OVERWRITE
                    : UpdateJob.MERGE);
    if (job == UpdateJob.INSERT_OVERWRITE && !keysDecidePartition) {
      throw new AccrueException(
          settings.location("job"),
          "'job: insert_overwrite' needs a partition_by column that "
              + settings.model()
              + " groups by");
    }
    return job;
  }
}
