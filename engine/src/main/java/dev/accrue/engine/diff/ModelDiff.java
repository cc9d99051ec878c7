package dev.accrue.engine.diff;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a change does to one model, seed or snapshot.
 *
 * @param change {@code new}, {@code removed}, {@code edited}, or the changed parent, as {@code
 *     below NAME}
 * @param job what will update it in production, as {@code explain} names it
 * @param reads the tables that building it reads, through any views
 * @param table where its new version was built
 * @param notCompared why there are no {@code differences}, if nothing failed
 */
public record ModelDiff(
    String model,
    String change,
    @Nullable String job,
    List<Input> reads,
    @Nullable String table,
    @Nullable Differences differences,
    @Nullable String notCompared,
    @Nullable String error) {
  /** A table in production, with the warehouse's estimate of its size; 0 if it is new. */
  public record Input(String name, long rows, long bytes) {}

  /** A column whose type has changed. */
  public record Retyped(String column, String before, String after) {}

  /** The columns that only one version has, and those whose type differs. */
  public record Columns(List<String> added, List<String> removed, List<Retyped> retyped) {}

  /** A row that was added ({@code before} is null), removed ({@code after} is null) or changed. */
  public record Sample(
      @Nullable Map<String, @Nullable String> before,
      @Nullable Map<String, @Nullable String> after) {}

  /**
   * Rows are compared by the columns that both versions have.
   *
   * @param key what tells a changed row from one removed and one added; may be empty
   * @param changedByColumn in how many of the changed rows each column differs
   */
  public record Differences(
      Columns columns,
      List<String> key,
      long rowsBefore,
      long rowsAfter,
      long added,
      long removed,
      long changed,
      Map<String, Long> changedByColumn,
      List<Sample> samples) {}
}
