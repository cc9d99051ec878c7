package dev.accrue.topology.fold;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.aggregate.GroupState;
import dev.accrue.topology.encoding.Format;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;

/**
 * Decodes, filters and pre-aggregates events. Each range of events gives every reducer one pack.
 *
 * <p>A pack has the source partition, where the range before ended and where this one does, a chunk
 * of set-aside events, and then pairs of chunks: a shuffle key and its cells. A <i>cell</i> is a
 * pair of chunks too: the grouping's number with its other keys, and the partial state. After that
 * state come the group's <i>marks</i>, one pair for each value of a feed that counts values once:
 * the set's number with the value, and the feed's number with what it adds if the value is new.
 */
public final class Fold {
  private static final int MAX_PACK_BYTES = Format.MAX_RECORD_BYTES / 2;

  /** Bounds the memory for a range however many feeds there are, and keeps it near the cache. */
  private static final int MAX_ARRIVALS = 600_000;

  private final Family family;
  private final int reducers;
  private final EventDecoder decoder;
  private final Feeds feeds;
  private final GroupState[] states;
  private final int maxEvents;
  private int eventsAtOnce;

  public Fold(Family family, int reducers, EventDecoder decoder) {
    this.family = family;
    this.reducers = reducers;
    this.decoder = decoder;
    feeds = new Feeds(family);
    states = GroupState.of(family);
    maxEvents = Math.max(1, MAX_ARRIVALS / feeds.wired().size());
    eventsAtOnce = maxEvents;
  }

  /** Hands {@code out} each pack with its reducer. Invalid events are the lander's to report. */
  public void fold(EventBatch batch, ObjIntConsumer<byte[]> out) {
    int from = 0;
    do {
      from = foldSome(batch, from, out);
    } while (from < batch.records().size());
  }

  /** Folds as many events as fit in packs, and returns the first that is left. */
  private int foldSome(EventBatch batch, int from, ObjIntConsumer<byte[]> out) {
    while (true) {
      int to = Math.min(batch.records().size(), from + eventsAtOnce);
      RowOrigins origins = batch.decode(from, to, decoder);
      Feeds.Values values = feeds.evaluate(decoder.take());
      Sink setAside = new Sink();
      values
          .failures()
          .reasons()
          .forEach((row, reason) -> batch.setAside(origins.record(row), reason).write(setAside));
      Sink[] packs = beginPacks(batch, from, to, setAside);
      if (packs[0].size() > MAX_PACK_BYTES
          || !new Arrivals(family, feeds.wired(), values, states).writeTo(packs, MAX_PACK_BYTES)) {
        if (to - from > 1) {
          eventsAtOnce = (to - from) / 2;
          continue;
        }
        String reason = "its keys and aggregates take more than " + MAX_PACK_BYTES + " bytes";
        batch.setAside(from, reason).write(setAside.clear());
        packs = beginPacks(batch, from, to, setAside);
      }
      if (Arrays.stream(packs).allMatch(pack -> pack.size() < MAX_PACK_BYTES / 4)) {
        eventsAtOnce = Math.max(eventsAtOnce, Math.min(maxEvents, (to - from) * 2));
      }
      for (int reducer = 0; reducer < reducers; reducer++) {
        out.accept(packs[reducer].take(), reducer);
      }
      return to;
    }
  }

  private Sink[] beginPacks(EventBatch batch, int from, int to, Sink setAside) {
    Sink[] packs = new Sink[reducers];
    for (int reducer = 0; reducer < reducers; reducer++) {
      Sink pack = Format.begin(new Sink());
      pack.writeUnsigned(batch.partition());
      pack.writeUnsigned(batch.start(from));
      pack.writeUnsigned(batch.end(to));
      pack.writeChunk(reducer == 0 ? setAside.slice() : Slice.of(new byte[0]));
      packs[reducer] = pack;
    }
    return packs;
  }
}
