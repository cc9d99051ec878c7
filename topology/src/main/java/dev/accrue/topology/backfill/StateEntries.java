package dev.accrue.topology.backfill;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.PlannedStep;
import dev.accrue.topology.aggregate.GroupState;
import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.encoding.NestedValues;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import dev.accrue.topology.reduce.KeyCells;
import dev.accrue.topology.reduce.Relay;
import dev.accrue.topology.state.Changelog;
import dev.accrue.topology.state.Entries;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the state query's sorted rows into changelog entries, holding one group at a time. */
final class StateEntries {
  /** Columns of a row that go to one accumulator. */
  @SuppressWarnings("ArrayRecordComponent") // Read for every row, and never compared.
  private record Input(int accumulator, Vector[] columns) {}

  /** A part, with the vectors of the batch at hand. */
  @SuppressWarnings("ArrayRecordComponent") // As above.
  private record Bound(
      StateLayout.Part part, Vector[] columns, ValueCodec[] codecs, int keys, List<Input> inputs) {}

  private final PlannedStep step;
  private final Relay relay;
  private final StateLayout layout;
  private final List<Changelog> changelogs;
  private final KeyCells cells;
  private final GroupState[] states;
  private final Sink scratch = new Sink();
  private final Sink shuffleKey = new Sink();
  private final Sink groupKey = new Sink();
  private final Sink stateBytes = new Sink();
  private @Nullable GroupState group;
  private int reducer = -1;

  /** The relay gets every group, as one that is new. */
  StateEntries(PlannedStep step, StateLayout layout, List<Changelog> changelogs, Relay relay) {
    this.step = step;
    this.relay = relay;
    cells = new KeyCells(new Appender(), step);
    this.layout = layout;
    this.changelogs = changelogs;
    states = GroupState.of(step);
  }

  void accept(Batch read) {
    Batch rows = NestedValues.typed(read, layout.types());
    Bound[] parts = layout.parts().stream().map(part -> bind(part, rows)).toArray(Bound[]::new);
    Vector partNumbers = rows.vector(StateLayout.PART);
    for (int row = 0; row < rows.size(); row++) {
      accept(parts[(int) partNumbers.getLong(row)], row);
    }
  }

  private void accept(Bound bound, int row) {
    scratch.clear();
    int shuffleKeys = step.step().shuffleKeys();
    writeValues(bound, 0, shuffleKeys, row);
    if (reducer < 0 || !scratch.slice().hasSameBytes(shuffleKey.slice())) {
      endKey();
      shuffleKey.clear().write(scratch.slice());
      reducer = Format.reducerOf(shuffleKey.slice(), changelogs.size());
      cells.open(shuffleKey.slice());
    }
    scratch.clear().writeUnsigned(bound.part().grouping());
    writeValues(bound, shuffleKeys, bound.keys(), row);
    if (bound.part().kind() == StateLayout.Kind.MARKS) {
      scratch.writeUnsigned(bound.part().subject());
      writeValues(bound, bound.keys(), bound.columns().length, row);
      cells.add(scratch.slice(), stateBytes.clear().slice());
      return;
    }
    if (group == null || !scratch.slice().hasSameBytes(groupKey.slice())) {
      endGroup();
      groupKey.clear().write(scratch.slice());
      group = states[bound.part().grouping()];
      group.reset();
    }
    for (Input input : bound.inputs()) {
      if (!input.columns()[input.columns().length - 1].isNull(row)) {
        group.aggregate(input.accumulator()).load(input.columns(), row);
      }
    }
  }

  void finish() {
    endKey();
    relay.flush();
  }

  private void writeValues(Bound bound, int from, int to, int row) {
    for (int i = from; i < to; i++) {
      bound.codecs()[i].write(bound.columns()[i], row, scratch);
    }
  }

  private void endGroup() {
    if (group != null) {
      group.write(stateBytes.clear());
      cells.add(groupKey.slice(), stateBytes.slice());
      relay.replace(shuffleKey.slice(), groupKey.slice(), null, stateBytes.slice());
      group = null;
    }
  }

  private void endKey() {
    endGroup();
    cells.save();
  }

  private Bound bind(StateLayout.Part part, Batch rows) {
    List<Vector> columns = part.columns().stream().map(rows::vector).toList();
    List<Accumulator> accumulators = step.groupings().get(part.grouping()).accumulators();
    int keys = step.groupings().get(part.grouping()).keys().size();
    List<Input> inputs = new ArrayList<>();
    if (part.kind() == StateLayout.Kind.SKETCH_VALUES) {
      inputs.add(new Input(part.subject(), new Vector[] {columns.get(keys)}));
    } else if (part.kind() == StateLayout.Kind.GROUPS) {
      for (int index = 0, from = keys; index < accumulators.size(); index++) {
        int to = from + StateLayout.partialTypes(accumulators.get(index)).size();
        if (to > from) {
          inputs.add(new Input(index, columns.subList(from, to).toArray(Vector[]::new)));
        }
        from = to;
      }
    }
    ValueCodec[] codecs =
        ValueCodec.forKeys(part.columns().stream().map(layout.types()::get).toList());
    return new Bound(part, columns.toArray(Vector[]::new), codecs, keys, inputs);
  }

  /** Each key comes once, so there is never anything to read. */
  private final class Appender implements Entries {
    @Override
    public @Nullable Slice get(Slice key) {
      return null;
    }

    @Override
    public void put(Slice key, Slice value) {
      changelogs.get(reducer).append(key, value, null);
    }
  }
}
