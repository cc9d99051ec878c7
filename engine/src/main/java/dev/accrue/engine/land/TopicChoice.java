package dev.accrue.engine.land;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.TopicList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Which topics a source reads, in the order that keeps the numbers of the partitions it has landed.
 */
public final class TopicChoice {
  /** A pattern never matches the topics that a deployment makes for itself. */
  private static final Pattern OWN_TOPIC = Pattern.compile("^accrue-");

  private final Control control;
  private final Topics topics;

  public TopicChoice(Control control, Topics topics) {
    this.control = control;
    this.topics = topics;
  }

  /**
   * The source with the topics that it names or matches now: the known ones first, as they stood.
   */
  public StreamedSource resolve(StreamedSource source) {
    List<String> wanted = wanted(source);
    if (wanted.isEmpty()) {
      throw new AccrueException(
              ErrorCode.NO_TOPIC,
              "no topic matches the pattern "
                  + source.decoding().topicPattern()
                  + " of the source "
                  + source.name())
          .withHelp("a pattern is a regular expression for the whole name, such as orders-.*");
    }
    List<String> known =
        control
            .source(SourceState.keyOf(source))
            .value()
            .map(state -> names(state.definition()))
            .orElse(List.of());
    return source.withTopic(joined(known.stream().filter(wanted::contains).toList(), wanted));
  }

  /**
   * Has the source also read the topics that have come to match its pattern, and says whether there
   * were any. The rollups are then outdated, and get rebuilt.
   */
  boolean takeUpNewTopics(String sourceKey) {
    Revision<SourceState> state = control.source(sourceKey).require();
    StreamedSource source = state.value().definition();
    String names =
        source.decoding().topicPattern() == null
            ? source.topic()
            : joined(names(source), wanted(source));
    Optional<Topics.Topic> topic = topics.describe(names);
    if (topic.isEmpty()
        || !extendsTopic(topic.get(), control.landed(sourceKey).require().value())) {
      return false;
    }
    control.source(sourceKey).move(state, state.value().withTopic(names));
    extend(sourceKey, topic.get());
    return true;
  }

  boolean hasNewTopics(StreamedSource source) {
    return !names(source).containsAll(wanted(source));
  }

  /** Goes on in the topics that were being landed, and starts those that follow them. */
  public void extend(String sourceKey, Topics.Topic topic) {
    Offsets beginning = topics.beginning(topic);
    control
        .landed(sourceKey)
        .update(
            landed -> {
              List<String> known =
                  topic.list().names().stream().limit(ids(landed.topicId()).size()).toList();
              Map<Integer, Long> added =
                  Maps.filterKeys(
                      beginning.byPartition(),
                      number -> !known.contains(topic.list().partition(number).topic()));
              return extendsTopic(topic, landed)
                  ? landed.withMoreTopics(topic.id(), new Offsets(added))
                  : landed;
            });
  }

  static boolean extendsTopic(Topics.Topic topic, Landed landed) {
    return topic.id().startsWith(landed.topicId() + ",");
  }

  /**
   * Where the raw table ends in those of the topics that it was landed from, by their new numbers.
   */
  static Offsets carriedOver(Topics.Topic topic, Landed landed) {
    TopicList before = TopicList.of(landed.topicId());
    TopicList now = TopicList.of(topic.id());
    Map<Integer, Long> offsets = new HashMap<>();
    for (TopicPartition partition : topic.all()) {
      int number = topic.list().number(partition);
      TopicPartition byId = now.partition(number);
      if (before.has(byId)) {
        offsets.put(number, landed.kept().get(before.number(byId)));
      }
    }
    return new Offsets(offsets);
  }

  private List<String> wanted(StreamedSource source) {
    String pattern = source.decoding().topicPattern();
    return pattern == null
        ? names(source)
        : topics.names().stream()
            .filter(Pattern.compile(pattern).asMatchPredicate())
            .filter(OWN_TOPIC.asPredicate().negate())
            .sorted()
            .toList();
  }

  private static String joined(List<String> first, List<String> others) {
    return new TopicList(Stream.concat(first.stream(), others.stream()).distinct().toList()).name();
  }

  private static List<String> names(StreamedSource source) {
    return TopicList.of(source.topic()).names();
  }

  private static List<String> ids(String topicId) {
    return Splitter.on(',').splitToList(topicId);
  }
}
