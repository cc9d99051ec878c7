package dev.accrue.benchmarks.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.services.bigquery.model.Table;
import com.google.common.primitives.Longs;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.BiConsumer;

/** Skewed likes as JSON messages with a UUID each, of which one in a hundred is sent again. */
public final class Messages implements Workload {
  private static final int ONE_COPY_IN = 100;
  private static final int FURTHEST_RETRY = 10_000;

  private final int events;
  private final Likes originals;

  public Messages(int events) {
    this.events = events;
    originals = new Likes(Likes.Keys.SKEWED, events - events / ONE_COPY_IN, 1, false);
  }

  @Override
  public String source() {
    return "messages";
  }

  @Override
  public int events() {
    return events;
  }

  @Override
  public void generate(int schemaId, BiConsumer<byte[], byte[]> out) {
    SplittableRandom random = new SplittableRandom(2);
    for (int sent = 1, next = 0; sent <= events; sent++) {
      int like =
          sent % ONE_COPY_IN == 0
              ? next - 1 - random.nextInt(Math.min(next, FURTHEST_RETRY))
              : next++;
      UUID id = new UUID(Digest.hash(like), Digest.hash(like, 1));
      String json =
          "{\"message_id\":\""
              + id
              + "\",\"user_id\":"
              + originals.user(like)
              + ",\"sent_at\":\""
              + Instant.ofEpochMilli(originals.micros(like) / 1000)
              + "\"}";
      out.accept(Longs.toByteArray(sent), json.getBytes(UTF_8));
    }
  }

  @Override
  public String project() {
    return "benchmarks/projects/messages";
  }

  @Override
  public List<Table> tables() {
    return originals.tables().stream()
        .map(
            table ->
                new Table(
                    table.name().replace("likes", "messages"),
                    table.key(),
                    table.values(),
                    table.expected()))
        .toList();
  }
}
