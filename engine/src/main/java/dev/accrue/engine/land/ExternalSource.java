package dev.accrue.engine.land;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.ExternalTable;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.warehouse.Writer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Begins to follow a loader's table, at the offsets that the loader has reached. */
public final class ExternalSource {
  private final Control control;
  private final Topics topics;
  private final Decoders decoders;
  private final StreamedSource source;
  private final ExternalTable external;
  private final ExternalView view;
  private final LoadedRows rows;

  public ExternalSource(
      Control control,
      Topics topics,
      Decoders decoders,
      StreamedSource source,
      ExternalTable external) {
    this.control = control;
    this.topics = topics;
    this.decoders = decoders;
    this.source = source;
    this.external = external;
    view = new ExternalView(control, source, external);
    rows = new LoadedRows(control.warehouse(), view);
  }

  /**
   * Does for such a source what {@link RawTable#ensure} does for others. Whatever it refuses, it
   * refuses before anything has changed.
   *
   * @param asItIs whether to start again from where the table ends, whatever it lacks
   */
  public SourceState attach(
      Topics.Topic topic, boolean asItIs, Supplier<List<String>> noteEverything) {
    String key = SourceState.keyOf(source);
    TypedEntry<Landed> entry = control.landed(key);
    Optional<Landed> known = entry.value().filter(landed -> landed.at() != null);
    if (known.filter(landed -> !landed.topicId().equals(topic.id())).isPresent() && !asItIs) {
      throw new AccrueException(
              ErrorCode.NEW_TOPIC,
              "the topic %s is not the one that the table %s was filled from"
                  .formatted(topic.name(), external.table()))
          .withHelp(
              "set the partition of the earlier topic's rows to NULL, then `accrue run --full-refresh --accept-lost-events`");
    }
    Optional<Offsets> cut =
        known.isEmpty() || asItIs ? Optional.of(check(topic, asItIs)) : Optional.empty();
    view.replace();
    ExternalView.entry(control, key).create(external);
    control.source(key).create(SourceState.of(source));
    control.source(key).update(state -> state.withRawColumns(source.columnsWithPlace()));
    cut.ifPresent(ends -> startAt(topic, ends, known, noteEverything));
    return control.source(key).require().value();
  }

  private void startAt(
      Topics.Topic topic,
      Offsets ends,
      Optional<Landed> known,
      Supplier<List<String>> noteEverything) {
    TypedEntry<Landed> entry = control.landed(SourceState.keyOf(source));
    Revision<Landed> from = entry.create(Landed.startingAt(topic.id(), Offsets.NONE));
    if (known.isEmpty() && from.value().at() != null) {
      // Another instance has got here first.
      return;
    }
    List<String> statements = new ArrayList<>();
    Offsets cut = ends;
    if (known.isPresent()) {
      boolean isSameTopic = from.value().topicId().equals(topic.id());
      cut = isSameTopic ? ends.max(from.value().position()) : ends;
      statements.add(
          "delete from "
              + control.warehouse().dialect().quote(view.marks().name())
              + " where "
              + (isSameTopic ? "is_end" : "true"));
      statements.addAll(noteEverything.get());
    }
    statements.addAll(view.endAt(cut));
    List<Long> counts = rows.count(cut);
    // First, so that no crash leaves a generation of other events looking current.
    control
        .source(SourceState.keyOf(source))
        .update(
            state ->
                (counts.get(0) + counts.get(1) > 0 ? state.withImport(0) : state.withNewHistory())
                    .withImportedRows(counts.get(1)));
    long skipped =
        known.isEmpty()
            ? 0
            : control
                .warehouse()
                .query(
                    "select count(*) from "
                        + control.warehouse().dialect().quote(view.marks().name())
                        + " where not is_end")
                .vector(0)
                .getLong(0);
    Landed landed =
        Landed.startingAt(topic.id(), Offsets.NONE)
            .fenced(from.value().epoch())
            .movedTo(
                cut,
                true,
                Math.max(0, counts.get(0) - skipped),
                from.value().invalid(),
                Instant.now());
    try (Writer writer = entry.writer(List.of())) {
      entry.commit(writer, from, landed, statements);
    } catch (OvertakenException e) {
      if (known.isPresent() || entry.require().value().at() == null) {
        throw e;
      }
    }
  }

  /** Returns the offsets after the table's last rows. */
  private Offsets check(Topics.Topic topic, boolean asItIs) {
    // The table is looked at first: whatever it has was in the topic before.
    List<LoadedRows.Span> spans = rows.spans("true");
    Offsets beginning = topics.beginning(topic);
    Offsets end = topics.end(topic);
    Map<Integer, Long> cut = new HashMap<>(beginning.byPartition());
    for (LoadedRows.Span span : spans) {
      if (span.last() >= end.get(span.partition())) {
        throw rows.wentBack(
                span.partition(),
                "it has the offset %d, and the topic %s ends before %d"
                    .formatted(span.last(), topic.name(), end.get(span.partition())))
            .asFailure();
      } else if (!asItIs && span.last() + 1 < beginning.get(span.partition())) {
        throw SourceTopic.lost(
            "the table %s ends at offset %d of partition %d, and the topic %s only goes on from %d"
                .formatted(
                    external.table(),
                    span.last(),
                    span.partition(),
                    topic.name(),
                    beginning.get(span.partition())));
      }
      cut.merge(span.partition(), span.last() + 1, Math::max);
    }
    Optional<Trouble> trouble = rows.reusedOffset("true");
    for (LoadedRows.Span span : spans) {
      trouble = trouble.or(() -> compare(topic, span, beginning, asItIs));
    }
    if (trouble.isPresent()) {
      throw trouble.get().asFailure();
    }
    return new Offsets(cut);
  }

  /** Compares the last event's values; and where the table has gaps, counts what the topic has. */
  private Optional<Trouble> compare(
      Topics.Topic topic, LoadedRows.Span span, Offsets beginning, boolean asItIs) {
    int partition = span.partition();
    boolean counts = span.hasGaps() && !asItIs;
    long first = Math.max(beginning.get(partition), counts ? span.first() : span.last());
    EventDecoder decoder = decoders.of(source, source.columnsWithPlace());
    long records = 0;
    List<@Nullable Object> last = null;
    try (TopicReader reader =
        new TopicReader(
            topics,
            topic.name(),
            topic.id(),
            new Offsets(Map.of(partition, first)),
            SourceTopic::lost)) {
      reader.readOnly(Set.of(partition));
      for (long readable = Math.min(span.last() + 1, reader.end().get(partition));
          reader.position().get(partition) < readable; ) {
        for (ConsumerRecord<byte[], byte[]> record : reader.poll()) {
          decoder.add(record, new EventDecoder.Listener() {});
          Batch events = decoder.take();
          if (record.offset() <= span.last() && events.size() > 0) {
            records++;
            last = events.row(0);
          }
        }
      }
    }
    if (counts) {
      long loaded =
          rows
              .spans(
                  PARTITION_COLUMN
                      + " = "
                      + partition
                      + " and "
                      + OFFSET_COLUMN
                      + " between "
                      + first
                      + " and "
                      + span.last())
              .stream()
              .mapToLong(LoadedRows.Span::offsets)
              .sum();
      // Transactions and invalid events leave gaps too. What retention has removed is judged by
      // what is left.
      boolean topicHasGaps = records <= span.last() - first;
      if (loaded < records || !topicHasGaps) {
        return Optional.of(
            rows.gap(partition, rows.firstGap(partition, topicHasGaps ? first : span.first())));
      }
    }
    return last == null ? Optional.empty() : rows.otherValues(last, "true");
  }
}
