package dev.accrue.compiler.job;

import dev.accrue.compiler.type.TableName;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The SQL of a job's rows, for the target.
 *
 * @param isModelText whether the model's own text gives the same rows
 * @param probes queries that fail if, and only if, one of the events that they are given does; none
 *     if the model's SQL can't be analysed
 */
public record JobQuery(Sql select, boolean isModelText, Supplier<List<Sql>> probes) {
  /** A query that is written when it is known what stands for each table. */
  @FunctionalInterface
  public interface Sql {
    /** Each relation is a quoted name, or a query in parentheses. */
    String over(Function<TableName, String> relation);
  }
}
