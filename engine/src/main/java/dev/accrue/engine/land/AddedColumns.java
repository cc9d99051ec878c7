package dev.accrue.engine.land;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.GenerationState;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.EventDecoder;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * A source that only gains columns keeps its rollups. But a bad value in a new column makes an
 * event invalid that was valid, and the lander and the folds make the change at different offsets.
 * If such an event lies between them, one counts what the other doesn't, so the rollups are
 * rebuilt.
 */
public final class AddedColumns {
  private final Control control;
  private final Topics topics;
  private final Decoders decoders;
  private final String key;

  public AddedColumns(Control control, Topics topics, Decoders decoders, String sourceKey) {
    this.control = control;
    this.topics = topics;
    this.decoders = decoders;
    key = sourceKey;
  }

  /** Where the last of the source's readers stands. */
  public Offsets rearmost() {
    return positions().reduce(Offsets::min).orElse(Offsets.NONE);
  }

  /**
   * Fences every reader that may still have the former columns, and then looks at the events from
   * the rearmost one to the foremost. Each reads the source's entry anew before it goes on.
   */
  public void screen() {
    SourceState state = control.source(key).require().value();
    SourceState.Extension extension = state.extension();
    if (extension == null) {
      return;
    }
    TypedEntry<Landed> landed = control.landed(key);
    landed.touch();
    generations().forEach(each -> topics.groups().expelMembers(each.generation().applicationId()));
    boolean disagreed = disagree(extension, state.definition(), landed.require().value().topicId());
    // Another process may have finished the same screening, or changed the source again.
    control
        .source(key)
        .update(
            now ->
                extension.equals(now.extension()) && state.definition().equals(now.definition())
                    ? now.screened(disagreed)
                    : now);
  }

  private boolean disagree(SourceState.Extension extension, StreamedSource source, String topicId) {
    Topics.Topic topic = SourceTopic.require(topics, source);
    if (!topic.id().equals(topicId)) {
      return true;
    }
    Offsets from = extension.from().min(rearmost());
    Offsets foremost = positions().reduce(from, Offsets::max).min(topics.end(topic));
    // How an earlier release judged an event can't be found out.
    boolean hadOtherRules =
        source.land() && extension.former().decoding().revision() < source.decoding().revision();
    EventDecoder former = decoders.of(extension.former(), List.of());
    EventDecoder current = decoders.of(source, List.of());
    try (TopicReader reader =
        new TopicReader(
            topics, topic.name(), topicId, from.max(topics.beginning(topic)), SourceTopic::lost)) {
      while (!reader.position().reached(foremost)) {
        for (ConsumerRecord<byte[], byte[]> event : reader.poll()) {
          if (event.offset() < foremost.get(event.partition())
              && (hadOtherRules || validEvents(event, current) != validEvents(event, former))) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** The lander's, and that of each generation's fold. */
  private Stream<Offsets> positions() {
    return Stream.concat(
        control.landed(key).value().stream().map(Landed::position),
        generations()
            .map(
                each ->
                    Topics.offsetsIn(
                            each.generation().topic(),
                            topics.groups().committed(each.generation().applicationId()))
                        .max(each.published().lowest())));
  }

  private Stream<GenerationState> generations() {
    LedgerState ledger = control.read();
    return ledger.generations().stream()
        .filter(each -> each.phase() == Phase.BACKFILLING || each.phase().streams())
        .filter(
            each ->
                each.generation().source().equals(key) && ledger.roster().owns(each.generation()));
  }

  private static int validEvents(ConsumerRecord<byte[], byte[]> record, EventDecoder decoder) {
    decoder.add(record, new EventDecoder.Listener() {});
    return decoder.take().size();
  }
}
