package dev.accrue.engine.differential;

import dev.accrue.engine.jobs.SteppedStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A stream without a broker is far quicker, and lets the dice place each batch and crash. */
record DirectDelivery(SteppedStream stream, Dice dice) implements Delivery {
  @Override
  public void deliver(List<Placed> events) {
    List<List<ConsumerRecord<byte[], byte[]>>> landed = new ArrayList<>();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      int own = partition;
      List<byte[]> values =
          events.stream().filter(event -> event.partition() == own).map(Placed::json).toList();
      if (!values.isEmpty()) {
        landed.add(stream.land("shop.events", partition, values));
      }
    }
    for (SteppedStream.Rollups family : stream.families()) {
      // Jobs run while some tables are ahead of others, as they do in a stream.
      if (dice.oneIn(4 * stream.families().size())) {
        stream.jobs().drain();
      }
      process(family, new ArrayList<>(landed));
      family.publish(dice.oneIn(2));
      if (dice.oneIn(4)) {
        family.reseed();
      }
    }
    if (dice.oneIn(4)) {
      stream.restartJobs();
    }
    stream.jobs().drain();
  }

  private void process(
      SteppedStream.Rollups family, List<List<ConsumerRecord<byte[], byte[]>>> left) {
    while (!left.isEmpty()) {
      List<ConsumerRecord<byte[], byte[]>> records = left.remove(dice.between(0, left.size() - 1));
      int size = dice.oneIn(4) ? 1 : dice.between(1, records.size());
      family.fold(records.subList(0, size));
      if (size < records.size()) {
        left.add(records.subList(size, records.size()));
      }
      int reducer = dice.between(0, SteppedStream.REDUCERS - 1);
      if (dice.oneIn(8)) {
        family.pipeline.crash(reducer, dice.oneIn(2));
      } else if (dice.oneIn(2)) {
        family.pipeline.commit(reducer);
      } else if (dice.oneIn(3)) {
        family.pipeline.commit();
      }
    }
  }

  @Override
  public void close() {
    stream.close();
  }
}
