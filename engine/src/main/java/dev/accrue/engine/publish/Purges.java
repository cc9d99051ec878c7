package dev.accrue.engine.publish;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.topic.Topics;
import org.jspecify.annotations.Nullable;

/** Deletes the records of a changes topic that are in the warehouse. Nothing else ever does. */
final class Purges {
  private final Topics topics;
  private final String topic;
  private volatile @Nullable String refusal;

  Purges(Topics topics, String topic) {
    this.topics = topics;
    this.topic = topic;
  }

  /** Returns at once. After an outage, the next purge makes up for this one. */
  void start(Offsets before) {
    var unused =
        topics
            .purge(topic, before)
            .whenComplete(
                (done, failure) -> {
                  AccrueException cause = failure == null ? null : Topics.explain(failure);
                  if (cause == null) {
                    refusal = null;
                  } else if (!(cause instanceof OutageException)) {
                    refusal =
                        "the topic %s grows, as its published records can't be deleted; allow Delete on it (%s)"
                            .formatted(topic, cause.diagnostic().reason());
                  }
                });
  }

  /** Why the last purge was refused, if it was. */
  @Nullable String refusal() {
    return refusal;
  }
}
