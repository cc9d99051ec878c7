package dev.accrue.compiler.job;

import dev.accrue.compiler.type.TableName;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of a job's rows, for the target.
 *
 * @param select over the job's inputs, which may be hidden tables
 * @param uncut the same rows from the model's own inputs
 * @param keepsLatest whether rows of the model's own text are dropped for its {@code unique_key}
 * @param probes queries that fail if, and only if, one of the events that they are given does; none
 *     if the model's SQL can't be analysed
 */
public record JobQuery(
    Sql select,
    Sql uncut,
    boolean keepsLatest,
    Supplier<List<Sql>> probes,
    @Nullable Accumulation accumulation) {
  /** A query that is written when it is known what stands for each table. */
  @FunctionalInterface
  public interface Sql {
    /** Each relation is a quoted name, or a query in parentheses. */
    String over(Function<TableName, String> relation);
  }

  /** Whether the model's own text would do the same work. */
  public boolean isModelText() {
    return !keepsLatest && select.equals(uncut);
  }
}
