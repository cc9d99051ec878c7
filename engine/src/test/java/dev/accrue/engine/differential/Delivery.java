package dev.accrue.engine.differential;

import java.util.List;

/** A way from events to current tables. */
interface Delivery extends AutoCloseable {
  int PARTITIONS = 3;

  /** Takes the events in some order and batching, perhaps with restarts, and catches up. */
  void deliver(List<byte[]> events);

  @Override
  void close();
}
