package dev.accrue.compiler.model;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Strategy;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.compiler.yaml.Mapping;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What a model's configuration asks of the stream, or rules out. */
public record ModelSettings(Node model) {
  private static final Pattern CHANGES_OWN_ROWS =
      Pattern.compile(
          "(?i)\\b(update|delete|delete\\s+from|insert\\s+into|merge|merge\\s+into)\\s+\\{\\{-?\\s*this\\b");

  /** {@code meta.accrue.stream}, if it is set. */
  public Optional<Boolean> stream() {
    return accrue().get("stream") == null
        ? Optional.empty()
        : Optional.of(accrue().flag("stream", false));
  }

  /** {@code meta.accrue.job}, if it is set. */
  public Optional<UpdateJob> pinnedJob() {
    String job = accrue().choice("job", "", List.of("merge", "insert_overwrite", "rebuild"));
    return job.isEmpty()
        ? Optional.empty()
        : Optional.of(UpdateJob.valueOf(job.toUpperCase(Locale.ROOT)));
  }

  /** Where a key of {@code meta.accrue} was written. */
  public Location location(String key) {
    return accrue().location(key);
  }

  public boolean isIncremental() {
    return model.config().materialization() == Materialization.INCREMENTAL;
  }

  /** Whether {@code full_refresh: false} says that the table can't be made again. */
  public boolean mayHoldHistory() {
    return isIncremental() && !model.config().fullRefresh().orElse(true);
  }

  /** Whether the model asks for whole partitions to be replaced. */
  public boolean overwritesPartitions() {
    return isIncremental()
        && (model.config().strategy() == Strategy.INSERT_OVERWRITE
            || model.config().strategy() == Strategy.MICROBATCH);
  }

  /** The position of the column that the table is partitioned by. */
  public Optional<Integer> partitionColumn(List<Column> columns) {
    return Optional.ofNullable(model.config().layout().partitioning())
        .map(
            by -> position(columns, by.column(), model.config().values().location("partition_by")));
  }

  /**
   * Whether a column that only reads the clock records when its row was written, so that it may
   * stay as it is. Today's date in a table, or a key of an incremental one, is part of the answer.
   */
  public boolean isAuditStamp(Column column, Expr value) {
    if (!isIncremental()) {
      return column.type().hasDate() && value.descendants().noneMatch(ModelSettings::isPeriod);
    }
    Layout.Partitioning by = model.config().layout().partitioning();
    return (by == null || !by.column().equalsIgnoreCase(column.name()))
        && model.config().uniqueKey().stream().noneMatch(column.name()::equalsIgnoreCase);
  }

  /** Why the table is meant to differ from its plain SELECT, if it is. */
  public Optional<Diagnostic> departure(Plan plan) {
    Mapping config = model.config().values();
    if (CHANGES_OWN_ROWS.matcher(String.valueOf(config.get("post_hook"))).find()) {
      return because("a post-hook changes its rows", config.location("post_hook"));
    }
    for (Plan.Scan scan : Plans.scans(plan)) {
      if (scan.table().equals(model.table())) {
        return because("it reads its own table", scan.location());
      }
    }
    if (!isIncremental() || model.config().strategy() != Strategy.MERGE) {
      return Optional.empty();
    }
    List<String> updated = model.config().names("merge_update_columns");
    List<String> excluded = model.config().names("merge_exclude_columns");
    String key = updated.isEmpty() ? "merge_exclude_columns" : "merge_update_columns";
    return plan.columns().stream()
        .map(Column::name)
        .filter(name -> !has(model.config().uniqueKey(), name))
        .filter(name -> updated.isEmpty() ? has(excluded, name) : !has(updated, name))
        .findFirst()
        .flatMap(
            name -> because("its merge keeps the first value of " + name, config.location(key)));
  }

  static int position(List<Column> columns, String name, Location named) {
    List<String> names = columns.stream().map(Column::name).toList();
    return IntStream.range(0, names.size())
        .filter(position -> names.get(position).equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new AccrueException(
                        ErrorCode.MODEL_SETTINGS, named, "there is no column '" + name + "'")
                    .withHelp(Suggestions.didYouMean(name, names)));
  }

  private static boolean isPeriod(Expr expr) {
    return expr.type().equals(SqlType.DATE)
        || (expr instanceof Call call
            && call.function().equals("date_trunc")
            && !String.valueOf(((Literal) call.arguments().get(1)).value()).endsWith("second"));
  }

  private static boolean has(List<String> names, String name) {
    return names.stream().anyMatch(name::equalsIgnoreCase);
  }

  private static Optional<Diagnostic> because(String reason, Location location) {
    return Optional.of(new Diagnostic(reason, location, null));
  }

  private Mapping accrue() {
    return model.config().accrue().allowOnly(List.of("stream", "job"));
  }
}
