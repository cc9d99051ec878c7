package dev.accrue.benchmarks.workload;

import static dev.accrue.benchmarks.job.Like.DAY_MICROS;

import com.google.api.services.bigquery.model.Table;
import com.google.common.base.Suppliers;
import com.google.common.primitives.Longs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Likes over 60 days, one in fifty of them up to 30 days late. */
public final class Likes implements Workload {
  /** How likes are spread over users. */
  public enum Keys {
    /** Zipf's law over a million users. */
    SKEWED,
    /** Evenly over ten million. */
    UNIFORM,
    /** All by one user. */
    ONE
  }

  static final int POSTS = 1_000_000;
  static final long START = LocalDate.of(2026, 1, 15).toEpochDay() * DAY_MICROS;

  private static final int SKEWED_USERS = 1_000_000;
  private static final int UNIFORM_USERS = 10_000_000;

  private final int[] users;
  private final int[] posts;
  private final long[] micros;
  private final List<LikeCount> counts;
  private final Supplier<List<Table>> tables;

  /**
   * @param scale multiplies the days, and the users of uniform keys
   * @param twenty whether to have twenty rollups in place of the example's three
   */
  public Likes(Keys keys, int events, int scale, boolean twenty) {
    users = new int[events];
    posts = new int[events];
    micros = new long[events];
    double[] zipf = new double[keys == Keys.SKEWED ? SKEWED_USERS : 0];
    Arrays.setAll(zipf, rank -> (rank == 0 ? 0 : zipf[rank - 1]) + 1.0 / (rank + 1));
    SplittableRandom random = new SplittableRandom(1);
    for (int i = 0; i < events; i++) {
      users[i] =
          switch (keys) {
            case SKEWED -> skewedUser(zipf, random);
            case UNIFORM -> random.nextInt(UNIFORM_USERS * scale);
            case ONE -> 1;
          };
      posts[i] = random.nextInt(POSTS);
      micros[i] = START + (long) ((double) i / events * 60 * scale * DAY_MICROS);
      if (random.nextInt(50) == 0) {
        micros[i] -= random.nextLong(30 * DAY_MICROS);
      }
    }
    counts = twenty ? LikeCount.twenty() : LikeCount.EXAMPLE;
    tables =
        Suppliers.memoize(
            () -> counts.stream().map(count -> count.table(users, posts, micros)).toList());
  }

  /** Ranks are permuted, so that busy users don't have neighbouring ids. */
  private static int skewedUser(double[] zipf, SplittableRandom random) {
    int found = Arrays.binarySearch(zipf, random.nextDouble(zipf[SKEWED_USERS - 1]));
    return (int) ((found < 0 ? -found - 1 : found) * 618_031L % SKEWED_USERS);
  }

  /** Gives the likes their times in no order, so that any batch has all the days. */
  public Likes shuffledInTime() {
    Collections.shuffle(Longs.asList(micros), new Random(1));
    return this;
  }

  /** Gives every {@code every}-th like to a user of its own, numbered from {@code firstUser}. */
  public Likes withProbes(int every, long firstUser) {
    for (int i = every - 1; i < users.length; i += every) {
      users[i] = Math.toIntExact(firstUser + i / every);
    }
    return this;
  }

  int user(int like) {
    return users[like];
  }

  long micros(int like) {
    return micros[like];
  }

  @Override
  public String peerJob() {
    return counts.equals(LikeCount.EXAMPLE) ? source() : "twenty";
  }

  @Override
  public String source() {
    return "likes";
  }

  @Override
  public int events() {
    return users.length;
  }

  @Override
  public void generate(int schemaId, BiConsumer<byte[], byte[]> events) {
    byte[] framing = ByteBuffer.allocate(5).put((byte) 0).putInt(schemaId).array();
    ByteArrayOutputStream event = new ByteArrayOutputStream();
    Encoder avro = EncoderFactory.get().directBinaryEncoder(event, null);
    try {
      for (int i = 0; i < users.length; i++) {
        event.reset();
        event.write(framing);
        avro.writeLong(users[i]);
        avro.writeLong(posts[i]);
        avro.writeLong(micros[i]);
        events.accept(
            ByteBuffer.allocate(Long.BYTES).putLong(posts[i]).array(), event.toByteArray());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String project() {
    return "examples/likes";
  }

  /** Leaves only the counted models: the example has a second copy of the totals. */
  @Override
  public void adapt(Path project) throws IOException {
    Path models = project.resolve("models");
    Files.delete(models.resolve("likes_total_table.sql"));
    for (LikeCount count : counts) {
      if (!LikeCount.EXAMPLE.contains(count)) {
        Files.writeString(models.resolve(count.name() + ".sql"), count.sql());
      }
    }
  }

  @Override
  public List<Table> tables() {
    return tables.get();
  }
}
