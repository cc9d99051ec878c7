package dev.accrue.engine.generation;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.schemas.TopicList;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.TableSql;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.record.TimestampType;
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
          new Column("recorded_at", SqlType.TIMESTAMP),
          new Column("kafka_index", SqlType.INT32),
          new Column("kafka_timestamp", SqlType.INT64),
          new Column("event_headers", SqlType.BYTES));

  /** A reason may quote the event. */
  private static final int LONGEST_REASON = 2_000;

  /** Kafka allows a record more than a varbyte holds. */
  private static final int REDSHIFT_BYTES = 1_000_000;

  /** Starts the reason of a letter that has only the beginning of its bytes. */
  static final String CUT = "(stored in part) ";

  private static final int BYTES_TO_STAGE = 8 << 20;

  private final String source;
  private final @Nullable String models;
  private final @Nullable String owner;
  private final List<List<@Nullable Object>> rows = new ArrayList<>();
  private final int mostBytes;
  private long bytes;

  private DeadLetters(
      String source, @Nullable String models, @Nullable String owner, Control control) {
    mostBytes =
        control.warehouse().dialect().has(Capability.SHORT_VALUES)
            ? REDSHIFT_BYTES
            : Integer.MAX_VALUE;
    this.source = source;
    this.models = models;
    this.owner = owner;
  }

  public static DeadLetters invalidIn(StreamedSource source, Control control) {
    return new DeadLetters(source.name(), null, null, control);
  }

  public static DeadLetters setAsideBy(FamilyState family, Control control) {
    return new DeadLetters(
        family.planned().family().source(), family.planned().models(), family.id(), control);
  }

  /** Invalid events whose rows have a mark in the place of a generation. */
  public static DeadLetters filedUnder(StreamedSource source, String mark, Control control) {
    return new DeadLetters(source.name(), null, mark, control);
  }

  /** Creates the table, or gives one from an earlier release the columns that it lacks. */
  public static void create(Control control) {
    control.warehouse().create(table(control));
    TableSql.addMissingColumns(control.warehouse(), table(control));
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

  /** Hands over the invalid events that meet a condition, as records of this topic. */
  public static void readRecords(
      Control control, String condition, String topic, Consumer<List<DeadRecord>> records) {
    control
        .warehouse()
        .query(
            "select kafka_partition, kafka_offset, kafka_timestamp, event_key, event, event_headers, coalesce(kafka_index, 0) as event_index, reason, recorded_at from "
                + sql(control)
                + " where "
                + condition,
            batch ->
                records.accept(
                    batch.rows().stream().map(row -> record(TopicList.of(topic), row)).toList()));
  }

  private static DeadRecord record(TopicList topics, List<@Nullable Object> row) {
    IntFunction<Object> value = column -> Objects.requireNonNull(row.get(column));
    int partition = Math.toIntExact((Long) value.apply(0));
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>(
            topics.partition(partition).topic(),
            partition,
            (Long) value.apply(1),
            row.get(2) == null ? ConsumerRecord.NO_TIMESTAMP : (Long) value.apply(2),
            TimestampType.NO_TIMESTAMP_TYPE,
            ConsumerRecord.NULL_SIZE,
            ConsumerRecord.NULL_SIZE,
            (byte[]) row.get(3),
            (byte[]) row.get(4),
            StoredHeaders.read((byte[]) row.get(5)),
            Optional.empty());
    return new DeadRecord(
        record,
        Math.toIntExact((Long) value.apply(6)),
        (String) value.apply(7),
        (Instant) value.apply(8),
        row.get(2) != null);
  }

  public void add(DeadRecord letter) {
    ConsumerRecord<byte[], byte[]> record = letter.record();
    add(
        record.partition(),
        record.offset(),
        letter.index(),
        letter.reason(),
        record.key(),
        record.value(),
        letter.recordedAt(),
        letter.isWhole() ? record.timestamp() : null,
        StoredHeaders.write(record.headers()));
  }

  /** Adds a letter that is never read again. */
  public void add(
      int partition,
      long offset,
      int index,
      String reason,
      byte @Nullable [] key,
      byte @Nullable [] event) {
    add(partition, offset, index, reason, key, event, Instant.now(), null, null);
  }

  private void add(
      int partition,
      long offset,
      int index,
      String reason,
      byte @Nullable [] key,
      byte @Nullable [] event,
      Instant recordedAt,
      @Nullable Long timestamp,
      byte @Nullable [] headers) {
    boolean isCut = Stream.of(key, event, headers).anyMatch(part -> length(part) > mostBytes);
    String storable = storable(isCut ? CUT + reason : reason);
    rows.add(
        Arrays.asList(
            source,
            partition,
            offset,
            storable,
            models,
            owner,
            cut(key),
            cut(event),
            recordedAt,
            index,
            timestamp,
            length(headers) > mostBytes ? null : headers));
    bytes += storable.length() + length(key) + length(event) + length(headers);
  }

  private byte @Nullable [] cut(byte @Nullable [] bytes) {
    return bytes == null || bytes.length <= mostBytes ? bytes : Arrays.copyOf(bytes, mostBytes);
  }

  private static int length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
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
