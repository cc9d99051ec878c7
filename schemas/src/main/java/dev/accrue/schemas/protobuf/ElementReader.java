package dev.accrue.schemas.protobuf;

import dev.accrue.compiler.type.Vector;

/** Adds the one value that some of a field's occurrences make. There is at least one of them. */
@FunctionalInterface
interface ElementReader {
  void read(ProtoInput in, long[] occurrences, int from, int to, Vector out);
}
