package dev.accrue.engine.land;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * A source that only gains columns keeps its rollups. But a bad value in a new column makes an
 * event invalid that was valid, and the lander and the folds make the change at different offsets.
 * If such an event lies between them, one counts what the other doesn't, so the rollups are
 * rebuilt.
 */
public final class AddedColumns {
  private final Workspace workspace;
  private final Control control;
  private final Topics topics;
  private final SourceState before;
  private final StreamedSource after;
  private final Topics.Topic topic;
  private final Offsets rearmost;

  private AddedColumns(
      Workspace workspace,
      Topics topics,
      SourceState before,
      StreamedSource after,
      Topics.Topic topic) {
    this.workspace = workspace;
    this.topics = topics;
    this.before = before;
    this.after = after;
    this.topic = topic;
    control = new Control(workspace);
    rearmost = positions().reduce(Offsets::min).orElse(Offsets.NONE).max(topics.beginning(topic));
  }

  /** The change from what the ledger has to this definition, if that only adds columns. */
  public static Optional<AddedColumns> of(
      Workspace workspace, Topics topics, StreamedSource source, Topics.Topic topic) {
    return new Control(workspace)
        .source(SourceState.keyOf(source))
        .value()
        .filter(known -> known.isExtendedBy(source))
        .map(known -> new AddedColumns(workspace, topics, known, source, topic));
  }

  /**
   * Looks at the events from the rearmost reader, as it stood at first, to the foremost one now.
   */
  public void screen() {
    Offsets foremost = positions().reduce(rearmost, Offsets::max).min(topics.end(topic));
    EventDecoder former = decoder(before.definition());
    EventDecoder current = decoder(after);
    try (TopicReader reader =
        new TopicReader(topics, topic.name(), topic.id(), rearmost, SourceTopic.REMEDY)) {
      while (!reader.position().reached(foremost)) {
        for (ConsumerRecord<byte[], byte[]> event : reader.poll()) {
          if (event.offset() < foremost.get(event.partition())
              && validEvents(event, current) != validEvents(event, former)) {
            control.source(before.key()).update(SourceState::withEventsJudgedAnew);
            return;
          }
        }
      }
    }
  }

  /** The lander's, and that of each generation's fold. */
  private Stream<Offsets> positions() {
    return Stream.concat(
        control.landed(before.key()).value().stream()
            .filter(landed -> landed.topicId().equals(topic.id()))
            .map(Landed::position),
        control.generations().stream()
            .filter(standing -> standing.phase().streams())
            .map(Standing::generation)
            .filter(generation -> generation.source().equals(before.key()))
            .filter(generation -> generation.topicId().equals(topic.id()))
            .map(generation -> topics.committed(generation.applicationId(), topic)));
  }

  private static int validEvents(ConsumerRecord<byte[], byte[]> record, EventDecoder decoder) {
    decoder.add(record, new EventDecoder.Listener() {});
    return decoder.take().size();
  }

  private EventDecoder decoder(StreamedSource source) {
    return EventDecoders.create(
        source, List.of(), workspace::registry, workspace.warehouse().dialect());
  }
}
