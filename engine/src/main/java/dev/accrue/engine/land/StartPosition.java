package dev.accrue.engine.land;

import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.topic.Topics;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/** Where in a new topic the events begin that the old one didn't have. */
public final class StartPosition {
  static final String CHOICES =
      "`earliest` if it holds only new events, `latest`, the time of its first new record, or offsets such as `0:120,1:97`";

  private static final Pattern OFFSETS =
      Pattern.compile("\\d{1,9}:\\d{1,18}( *, *\\d{1,9}:\\d{1,18})*+");

  private final BiFunction<Topics, Topics.Topic, Offsets> find;

  private StartPosition(BiFunction<Topics, Topics.Topic, Offsets> find) {
    this.find = find;
  }

  public static StartPosition parse(String text) {
    if (text.equalsIgnoreCase("earliest")) {
      return new StartPosition(Topics::beginning);
    }
    if (text.equalsIgnoreCase("latest")) {
      return new StartPosition(Topics::end);
    }
    try {
      if (OFFSETS.matcher(text).matches()) {
        Map<Integer, Long> offsets = new HashMap<>();
        Splitter.on(',')
            .trimResults()
            .withKeyValueSeparator(':')
            .split(text)
            .forEach(
                (partition, offset) ->
                    offsets.put(Integer.valueOf(partition), Long.valueOf(offset)));
        return new StartPosition((topics, topic) -> within(topics, topic, new Offsets(offsets)));
      }
      Instant time = (Instant) ValueText.parse(SqlType.TIMESTAMP, text);
      return new StartPosition(
          (topics, topic) -> topics.at(topic, Comparators.max(time, Instant.EPOCH)));
    } catch (RuntimeException e) {
      throw new AccrueException(ErrorCode.USAGE, "--start-at can't be '" + text + "'")
          .withHelp("give " + CHOICES);
    }
  }

  Offsets in(Topics topics, Topics.Topic topic) {
    return find.apply(topics, topic);
  }

  private static Offsets within(Topics topics, Topics.Topic topic, Offsets given) {
    Offsets beginning = topics.beginning(topic);
    Offsets end = topics.end(topic);
    if (!given.byPartition().keySet().equals(end.byPartition().keySet())
        || !given.reached(beginning)
        || !end.reached(given)) {
      throw new AccrueException(
          ErrorCode.USAGE,
          "--start-at needs an offset for each partition of %s, from %s to %s"
              .formatted(topic.name(), beginning, end));
    }
    return given;
  }
}
