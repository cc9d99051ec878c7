package dev.accrue.compiler.rollup;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.accrue.compiler.source.Decoding;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A dbt source whose rows are the events of a topic.
 *
 * @param name as commands take it: {@code source.table}
 * @param topic several have commas between them. In a project it is the pattern, if there is one
 * @param avroSchema null for other formats. Its names, aliases and defaults decide which events are
 *     valid, so it is stored with the source, and all instances judge alike
 * @param columns what models see, without the raw table's offsets
 * @param land whether the raw events are kept in {@code table}
 */
public record StreamedSource(
    String name,
    TableName table,
    String topic,
    Format format,
    @Nullable Path schemaFile,
    @Nullable String avroSchema,
    List<Column> columns,
    @Nullable String eventTime,
    boolean land,
    boolean requirePartitionFilter,
    @JsonInclude(value = JsonInclude.Include.CUSTOM, valueFilter = Decoding.AsReleased.class)
        Decoding decoding) {
  public static final String PARTITION_COLUMN = "_kafka_partition";
  public static final String OFFSET_COLUMN = "_kafka_offset";

  /**
   * Which of its record's events a row is, from 0. NULL in rows of release 0.1, and imported ones.
   */
  public static final String INDEX_COLUMN = "_kafka_index";

  /**
   * Where an event stood. Together they tell any two of a source's events apart, and order them.
   */
  public static final List<Column> PLACE_COLUMNS =
      List.of(
          new Column(PARTITION_COLUMN, SqlType.INT32),
          new Column(OFFSET_COLUMN, SqlType.INT64),
          new Column(INDEX_COLUMN, SqlType.INT32));

  public enum Format {
    AVRO,
    JSON,
    PROTOBUF
  }

  public StreamedSource {
    columns = List.copyOf(columns);
    // Release 0.1 stored none.
    decoding = Objects.requireNonNullElse(decoding, Decoding.FIRST);
  }

  /** The registry's subject for the values, without its context. */
  public String subject() {
    return Objects.requireNonNullElse(decoding.subject(), topic + "-value");
  }

  public StreamedSource withTopic(String names) {
    return new StreamedSource(
        name,
        table,
        names,
        format,
        schemaFile,
        avroSchema,
        columns,
        eventTime,
        land,
        requirePartitionFilter,
        decoding);
  }

  /** The source as it is stored: a file's path holds on one machine only. */
  public StreamedSource withoutSchemaFile() {
    return new StreamedSource(
        name,
        table,
        topic,
        format,
        null,
        avroSchema,
        columns,
        eventTime,
        land,
        requirePartitionFilter,
        decoding);
  }

  /** The source's columns, and then {@link #PLACE_COLUMNS}. */
  public List<Column> columnsWithPlace() {
    return Stream.concat(columns.stream(), PLACE_COLUMNS.stream()).toList();
  }

  /** The raw table is partitioned and sorted by the time of its events, if they have one. */
  public Layout layout() {
    return columns.stream()
        .filter(column -> column.name().equalsIgnoreCase(eventTime) && column.type().hasDate())
        .findFirst()
        .map(
            time ->
                new Layout(
                    new Layout.Partitioning(time.name(), time.type(), Layout.Granularity.DAY, null),
                    requirePartitionFilter,
                    List.of(),
                    null,
                    List.of(time.name()),
                    false))
        .orElse(Layout.NONE);
  }
}
