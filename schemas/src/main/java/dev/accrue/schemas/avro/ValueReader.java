package dev.accrue.schemas.avro;

import dev.accrue.compiler.type.Vector;

/** Reads one value and adds it to a vector. */
@FunctionalInterface
interface ValueReader {
  void read(AvroInput in, Vector out);
}
