package dev.accrue.engine.differential;

import java.util.List;

/** A way from events to current tables. */
interface Delivery extends AutoCloseable {
  /** An event, and the partition that it goes to. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Placed(int partition, byte[] json) {}

  int PARTITIONS = 3;

  /** Takes the events in some order and batching, perhaps with restarts, and catches up. */
  void deliver(List<Placed> events);

  @Override
  void close();
}
