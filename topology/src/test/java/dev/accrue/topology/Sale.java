package dev.accrue.topology;

import dev.accrue.compiler.type.Batch;
import dev.accrue.schemas.EventDecoder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** An event with {@link Sales#COLUMNS}; any field may be null. */
public record Sale(
    Long shop,
    String name,
    LocalDate day,
    Long amount,
    BigDecimal price,
    Double score,
    Double odd,
    Long divisor,
    Boolean flag) {
  private static final List<Function<String, Object>> PARSERS =
      List.of(
          Long::valueOf,
          text -> text,
          LocalDate::parse,
          Long::valueOf,
          BigDecimal::new,
          Double::valueOf,
          Double::valueOf,
          Long::valueOf,
          Boolean::valueOf);

  public static Sale of(long shop, long amount) {
    return new Sale(shop, null, null, amount, null, null, null, null, null);
  }

  /** Events of {@code shops} shops, one of them hot, with the values that tend to go wrong. */
  public static List<Sale> random(Random random, int count, int shops) {
    return Stream.generate(
            () ->
                new Sale(
                    orNull(
                        random, random.nextInt(3) == 0 ? Long.MIN_VALUE : random.nextLong(shops)),
                    pick(
                        random,
                        "",
                        "a",
                        "\uFFFD",
                        "😀",
                        "x".repeat(200),
                        "n" + random.nextInt(500)),
                    orNull(random, LocalDate.ofEpochDay(random.nextInt(-20, 300))),
                    pick(random, Long.MAX_VALUE, Long.MIN_VALUE, 0L, 1L, random.nextLong(-3, 60)),
                    orNull(random, BigDecimal.valueOf(random.nextInt(-5, 5) * 50L, 2)),
                    orNull(random, 1e9 + random.nextDouble() / 100),
                    pick(random, Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, -1.5, 2.5),
                    orNull(
                        random,
                        random.nextInt(40) == 0
                            ? 0
                            : random.nextLong(1, 4) * (random.nextBoolean() ? 1 : -1)),
                    orNull(random, random.nextInt(4) > 0)))
        .limit(count)
        .toList();
  }

  private static <T> T orNull(Random random, T value) {
    return random.nextInt(10) == 0 ? null : value;
  }

  @SafeVarargs
  private static <T> T pick(Random random, T... values) {
    return orNull(random, values[random.nextInt(values.length)]);
  }

  public List<Object> row() {
    return Arrays.asList(shop, name, day, amount, price, score, odd, divisor, flag);
  }

  /** Whether the family divides by zero on it. */
  public boolean fails() {
    return Boolean.TRUE.equals(flag) && divisor != null && divisor == 0;
  }

  public byte[] bytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(bytes)) {
      for (Object value : row()) {
        out.writeInt(value == null ? -1 : value.toString().length());
        out.writeChars(value == null ? "" : value.toString());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Reads what {@link #bytes} writes, which unlike JSON holds NaN and -0.0. */
  public static EventDecoder decoder() {
    return new EventDecoder() {
      private final List<List<Object>> rows = new ArrayList<>();

      @Override
      public void add(ConsumerRecord<byte[], byte[]> record, Listener listener) {
        if (record.value() == null) {
          return;
        }
        try (var in = new DataInputStream(new ByteArrayInputStream(record.value()))) {
          List<Object> row = new ArrayList<>();
          for (Function<String, Object> parser : PARSERS) {
            int chars = in.readInt();
            StringBuilder text = new StringBuilder();
            while (text.length() < chars) {
              text.append(in.readChar());
            }
            row.add(chars < 0 ? null : parser.apply(text.toString()));
          }
          rows.add(row);
          listener.valid(0);
        } catch (IOException e) {
          listener.invalid(0, "cut short", record.value());
        }
      }

      @Override
      public Batch take() {
        Batch batch = Batch.ofRows(Sales.COLUMNS, rows);
        rows.clear();
        return batch;
      }
    };
  }
}
