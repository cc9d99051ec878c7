package dev.accrue.engine.differential;

import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.schemas.TestKafka;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The whole stream on a real broker, started anew for each delivery. */
record BrokerDelivery(TestWorkspace project, String topic, Dice dice) implements Delivery {
  @Override
  public void deliver(List<Placed> events) {
    int before = dice.between(0, events.size());
    send(events.subList(0, before));
    try (StreamService stream = StreamService.start(project.workspace(), StreamOptions.DEFAULT)) {
      send(events.subList(before, events.size()));
      stream.awaitIdle();
    }
  }

  private void send(List<Placed> events) {
    TestKafka.shared()
        .send(
            events.stream()
                .map(
                    event ->
                        new ProducerRecord<byte[], byte[]>(
                            topic, event.partition(), null, event.json()))
                .toList());
  }

  @Override
  public void close() {}
}
