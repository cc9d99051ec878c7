package dev.accrue.engine.land;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.warehouse.Warehouse;
import java.time.Duration;
import java.time.LocalDate;
import java.time.temporal.Temporal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * With {@code land: false} the rollups count the topic, while a model's SELECT means the table that
 * something else fills from it. They agree only if that table has no events that the topic lacks.
 */
public final class UnlandedTable {
  /** A loader may have kept fewer digits of a time. */
  private static final Duration ROUNDING = Duration.ofSeconds(1);

  private final Warehouse warehouse;
  private final Topics topics;
  private final Decoders decoders;
  private final StreamedSource source;
  private long events;
  private long oldestCount = Long.MAX_VALUE;
  private @Nullable Object oldest;

  public UnlandedTable(
      Warehouse warehouse, Topics topics, Decoders decoders, StreamedSource source) {
    this.warehouse = warehouse;
    this.topics = topics;
    this.decoders = decoders;
    this.source = source;
  }

  /** Reads the whole topic, unless there is no table or it is empty. */
  public void requireNoMoreHistory(Topics.Topic topic) {
    // Counted first: whatever the loader has written by then was in the topic before.
    long rows = warehouse.describe(source.table()).isEmpty() ? 0 : count("true");
    if (rows == 0) {
      return;
    }
    Optional<Column> time =
        source.columns().stream()
            .filter(
                column ->
                    column.name().equalsIgnoreCase(source.eventTime()) && column.type().hasDate())
            .findFirst();
    Offsets beginning = topics.beginning(topic);
    read(topic, beginning, time);
    if (rows > events) {
      throw refusal(
          "has %d rows, and the topic %s only %d events".formatted(rows, topic.name(), events));
    }
    if (time.isPresent() && oldest != null) {
      Dialect dialect = warehouse.dialect();
      Object bound = oldest instanceof LocalDate ? oldest : ((Temporal) oldest).minus(ROUNDING);
      long older =
          count(
              dialect.quote(time.get().name())
                  + " < "
                  + Literals.write(dialect, time.get().type(), bound));
      if (older > 0) {
        throw refusal(
            "has %d rows from before %s, the oldest event of the topic %s"
                .formatted(older, ValueText.format(time.get().type(), oldest), topic.name()));
      }
    } else if (!Offsets.NONE.reached(beginning)) {
      throw refusal(
          "may have events that have left the topic "
              + topic.name()
              + ", which can't be told without an `event_time`");
    }
  }

  private void read(Topics.Topic topic, Offsets beginning, Optional<Column> time) {
    EventDecoder decoder = decoders.of(source, time.stream().toList());
    try (TopicReader reader =
        new TopicReader(topics, topic.name(), topic.id(), beginning, SourceTopic::lost)) {
      for (Offsets end = reader.end(); !reader.position().reached(end); ) {
        reader.poll().forEach(record -> decoder.add(record, new EventDecoder.Listener() {}));
        Batch batch = decoder.take();
        events += batch.size();
        for (int row = 0; time.isPresent() && row < batch.size(); row++) {
          if (!batch.vector(0).isNull(row) && batch.vector(0).getLong(row) < oldestCount) {
            oldestCount = batch.vector(0).getLong(row);
            oldest = batch.vector(0).get(row);
          }
        }
      }
    }
  }

  private long count(String condition) {
    return warehouse
        .query(
            "select count(*) from "
                + warehouse.dialect().quote(source.table())
                + " where "
                + condition)
        .vector(0)
        .getLong(0);
  }

  private AccrueException refusal(String finding) {
    return new AccrueException(
            ErrorCode.HISTORY,
            source.name()
                + " has `land: false`, so only its topic would count, but its table "
                + source.table()
                + " "
                + finding)
        .withHelp(
            "remove `land: false`, give the source another `identifier`, and bring the history in with `accrue import "
                + source.name()
                + " --from "
                + source.table()
                + " --before TIME`");
  }
}
