package dev.accrue.topology.fold;

import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.change.SetAside;
import dev.accrue.topology.encoding.Sink;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/**
 * Decodes events once, and filters and pre-aggregates them for each family's first step. Each range
 * of events gives every reducer one {@link Pack}.
 */
public final class Fold {
  private static final String TOO_LARGE =
      "its keys and aggregates take more than " + Pack.MAX_BYTES + " bytes";

  /** A family's first step, and where its inputs are among the decoded columns. */
  private record First(StepFold fold, List<Integer> inputs) {
    Batch inputOf(Batch events) {
      return new Batch(
          fold.step().family().inputs(),
          inputs.stream().map(events::vector).toList(),
          events.size());
    }
  }

  private final int reducers;
  private final EventDecoder decoder;
  private final List<First> firsts;
  private final int maxEvents;
  private int eventsAtOnce;

  /** The decoder keeps the plan's {@link StreamPlan#inputs}. */
  public Fold(StreamPlan plan, int reducers, EventDecoder decoder) {
    this.reducers = reducers;
    this.decoder = decoder;
    List<Column> decoded = plan.inputs();
    firsts =
        plan.steps().stream()
            .filter(step -> !step.isChanging() && !step.isDropped())
            .map(
                step ->
                    new First(
                        new StepFold(step),
                        step.family().inputs().stream().map(decoded::indexOf).toList()))
            .toList();
    maxEvents = firsts.stream().mapToInt(first -> first.fold().maxRows()).min().orElse(1 << 16);
    eventsAtOnce = maxEvents;
  }

  /** Hands {@code out} each pack with its reducer. Invalid events are the lander's to report. */
  public void fold(EventBatch batch, ObjIntConsumer<byte[]> out) {
    int from = 0;
    do {
      from = foldSome(batch, from, out);
    } while (from < batch.records().size());
  }

  /** Folds as many records as fit in packs, and returns the first that is left. */
  private int foldSome(EventBatch batch, int from, ObjIntConsumer<byte[]> out) {
    while (true) {
      int to = Math.min(batch.records().size(), from + eventsAtOnce);
      Sink[] packs = new Sink[reducers];
      Arrays.setAll(
          packs,
          reducer -> Pack.ofEvents(batch.partition(), batch.start(from), batch.end(to)).begin());
      if (!write(batch, from, to, packs)) {
        eventsAtOnce = (to - from) / 2;
        continue;
      }
      if (Arrays.stream(packs).allMatch(pack -> pack.size() < Pack.MAX_BYTES / 4)) {
        eventsAtOnce = Math.max(eventsAtOnce, Math.min(maxEvents, (to - from) * 2));
      }
      for (int reducer = 0; reducer < reducers; reducer++) {
        out.accept(packs[reducer].take(), reducer);
      }
      return to;
    }
  }

  /** Returns false if several records don't fit. A single one that doesn't is set aside. */
  private boolean write(EventBatch batch, int from, int to, Sink[] packs) {
    RowOrigins origins = batch.decode(from, to, decoder);
    Batch events = decoder.take();
    Selection all = Selection.all(events.size());
    Sink setAside = new Sink();
    for (First first : firsts) {
      Failures failures = new Failures();
      if (!first.fold().write(first.inputOf(events), all, null, failures, packs)) {
        if (to - from > 1) {
          return false;
        }
        IntStream.range(0, events.size()).forEach(row -> failures.add(row, TOO_LARGE));
      }
      int record = -1;
      for (Map.Entry<Integer, String> failure : failures.reasons().entrySet()) {
        int row = failure.getKey();
        // A record's bytes go with the first of its events, and only while there is room.
        boolean hasRoom = setAside.size() < Pack.MAX_BYTES / 4;
        if (!hasRoom && to - from > 1) {
          return false;
        }
        SetAside event =
            batch.setAside(
                first.fold().step().position(),
                origins.record(row),
                origins.index(row),
                failure.getValue());
        (!hasRoom ? event.briefly() : origins.record(row) == record ? event.withoutBytes() : event)
            .write(setAside);
        record = origins.record(row);
      }
    }
    if (setAside.size() > 0) {
      int section = Pack.beginSection(packs[0], Pack.SET_ASIDE);
      packs[0].write(setAside.slice());
      packs[0].endChunk(section);
    }
    return true;
  }
}
