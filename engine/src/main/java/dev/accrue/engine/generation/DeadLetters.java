package dev.accrue.engine.generation;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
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
  private final @Nullable String models;
  private final @Nullable String owner;
  private final List<List<@Nullable Object>> rows = new ArrayList<>();
  private long bytes;

  private DeadLetters(String source, @Nullable String models, @Nullable String owner) {
    this.source = source;
    this.models = models;
    this.owner = owner;
  }

  public static DeadLetters invalidIn(StreamedSource source) {
    return new DeadLetters(source.name(), null, null);
  }

  public static DeadLetters setAsideBy(FamilyState family) {
    return new DeadLetters(
        family.planned().family().source(), family.planned().models(), family.id());
  }

  public static TableSpec table(Control control) {
    return new TableSpec(control.table("dead_letters"), COLUMNS, Layout.NONE);
  }

  /** The table as SQL names it. */
  public static String sql(Control control) {
    return control.warehouse().dialect().quote(table(control).name());
  }

  /** A condition on the table's rows: that the column has this value. */
  public static String where(Control control, String column, String value) {
    return column + " = " + Literals.write(control.warehouse().dialect(), SqlType.STRING, value);
  }

  /** Hands over the dead letters, of one source or of all, newest first. */
  public static void read(
      Control control, @Nullable String source, long limit, Consumer<Batch> rows) {
    if (control.warehouse().describe(table(control).name()).isEmpty()) {
      rows.accept(Batch.ofRows(COLUMNS, List.of()));
      return;
    }
    control
        .warehouse()
        .query(
            "select * from "
                + sql(control)
                + (source == null ? "" : " where " + where(control, "source", source))
                + " order by recorded_at desc, source, kafka_partition, kafka_offset desc"
                + (limit < Integer.MAX_VALUE ? " limit " + limit : ""),
            rows);
  }

  public void add(
      int partition, long offset, String reason, byte @Nullable [] key, byte @Nullable [] event) {
    String storable = storable(reason);
    rows.add(
        Arrays.asList(
            source, partition, offset, storable, models, owner, key, event, Instant.now()));
    bytes +=
        storable.length() + (key == null ? 0 : key.length) + (event == null ? 0 : event.length);
  }

  /** No warehouse but DuckDB holds a NUL or half a surrogate pair in a string. */
  public static String storable(String reason) {
    return reason
        .codePoints()
        .limit(LONGEST_REASON)
        .map(c -> c == 0 || Character.getType(c) == Character.SURROGATE ? '?' : c)
        .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
        .toString();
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
