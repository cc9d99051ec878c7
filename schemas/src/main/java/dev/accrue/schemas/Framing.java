package dev.accrue.schemas;

import java.nio.ByteBuffer;

/** How an event names its schema in Confluent's wire format: a magic byte, then an id or GUID. */
final class Framing {
  static final byte ID_MAGIC = 0;
  static final int ID_LENGTH = 5;
  static final byte GUID_MAGIC = 1;
  static final int GUID_LENGTH = 17;

  /** The record header that names the writer's schema in the registry's newer framing. */
  static final String VALUE_HEADER = "__value_schema_id";

  static final String KEY_HEADER = "__key_schema_id";

  private Framing() {}

  /** The length of the magic byte and the id or GUID that these bytes start with. */
  static int length(byte[] framed) {
    return framed[0] == ID_MAGIC ? ID_LENGTH : GUID_LENGTH;
  }

  /** What goes before a body that was written with the schema of this id. */
  static byte[] prefix(int schemaId) {
    return ByteBuffer.allocate(ID_LENGTH).put(ID_MAGIC).putInt(schemaId).array();
  }
}
