package dev.accrue.engine.differential;

import dev.accrue.engine.jobs.SteppedStream;
import dev.accrue.topology.Pipeline;
import java.util.List;

/** A stream without a broker is far quicker, and lets the dice place each batch and crash. */
record DirectDelivery(SteppedStream stream, Dice dice) implements Delivery {
  @Override
  public void deliver(List<byte[]> events) {
    stream.land("shop.events", events);
    for (SteppedStream.Rollups family : stream.families()) {
      // Jobs run while some tables are ahead of others, as they do in a stream.
      if (dice.oneIn(4 * stream.families().size())) {
        stream.jobs().drain();
      }
      process(family.pipeline, dice.shuffled(events));
      family.publish(dice.oneIn(2));
    }
    if (dice.oneIn(4)) {
      stream.restartJobs();
    }
    stream.jobs().drain();
  }

  private void process(Pipeline pipeline, List<byte[]> events) {
    for (int from = 0, to; from < events.size(); from = to) {
      to = dice.oneIn(4) ? from + 1 : dice.between(from + 1, events.size());
      pipeline.send(dice.between(0, PARTITIONS - 1), events.subList(from, to));
      if (dice.oneIn(12)) {
        pipeline.crash(dice.between(0, SteppedStream.REDUCERS - 1), dice.oneIn(2));
      } else if (dice.oneIn(3)) {
        pipeline.commit();
      }
    }
  }

  @Override
  public void close() {
    stream.close();
  }
}
