package dev.accrue.schemas;

import dev.accrue.compiler.type.Batch;
import org.jspecify.annotations.Nullable;

/**
 * Collects a source's events into a batch, and is the one test of what a valid event is: it checks
 * every field, whichever columns it keeps. For one thread.
 */
public interface EventDecoder {
  /** The record header that names the writer's schema in the registry's newer framing. */
  String SCHEMA_HEADER = "__value_schema_id";

  /**
   * Adds an event as the next row and returns null, or adds nothing and returns why it is invalid.
   * A registry that can't answer is never the event's fault: that throws, and adds nothing.
   */
  @Nullable String add(byte[] bytes, int offset, int length, byte @Nullable [] schemaHeader);

  /** The rows added since the last call. */
  Batch take();
}
