package dev.accrue.schemas;

import java.util.function.BooleanSupplier;

/**
 * Decides whether an event is a dead letter for its schema id. A registry may learn an id between
 * two readings of an event, and both readers must still judge it alike.
 */
@FunctionalInterface
public interface UnknownSchemas {
  UnknownSchemas AS_THE_REGISTRY_SAYS =
      (id, registryKnowsIt, partition, offset) -> !registryKnowsIt.getAsBoolean();

  /**
   * Asked for each event whose id, if unknown, would make a dead letter and not stop the stream. If
   * the answer is no and the registry doesn't know the id, the decoder reports an outage.
   */
  boolean isDeadLetter(String id, BooleanSupplier registryKnowsIt, int partition, long offset);
}
