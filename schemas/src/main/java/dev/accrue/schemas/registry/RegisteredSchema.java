package dev.accrue.schemas.registry;

import com.google.protobuf.Descriptors.FileDescriptor;
import org.apache.avro.Schema;

/** What the registry holds under an id. */
public sealed interface RegisteredSchema {
  /** An Avro schema, with its references resolved. */
  record Avro(Schema schema) implements RegisteredSchema {}

  /** A .proto file, linked with its imports. */
  record Protobuf(FileDescriptor file) implements RegisteredSchema {}

  /** A JSON Schema. Its events can be read without it, so it is parsed only for its columns. */
  record Json(SchemaDocument document) implements RegisteredSchema {}

  /** A schema of an unknown kind, or one that doesn't parse. */
  record Unusable(String reason) implements RegisteredSchema {}

  /** Why it is no schema of the wanted format, in words that follow "the schema". */
  default String whyNot(String wanted) {
    if (this instanceof Unusable unusable) {
      return unusable.reason();
    }
    String format =
        this instanceof Avro ? "Avro" : this instanceof Json ? "JSON Schema" : "Protobuf";
    return "is " + format + ", not " + wanted;
  }
}
