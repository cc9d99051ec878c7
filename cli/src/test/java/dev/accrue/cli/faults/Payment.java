package dev.accrue.cli.faults;

import dev.accrue.schemas.TestSource;
import java.util.Random;
import org.apache.avro.Schema;

/** The event of every scenario. Its day counts from {@link Tally#FIRST_DAY}. */
record Payment(int customer, int day, int cents) {
  static final String FIELDS =
      "{'name':'customer','type':'long'},{'name':'cents','type':'long'},"
          + "{'name':'paid_at','type':{'type':'long','logicalType':'timestamp-micros'}}";
  static final Schema SCHEMA = TestSource.event(FIELDS);

  /** A few customers pay most, and most payments are recent, but any may be months late. */
  static Payment draw(Random random) {
    return new Payment(
        (int) (Tally.CUSTOMERS * Math.pow(random.nextDouble(), 3)),
        Tally.DAYS - 1 - (int) (Tally.DAYS * Math.pow(random.nextDouble(), 6)),
        1 + random.nextInt(9999));
  }

  long paidAtMillis() {
    return (Tally.FIRST_DAY.toEpochDay() + day) * 86_400_000L + cents * 8000L;
  }

  Object[] values() {
    return new Object[] {(long) customer, (long) cents, paidAtMillis() * 1000};
  }
}
