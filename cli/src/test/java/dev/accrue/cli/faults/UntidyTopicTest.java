package dev.accrue.cli.faults;

import static dev.accrue.schemas.TestSource.event;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.schemas.TestSource;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** One topic with all that real producers put in one, read by one {@code stream --until-idle}. */
class UntidyTopicTest extends Scenario {
  @Test
  void onlyValidCommittedEventsCountAndTheRestAreDeadLetters() throws Exception {
    sendInEveryCodec();
    sendPoison();
    sendWithOtherSchemas();
    sendTransactions();

    Cli cli = machine().cli;
    cli.ok("stream", "--until-idle");

    tables.assertEqualTo(traffic.tally);
    Cli.Result letters = cli.ok("dead-letters", "--format", "json");
    assertThat(letters.json()).hasSize(7);
    assertThat(letters.out())
        .contains(
            "tombstone",
            "byte 0x7f",
            "cut short",
            "a length of",
            "100 deep",
            "field 'paid_at': written as long",
            "record Refund");
  }

  private void sendInEveryCodec() {
    for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
      try (Producer<byte[], byte[]> producer =
          traffic.producer(Map.of("compression.type", codec))) {
        traffic.sendUncounted(producer, 500).forEach(traffic.tally::add);
      }
    }
  }

  /** The topic ends with an aborted batch and its markers, which "caught up" has to get past. */
  private void sendTransactions() {
    try (Producer<byte[], byte[]> producer = traffic.producer(Map.of("transactional.id", "till"))) {
      producer.initTransactions();
      for (int round = 0; round < 4; round++) {
        producer.beginTransaction();
        List<Payment> payments = traffic.sendUncounted(producer, 200);
        if (round % 2 == 0) {
          producer.commitTransaction();
          payments.forEach(traffic.tally::add);
        } else {
          traffic.send(100);
          producer.abortTransaction();
        }
      }
    }
  }

  private void sendPoison() {
    byte[] valid = TestSource.writtenRecord(Payment.SCHEMA, new Payment(1, 1, 1).values());
    byte[] wrongMagic = valid.clone();
    wrongMagic[0] = 0x7f;
    int text = TestSource.register(event("{'name':'note','type':'string'}," + Payment.FIELDS));
    int list =
        TestSource.register(event("{'name':'next','type':['null','Event']}," + Payment.FIELDS));
    for (byte[] value :
        Arrays.asList(
            null,
            wrongMagic,
            Arrays.copyOf(valid, valid.length - 2),
            TestRegistry.frame(text, HexFormat.of().parseHex("feffffffff7f")),
            TestRegistry.frame(list, HexFormat.of().parseHex("02".repeat(100_000))))) {
      traffic.sendRaw(new ProducerRecord<>(Traffic.TOPIC, new byte[] {1}, value));
    }
  }

  private void sendWithOtherSchemas() {
    Schema evolved =
        event(
            "{'name':'till','type':'string'},{'name':'buyer','type':'int','aliases':['customer']},"
                + "{'name':'paid_at','type':['null',{'type':'long','logicalType':'timestamp-millis'}]},"
                + "{'name':'cents','type':'int'}");
    Object[] values = new Payment(1, 1, 1).values();
    Schema noUnit = event(Payment.FIELDS.replace(",'logicalType':'timestamp-micros'", ""));
    Schema refund = TestSource.schema(Payment.SCHEMA.toString().replace("Event", "Refund"));
    for (Schema refused : List.of(noUnit, refund)) {
      traffic.sendRaw(
          new ProducerRecord<>(Traffic.TOPIC, TestSource.writtenRecord(refused, values)));
    }
    traffic.switchTo(
        Traffic.format(
            evolved, p -> new Object[] {"a", p.customer(), p.paidAtMillis(), p.cents()}));
    traffic.send(500);
  }
}
