package dev.accrue.engine.land;

import static dev.accrue.compiler.rollup.StreamedSource.OFFSET_COLUMN;
import static dev.accrue.compiler.rollup.StreamedSource.PARTITION_COLUMN;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.DeadRecord;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.Trouble;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.worker.Cadence;
import dev.accrue.engine.worker.TaskControl;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Takes the {@link Lander}'s place for a source with {@code land: external}. It reads the topic,
 * and moves the source's offsets only as far as the loader's table has every valid event.
 */
public final class Follower {
  private static final int DEAD_LETTERS = 0;
  private static final int MARKS = 1;
  private static final Duration FIRST_RETRY = Duration.ofMillis(100);
  private static final Duration VALUES_CHECK_INTERVAL = Duration.ofMinutes(10);

  private final Control control;
  private final Topics topics;
  private final Cadence cadence;
  private final boolean allowsInvalid;
  private final StreamedSource source;
  private final TypedEntry<Landed> entry;
  private final ExternalView view;
  private final LoadedRows rows;
  private final EventDecoder decoder;
  private final SchemaWatch schemaWatch;
  private final PendingRecords pending = new PendingRecords();
  private final EventDays days;
  private final Stopwatch sinceRound = Stopwatch.createStarted();
  private final Stopwatch sinceValuesCheck = Stopwatch.createUnstarted();
  private Revision<Landed> committed;
  private Duration retry = Duration.ZERO;
  private @Nullable List<@Nullable Object> sample;

  /** Fences the follower before, as a lander does. */
  public Follower(
      Control control,
      Topics topics,
      Decoders decoders,
      String sourceKey,
      long epoch,
      Cadence cadence,
      boolean allowsInvalid) {
    this.control = control;
    this.topics = topics;
    this.cadence = cadence;
    this.allowsInvalid = allowsInvalid;
    entry = control.landed(sourceKey);
    committed = entry.seize(landed -> landed.fenced(epoch));
    source = control.source(sourceKey).require().value().definition();
    view =
        new ExternalView(control, source, ExternalView.entry(control, sourceKey).require().value());
    rows = new LoadedRows(control.warehouse(), view);
    decoder = decoders.of(source, source.columnsWithPlace());
    schemaWatch = new SchemaWatch(source.name(), committed.value().accepted());
    days = new EventDays(source, control.warehouse().dialect());
  }

  /** {@code notes} gives the statements that tell the jobs about a relation of new events. */
  public void run(TaskControl task, BiFunction<TableName, String, List<String>> notes) {
    Landed landed = committed.value();
    try (TopicReader reader =
            new TopicReader(
                topics, source.topic(), landed.topicId(), landed.position(), SourceTopic::lost);
        Writer writer =
            entry.writer(
                List.of(
                    new Destination.Appended(DeadLetters.table(control)),
                    new Destination.Appended(view.marks())))) {
      while (task.goesOn()) {
        if (pending.isFull()) {
          Pause.of(FIRST_RETRY);
        } else {
          read(reader);
        }
        Offsets from = committed.value().position();
        Offsets read = reader.position();
        if (isDue(from, read)) {
          reader.check();
          Landed.Hold before = committed.value().hold();
          round(reader, read, writer, notes);
          retry =
              from.reached(committed.value().position())
                  ? retry.multipliedBy(2).plus(FIRST_RETRY)
                  : Duration.ZERO;
          retry = Comparators.min(retry, Duration.ofMinutes(1));
          if (cadence.reachesGoal(from, committed.value().position())
              || !Objects.equals(before, committed.value().hold())) {
            task.madeProgress();
          }
        }
        // A loader is always somewhat behind, so this is told only to someone who waits for it.
        boolean isAwaited =
            cadence.reachesGoal(committed.value().position(), read)
                && retry.toSeconds() >= 5
                && committed.value().hold() == null;
        task.heldUpBy(
            isAwaited
                ? "waiting for the loader of %s, which has reached %s of %s"
                    .formatted(view.loaded(), committed.value().position(), read)
                : null);
      }
    }
  }

  private boolean isDue(Offsets from, Offsets read) {
    boolean isUrgent =
        (cadence.reachesGoal(from, read) || pending.isFull())
            && sinceRound.elapsed().compareTo(retry) >= 0;
    boolean isDue =
        !from.reached(read)
            && (isUrgent || (cadence.intervalHasPassed() && cadence.budgetAllows()));
    if (isDue) {
      cadence.startRound();
      sinceRound.reset().start();
    }
    return isDue;
  }

  private void read(TopicReader reader) {
    for (ConsumerRecord<byte[], byte[]> record : reader.poll()) {
      EventDecoder.Listener watch =
          schemaWatch.watches(record) ? schemaWatch : new EventDecoder.Listener() {};
      int[] events = {0};
      decoder.add(
          record,
          new EventDecoder.Listener() {
            @Override
            public void valid(int index) {
              watch.valid(index);
              events[0]++;
            }

            @Override
            public void invalid(int index, String reason, byte @Nullable [] event) {
              watch.invalid(index, reason, event);
              pending.add(DeadRecord.of(record, index, reason, event));
            }
          });
      if (events[0] > 1 && !view.hasIndex()) {
        throw new AccrueException(
                ErrorCode.EXTERNAL_TABLE,
                "the record at offset %d of partition %d holds several events of %s, and the table %s can't tell them from a record that was loaded twice"
                    .formatted(record.offset(), record.partition(), source.name(), view.loaded()))
            .withHelp("remove `land: external`, and `accrue import` the table");
      }
      pending.add(record.partition(), record.offset(), events[0]);
    }
    Batch events = decoder.take();
    days.add(events, reader::position);
    if (sample == null
        && events.size() > 0
        && (!sinceValuesCheck.isRunning()
            || sinceValuesCheck.elapsed().compareTo(VALUES_CHECK_INTERVAL) > 0)) {
      sample = events.row(0);
    }
  }

  private void round(
      TopicReader reader,
      Offsets read,
      Writer writer,
      BiFunction<TableName, String, List<String>> notes) {
    Offsets from = committed.value().position();
    Map<Integer, RangeSet<Long>> loaded =
        pending.hasEvents()
            ? rows.offsets(between(from, read, false) + " and " + days.condition())
            : Map.of();
    Map<Integer, Long> reached = new HashMap<>(read.byPartition());
    Optional<Trouble> trouble = allowsInvalid ? Optional.empty() : schemaWatch.judge();
    for (int partition : read.byPartition().keySet()) {
      RangeSet<Long> present = loaded.getOrDefault(partition, TreeRangeSet.create());
      Optional<Long> missing = firstOf(pending.valid(partition), present);
      missing.ifPresent(offset -> reached.put(partition, offset));
      trouble =
          trouble
              .or(
                  () ->
                      missing
                          .filter(offset -> present.intersects(Range.greaterThan(offset)))
                          .map(offset -> rows.gap(partition, offset)))
              .or(
                  () ->
                      firstOf(
                              present.subRangeSet(Range.lessThan(read.get(partition))),
                              pending.records(partition))
                          .map(
                              offset ->
                                  rows.wentBack(
                                      partition,
                                      "it has the offset "
                                          + offset
                                          + ", at which the topic has no record")));
    }
    Offsets to = new Offsets(reached);
    String fresh = between(from, to, true) + " and " + days.condition();
    if (trouble.isEmpty() && !loaded.isEmpty() && !from.reached(to)) {
      trouble = otherValues(to);
    }
    Landed.Hold hold = trouble.map(why -> new Landed.Hold(why, reader.end())).orElse(null);
    if (hold == null && !from.reached(to)) {
      commit(writer, to, fresh, notes);
      return;
    } else if (!Objects.equals(hold, committed.value().hold())) {
      committed = entry.move(committed, committed.value().withHold(hold));
    }
    cadence.billed(Work.NONE);
  }

  private Optional<Trouble> otherValues(Offsets to) {
    int place = source.columns().size();
    if (sample == null
        || !(sample.get(place) instanceof Long partition)
        || !(sample.get(place + 1) instanceof Long offset)
        || offset >= to.get(partition.intValue())) {
      return Optional.empty();
    }
    Optional<Trouble> trouble = rows.otherValues(sample, days.condition());
    if (trouble.isEmpty()) {
      sample = null;
      sinceValuesCheck.reset().start();
    }
    return trouble;
  }

  /** The lowest of some offsets that the others lack. */
  private static Optional<Long> firstOf(RangeSet<Long> some, RangeSet<Long> others) {
    RangeSet<Long> left = TreeRangeSet.create(some);
    left.removeAll(others);
    return left.isEmpty() ? Optional.empty() : Optional.of(left.span().lowerEndpoint());
  }

  /** In a form that an index on the two columns serves. */
  private static String between(Offsets from, Offsets to, boolean hasEnd) {
    return to.byPartition().keySet().stream()
        .map(
            partition ->
                "(%s = %s and %s >= %s%s)"
                    .formatted(
                        PARTITION_COLUMN,
                        partition,
                        OFFSET_COLUMN,
                        from.get(partition),
                        hasEnd ? " and " + OFFSET_COLUMN + " < " + to.get(partition) : ""))
        .collect(joining(" or ", "(", ")"));
  }

  private void commit(
      Writer writer, Offsets to, String fresh, BiFunction<TableName, String, List<String>> notes) {
    PendingRecords.Taken taken = pending.takeBefore(to);
    DeadLetters letters = DeadLetters.invalidIn(source, control);
    taken.invalid().forEach(letters::add);
    letters.stage(writer, DEAD_LETTERS);
    if (!taken.withoutEvents().isEmpty()) {
      writer.stage(
          MARKS,
          Batch.ofRows(
              view.marks().columns(),
              taken.withoutEvents().stream()
                  .map(record -> List.<Object>of(record.partition(), record.offset(), false))
                  .toList()));
    }
    List<String> statements = new ArrayList<>(view.endAt(to));
    if (taken.events() > 0) {
      statements.addAll(notes.apply(source.table(), view.counted(fresh)));
    }
    Landed landed =
        committed.value().movedTo(to, true, taken.events(), taken.invalid().size(), Instant.now());
    Writer.Committed done = entry.commit(writer, committed, landed, statements);
    cadence.billed(done.work());
    committed = new Revision<>(done.entry(), landed);
    days.forgetBefore(to);
  }
}
