package dev.accrue.compiler.type;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows are arranged. A warehouse ignores what it has no use for.
 *
 * @param dist Redshift's {@code all}, {@code even}, {@code auto}, or a column
 */
public record Layout(
    @Nullable Partitioning partitioning,
    boolean requirePartitionFilter,
    List<String> clusterBy,
    @Nullable String dist,
    List<String> sort,
    boolean interleavedSort) {
  public static final Layout NONE = new Layout(null, false, List.of(), null, List.of(), false);

  public Layout {
    clusterBy = List.copyOf(clusterBy);
    sort = List.copyOf(sort);
  }

  /**
   * dbt's {@code partition_by}: by a unit of time, or by ranges of an integer if there is a range.
   */
  public record Partitioning(
      String column, SqlType type, Granularity granularity, @Nullable Range range) {}

  public enum Granularity {
    HOUR,
    DAY,
    MONTH,
    YEAR
  }

  public record Range(long start, long end, long interval) {}
}
