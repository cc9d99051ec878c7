package dev.accrue.engine.publish;

import com.google.common.base.Stopwatch;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.engine.commit.Cadence;
import dev.accrue.engine.commit.Shift;
import dev.accrue.engine.commit.Stall;
import dev.accrue.engine.commit.StreamContext;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Published;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.topology.change.ChangeReader;
import dev.accrue.topology.change.SetAside;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Stages a generation's changed rows as they come, and applies them to all its tables in one
 * transaction with its offsets. One instance serves one run; after a failure, or when the shadows
 * have been swapped in, a new one goes on from the ledger.
 */
public final class Publisher {
  private static final int ROWS_TO_STAGE = 100_000;

  /**
   * With this many events still to come, most staged rows will change again before anyone looks.
   */
  private static final long BACKLOG = 250_000;

  private static final Duration BACKLOG_PATIENCE = Duration.ofSeconds(15);
  private static final Duration TABLE_CHECK_INTERVAL = Duration.ofSeconds(10);

  private final StreamContext context;
  private final Generation generation;
  private final List<Rollup> rollups;
  private final TypedEntry<Published> entry;
  private final Handover handover;
  private final BooleanSupplier stateIsRestored;
  private final Cadence cadence;
  private final ChangeReader changes;
  private final DeadLetters deadLetters;
  private final Stopwatch sinceCommit = Stopwatch.createStarted();
  private final Stopwatch sinceTableCheck = Stopwatch.createStarted();

  /** Partitions of the changes topic that stand in the middle of a unit. */
  private final Set<Integer> unfinished = new HashSet<>();

  private final Set<Integer> changedRollups = new TreeSet<>();
  private final List<Offsets> reducers = new ArrayList<>();
  private Revision<Published> committed;
  private Published.@Nullable Commit lastCommit;
  private long setAside;

  /** A generation takes over from another only once {@code stateIsRestored}, and so can keep up. */
  public Publisher(StreamContext context, Generation generation, BooleanSupplier stateIsRestored) {
    this.context = context;
    this.generation = generation;
    this.stateIsRestored = stateIsRestored;
    rollups = generation.family().rollups();
    entry = context.control().published(generation);
    handover = new Handover(context.workspace(), context.control(), generation);
    cadence = new Cadence(context, jobName(generation), generation.source());
    changes = new ChangeReader(generation.family());
    deadLetters = DeadLetters.setAsideBy(generation);
    committed = entry.require();
  }

  /** What the budget knows the generation's commits by. */
  public static String jobName(Generation generation) {
    return "publish " + generation.models();
  }

  public void run(Shift shift, String changesTopic) {
    if (!committed.value().phase().streams()) {
      return;
    }
    // This fences the publisher before, whose last transaction may still be on its way.
    committed = handover.finish(entry.move(committed, committed.value()));
    requireOwnTables();
    if (!serves() && !generation.guarded().isEmpty()) {
      // Whoever built the old tables may have gone on filling them.
      handover.waitFor(
          context
              .topics()
              .end(
                  TopicReader.requireSame(
                      context.topics(),
                      generation.topic(),
                      generation.topicId(),
                      SourceTopic.REMEDY)));
    }
    reducers.addAll(committed.value().reducers());
    Map<String, String> ownTopics = committed.value().topics();
    ownTopics.forEach(
        (name, id) -> TopicReader.requireSame(context.topics(), name, id, Handover.REBUILD));
    try (TopicReader reader =
            new TopicReader(
                context.topics(),
                changesTopic,
                ownTopics.getOrDefault(changesTopic, ""),
                committed.value().changes(),
                Handover.REBUILD);
        Writer writer = entry.writer(destinations())) {
      if (serves()) {
        // With nothing staged yet, this only makes the live views.
        writer.reveal(committed.entry());
      }
      while (shift.goesOn()) {
        read(reader, writer);
        if (sinceTableCheck.elapsed().compareTo(TABLE_CHECK_INTERVAL) > 0) {
          requireOwnTables();
        }
        boolean awaited =
            cadence.reachesGoal(committed.value().lowest(), staged())
                || (!serves() && handover.awaits(committed.value().lowest(), staged()));
        if (hasStaged() && (awaited || cadence.intervalHasPassed())) {
          cadence.startRound();
          if (readToEnd(reader, writer, shift) && offer(reader, writer, awaited)) {
            context.topics().purge(changesTopic, committed.value().changes());
          }
        }
        if (!hasStaged() && cadence.intervalHasPassed()) {
          recordLastCommit();
        }
        if (!serves()
            && !hasStaged()
            && stateIsRestored.getAsBoolean()
            && handover.tryToServe(committed)) {
          return;
        }
        shift.heldUpBy(
            changes
                .failure()
                .map(failure -> failure.diagnostic().reason() + "; the tables stay as they were")
                .orElse(null));
      }
    }
    recordLastCommit();
  }

  private boolean serves() {
    return committed.value().phase() == Phase.SERVING;
  }

  private boolean hasStaged() {
    return !unfinished.isEmpty() || !reducers.equals(committed.value().reducers());
  }

  private Offsets staged() {
    return reducers.stream().reduce(Offsets::min).orElseThrow();
  }

  /** One for each rollup, in order, and then the dead letters. */
  private List<Destination> destinations() {
    List<Destination> all = new ArrayList<>();
    for (Rollup rollup : rollups) {
      all.add(
          new Destination.Keyed(
              serves() ? rollup.table() : generation.shadow(rollup),
              rollup.keyColumns(),
              rollup.job(),
              rollup.jobIsPinned()));
    }
    all.add(new Destination.Appended(DeadLetters.table(context.workspace())));
    return all;
  }

  private void read(TopicReader reader, Writer writer) {
    for (ConsumerRecord<byte[], byte[]> record : reader.poll()) {
      int reducer = record.partition();
      unfinished.add(reducer);
      // A key stays in one partition, so the offset orders its values.
      changes
          .add(record.value(), record.offset())
          .ifPresent(
              progress -> {
                unfinished.remove(reducer);
                reducers.set(
                    reducer,
                    reducers
                        .get(reducer)
                        .advance(progress.sourcePartition(), progress.nextOffset()));
              });
      for (SetAside event : changes.takeSetAside()) {
        deadLetters.add(
            event.partition(), event.offset(), event.reason(), event.key(), event.value());
        setAside++;
      }
      if (changes.pendingRows() >= ROWS_TO_STAGE || deadLetters.isLarge()) {
        stage(writer);
      }
    }
  }

  /**
   * Reads all that is there now, since the first poll after a long commit returns only what was
   * fetched before it. Then reads the rest of each unit, which was committed to Kafka with its
   * start.
   */
  private boolean readToEnd(TopicReader reader, Writer writer, Shift shift) {
    Offsets end = reader.end();
    Stopwatch reading = Stopwatch.createStarted();
    while (!reader.position().reached(end)
        && reading.elapsed().compareTo(BACKLOG_PATIENCE) < 0
        && shift.goesOn()) {
      read(reader, writer);
    }
    while (!unfinished.isEmpty() && shift.goesOn()) {
      reader.readOnly(unfinished);
      read(reader, writer);
    }
    reader.resume();
    return unfinished.isEmpty();
  }

  private void stage(Writer writer) {
    List<Batch> rows = changes.take();
    for (int rollup = 0; rollup < rows.size(); rollup++) {
      if (rows.get(rollup).size() > 0) {
        writer.stage(rollup, rows.get(rollup));
        changedRollups.add(rollup);
      }
    }
    deadLetters.stage(writer, rollups.size());
  }

  /** Commits what has been read, unless there is a reason to wait; says whether it did. */
  private boolean offer(TopicReader reader, Writer writer, boolean awaited) {
    stage(writer);
    Optional<AccrueException> failure = changes.failure();
    if (failure.isPresent()) {
      if (awaited && !serves()) {
        throw failure.get();
      }
      // A later event may mend the row, so only those who wait for these offsets fail.
      context.stalls().put(generation.id(), new Stall(staged(), failure.get()));
      return false;
    }
    context.stalls().remove(generation.id());
    if (!awaited && isInBacklog()) {
      return false;
    }
    if (serves() && !awaited && !cadence.budgetAllows()) {
      writer.reveal(committed.entry());
      return false;
    }
    commit(writer, reader.position());
    return true;
  }

  private boolean isInBacklog() {
    return sinceCommit.elapsed().compareTo(BACKLOG_PATIENCE) < 0
        && context
            .topics()
            .describe(generation.topic())
            .filter(topic -> staged().distanceTo(context.topics().end(topic)) > BACKLOG)
            .isPresent();
  }

  private void commit(Writer writer, Offsets position) {
    // The fold looks only now and then, and meanwhile reads a new topic at the old one's offsets.
    TopicReader.requireSame(
        context.topics(), generation.topic(), generation.topicId(), SourceTopic.REMEDY);

    List<String> notes = new ArrayList<>();
    if (serves()) {
      changedRollups.forEach(
          rollup ->
              notes.addAll(context.jobs().noteChanges(rollups.get(rollup), writer.staged(rollup))));
    }
    Published next = committed.value().movedTo(position, reducers, setAside);
    next = lastCommit == null ? next : next.after(lastCommit);
    Stopwatch took = Stopwatch.createStarted();
    Writer.Committed done = entry.commit(writer, committed, next, notes);
    committed = new Revision<>(done.entry(), next);
    cadence.billed(done.work());
    Map<String, UpdateJob> jobs = new TreeMap<>();
    done.jobs().forEach((rollup, job) -> jobs.put(rollups.get(rollup).model(), job));
    lastCommit =
        new Published.Commit(
            jobs, done.work().rows(), done.work().bytesBilled(), took.elapsed().toMillis());
    changedRollups.clear();
    setAside = 0;
    sinceCommit.reset().start();
    if (done.work().bytesBilled() > 0) {
      recordLastCommit();
    }
  }

  /** A commit's cost is known only afterwards. Unless this records it, the next commit does. */
  private void recordLastCommit() {
    if (lastCommit != null) {
      committed = entry.move(committed, committed.value().after(lastCommit));
      lastCommit = null;
    }
  }

  private void requireOwnTables() {
    handover.requireOwnTables(committed.value());
    sinceTableCheck.reset().start();
  }
}
