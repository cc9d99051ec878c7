package dev.accrue.schemas.registry;

import org.apache.avro.Schema;

/** What the registry holds under an id. */
public sealed interface RegisteredSchema {
  /** An Avro schema, with its references resolved. */
  record Avro(Schema schema) implements RegisteredSchema {}

  /** A schema of another kind, or one that doesn't parse. */
  record Unusable(String reason) implements RegisteredSchema {}
}
