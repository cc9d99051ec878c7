package dev.accrue.schemas.avro;

import dev.accrue.compiler.type.Vector;

/** Reads one record and adds a value to each vector. For one thread. */
@FunctionalInterface
public interface RowReader {
  void read(AvroInput in, Vector[] out);
}
