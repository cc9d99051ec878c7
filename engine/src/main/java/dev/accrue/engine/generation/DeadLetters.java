package dev.accrue.engine.generation;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Writer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The table of events that count nowhere (invalid ones) or not in one family (those set aside
 * because an expression failed). An instance collects the rows of one transaction.
 */
public final class DeadLetters {
  private static final List<Column> COLUMNS =
      List.of(
          new Column("source", SqlType.STRING),
          new Column("kafka_partition", SqlType.INT32),
          new Column("kafka_offset", SqlType.INT64),
          new Column("reason", SqlType.STRING),
          new Column("models", SqlType.STRING),
          new Column("generation", SqlType.STRING),
          new Column("event_key", SqlType.BYTES),
          new Column("event", SqlType.BYTES),
          new Column("recorded_at", SqlType.TIMESTAMP));

  /** A reason may quote the event. */
  private static final int LONGEST_REASON = 2_000;

  private static final int BYTES_TO_STAGE = 8 << 20;

  private final String source;
  private final @Nullable Generation generation;
  private final List<List<@Nullable Object>> rows = new ArrayList<>();
  private long bytes;

  private DeadLetters(String source, @Nullable Generation generation) {
    this.source = source;
    this.generation = generation;
  }

  public static DeadLetters invalidIn(StreamedSource source) {
    return new DeadLetters(source.name(), null);
  }

  public static DeadLetters setAsideBy(Generation generation) {
    return new DeadLetters(generation.family().source(), generation);
  }

  public static TableSpec table(Workspace workspace) {
    return new TableSpec(
        TableName.of(workspace.controlSchema(), "dead_letters"), COLUMNS, Layout.NONE);
  }

  /** The table as SQL names it. */
  public static String sql(Workspace workspace) {
    return workspace.warehouse().dialect().quote(table(workspace).name());
  }

  /** A condition on the table's rows: that the column has this value. */
  public static String where(Workspace workspace, String column, String value) {
    return column + " = " + Literals.write(workspace.warehouse().dialect(), SqlType.STRING, value);
  }

  /** Hands over the dead letters, of one source or of all, newest first. */
  public static void read(
      Workspace workspace, @Nullable String source, long limit, Consumer<Batch> rows) {
    if (workspace.warehouse().describe(table(workspace).name()).isEmpty()) {
      rows.accept(Batch.ofRows(COLUMNS, List.of()));
      return;
    }
    workspace
        .warehouse()
        .query(
            "select * from "
                + sql(workspace)
                + (source == null ? "" : " where " + where(workspace, "source", source))
                + " order by recorded_at desc, source, kafka_partition, kafka_offset desc"
                + (limit < Integer.MAX_VALUE ? " limit " + limit : ""),
            rows);
  }

  public void add(
      int partition, long offset, String reason, byte @Nullable [] key, byte @Nullable [] event) {
    // No warehouse but DuckDB holds a NUL or half a surrogate pair in a string.
    String storable =
        reason
            .codePoints()
            .limit(LONGEST_REASON)
            .map(c -> c == 0 || Character.getType(c) == Character.SURROGATE ? '?' : c)
            .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
            .toString();
    rows.add(
        Arrays.asList(
            source,
            partition,
            offset,
            storable,
            generation == null ? null : generation.models(),
            generation == null ? null : generation.id(),
            key,
            event,
            Instant.now()));
    bytes +=
        storable.length() + (key == null ? 0 : key.length) + (event == null ? 0 : event.length);
  }

  /** Whether the collected rows should leave the heap. */
  public boolean isLarge() {
    return bytes > BYTES_TO_STAGE;
  }

  public void stage(Writer writer, int destination) {
    if (!rows.isEmpty()) {
      writer.stage(destination, Batch.ofRows(COLUMNS, rows));
      rows.clear();
      bytes = 0;
    }
  }
}
