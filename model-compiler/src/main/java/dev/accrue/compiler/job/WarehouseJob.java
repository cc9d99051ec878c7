package dev.accrue.compiler.job;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableSpec;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How the warehouse keeps a model current when the tables above it change.
 *
 * @param why what rules out a narrower job; empty if nothing does
 * @param table its columns are unknown, and empty, if the model's SQL can't be analysed
 * @param identity the columns by which a row of an existing table is looked for among the model's
 * @param steady the columns that can be compared, and are the same whenever they are computed
 * @param clock the expressions over the current time on which the rows depend
 * @param repeatable whether running the model as written twice leaves no row twice
 * @param definition text that differs whenever the rows or the notes would
 */
public record WarehouseJob(
    Node model,
    Kind kind,
    boolean pinned,
    String why,
    TableSpec table,
    List<Input> inputs,
    Scope scope,
    List<Column> identity,
    List<Column> steady,
    List<Trend> trends,
    List<Expr> clock,
    boolean repeatable,
    String definition,
    JobQuery query) {

  /** The ways to update a model. */
  public enum Kind {
    /** Adds the rows of the newly landed events, and recomputes the scope of other changes. */
    APPEND,
    /** Recomputes the rows of the changed keys. */
    MERGE,
    /** Recomputes the changed partitions. */
    INSERT_OVERWRITE,
    REBUILD,
    /** An incremental run, with the model's own filter and strategy. */
    AS_WRITTEN,
    /** Of a materialized view. */
    REFRESH,
    /** Only created. */
    VIEW,
    /** Created if it is missing, and otherwise left to the {@code run} command. */
    RUN;

    /** Whether the job knows which of its rows it changes. */
    public boolean isScoped() {
      return this == APPEND || this == MERGE || this == INSERT_OVERWRITE;
    }

    /** Whether changes to its inputs start it. */
    public boolean isTriggered() {
      return this != VIEW && this != RUN;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** How a job learns that a table has changed. */
  public enum Notice {
    /** It gets a copy of each newly landed event. */
    EVENTS,
    /** The table's writer notes the changed rows, in the transaction that changes them. */
    NOTED,
    /** Something else writes the table, so the job compares it with what it last saw. */
    WATCHED
  }

  /**
   * A table that the model reads, itself or through views and ephemeral models.
   *
   * @param read the positions of the columns that are read
   */
  public record Input(TableSpec table, Notice notice, List<Integer> read, List<Route> routes) {
    /** Whether a change leaves most rows alone. */
    public boolean isNarrow() {
      return routes.stream().noneMatch(Route.Anywhere.class::isInstance);
    }

    /** The positions of the columns that a note of a changed row holds. */
    public List<Integer> noted() {
      if (notice == Notice.EVENTS) {
        return read;
      }
      return isNarrow()
          ? List.copyOf(
              Rewrites.columnsOf(routes.stream().flatMap(r -> r.reads().stream()).toList()))
          : List.of();
    }

    /** The scope's values as a row of this table gives them, if only rows in scope need be read. */
    public Optional<List<Expr>> filter() {
      return routes.size() == 1 && routes.get(0) instanceof Route.Direct direct
          ? Optional.of(direct.values())
          : Optional.empty();
    }
  }

  /**
   * The model's columns by which changed rows are found.
   *
   * @param period the one that is matched against literal ranges, so that the warehouse can prune
   * @param keyed whether each column must also equal that of a change
   */
  public record Scope(List<Column> columns, Layout.@Nullable Partitioning period, boolean keyed) {
    static final Scope NONE = new Scope(List.of(), null, false);
  }

  /** The values of {@link #clock} at this moment. While they stay the same, so do the rows. */
  public String readClock() {
    Batch noColumns = new Batch(List.of(), List.of(), 1);
    return clock.stream()
        .map(expr -> String.valueOf(Evaluator.of(expr).evaluate(noColumns).get(0)))
        .collect(joining(", "));
  }
}
