package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import org.apache.datasketches.hll.HllSketch;
import org.apache.datasketches.hll.TgtHllType;
import org.apache.datasketches.hll.Union;

/** An approximate distinct count: a HyperLogLog sketch of at most about 4 KB. */
public final class DistinctSketch implements Aggregate {
  /** The relative error that an estimate stays within: over four standard errors of 1.15%. */
  public static final double TOLERANCE = 0.05;

  private static final int LOG_BUCKETS = 13;

  private final ValueCodec values;
  private final Sink value = new Sink();
  private final Union union = new Union(LOG_BUCKETS);

  DistinctSketch(SqlType type) {
    values = ValueCodec.forKeys(type);
  }

  @Override
  public void reset() {
    union.reset();
  }

  @Override
  public void add(Vector[] arguments, int row) {
    values.write(arguments[0], row, value.clear());
    union.update(value.slice().hash());
  }

  @Override
  public void merge(Slice state) {
    union.update(HllSketch.heapify(state.readChunk().toArray()));
  }

  @Override
  public void write(Sink state) {
    state.writeChunk(union.getResult(TgtHllType.HLL_4).toCompactByteArray());
  }

  @Override
  public void finish(Vector results) {
    // The default estimate depends on the order of the values, so a refresh would change it.
    ExactResult.add(Math.round(union.getCompositeEstimate()), results);
  }
}
