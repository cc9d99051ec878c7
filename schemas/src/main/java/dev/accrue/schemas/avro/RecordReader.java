package dev.accrue.schemas.avro;

import dev.accrue.compiler.type.Vector;
import dev.accrue.schemas.value.InvalidValue;
import java.util.List;

/** The loop that every event goes through: the writer's fields in order, then the defaults. */
final class RecordReader implements RowReader {
  /** A column of -1 is for a field that is skipped. */
  record Step(String name, int column, ValueReader reader) {}

  private final List<Step> steps;
  private final ValueReader[] readers;
  private final int[] columns;

  RecordReader(List<Step> steps) {
    this.steps = List.copyOf(steps);
    readers = steps.stream().map(Step::reader).toArray(ValueReader[]::new);
    // A skip leaves its vector alone, so any will do.
    columns = steps.stream().mapToInt(step -> Math.max(0, step.column())).toArray();
  }

  @Override
  public void read(AvroInput in, Vector[] out) {
    int step = 0;
    try {
      for (; step < readers.length; step++) {
        readers[step].read(in, out[columns[step]]);
      }
    } catch (InvalidValue e) {
      throw e.in(steps.get(step).name());
    }
  }
}
