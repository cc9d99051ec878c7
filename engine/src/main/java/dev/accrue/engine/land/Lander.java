package dev.accrue.engine.land;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.commit.Cadence;
import dev.accrue.engine.commit.Shift;
import dev.accrue.engine.commit.StreamContext;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.Landed;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.topic.TopicReader;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Appends a topic's valid events to the raw table and the others to the dead letters, in one
 * transaction with its offsets. It runs for a source with {@code land: false} too, for the dead
 * letters. One instance serves one run; after a failure a new one goes on from the ledger.
 */
public final class Lander {
  private static final int DEAD_LETTERS = 0;
  private static final int RAW = 1;
  private static final int ROWS_TO_STAGE = 65_536;
  private static final int BYTES_TO_STAGE = 16 << 20;

  private final StreamContext context;
  private final SourceState state;
  private final StreamedSource source;
  private final TypedEntry<Landed> entry;
  private final EventDecoder decoder;
  private final DeadLetters deadLetters;
  private final SchemaWatch schemaWatch;
  private final Cadence cadence;

  private int unstagedRows;
  private long unstagedBytes;
  private long valid;
  private long invalid;

  /** With {@code allowInvalid} it goes on even if nearly all events are invalid. */
  public Lander(StreamContext context, SourceState state, boolean allowInvalid) {
    Workspace workspace = context.workspace();
    this.context = context;
    this.state = state;
    source = state.definition();
    entry = context.control().landed(state.key());
    decoder =
        EventDecoders.create(
            source,
            source.land() ? source.columnsWithPlace() : List.of(),
            workspace::registry,
            workspace.warehouse().dialect());
    deadLetters = DeadLetters.invalidIn(source);
    schemaWatch = new SchemaWatch(source, allowInvalid);
    cadence = new Cadence(context, "land " + state.key(), state.key());
  }

  public void run(Shift shift) {
    Revision<Landed> committed = entry.require();
    // This fences the lander before, whose last transaction may still be on its way.
    committed = entry.move(committed, committed.value());
    if (source.land() && !committed.value().kept().reached(committed.value().position())) {
      // The lander before kept no events. The next run starts where the raw table ends.
      new SourceTopic(context.workspace(), context.topics(), state).attach(SourceTopic.Leeway.NONE);
      return;
    }
    List<Destination> destinations = new ArrayList<>();
    destinations.add(new Destination.Appended(DeadLetters.table(context.workspace())));
    if (source.land()) {
      destinations.add(new Destination.Appended(RawTable.spec(state)));
    }
    try (TopicReader reader =
            new TopicReader(
                context.topics(),
                source.topic(),
                committed.value().topicId(),
                committed.value().position(),
                SourceTopic.REMEDY);
        Writer writer = entry.writer(destinations)) {
      while (shift.goesOn()) {
        for (ConsumerRecord<byte[], byte[]> record : reader.poll()) {
          add(record);
          if (unstagedRows >= ROWS_TO_STAGE
              || unstagedBytes >= BYTES_TO_STAGE
              || deadLetters.isLarge()) {
            stage(writer);
          }
        }
        Offsets from = committed.value().position();
        Offsets to = reader.position();
        if (!from.reached(to)
            && (cadence.reachesGoal(from, to)
                || (cadence.intervalHasPassed() && cadence.budgetAllows()))) {
          cadence.startRound();
          reader.check();
          committed = commit(writer, committed, to);
        }
        shift.heldUpBy(null);
      }
    }
  }

  private void add(ConsumerRecord<byte[], byte[]> record) {
    unstagedBytes += Math.max(0, record.serializedValueSize());
    decoder.add(
        record,
        new EventDecoder.Listener() {
          @Override
          public void valid(int index) {
            schemaWatch.saw(null);
            unstagedRows++;
            valid++;
          }

          @Override
          public void invalid(int index, String reason, byte @Nullable [] event) {
            if (event != null) {
              schemaWatch.saw(reason);
            }
            deadLetters.add(record.partition(), record.offset(), reason, record.key(), event);
            invalid++;
          }
        });
  }

  private void stage(Writer writer) {
    Batch events = decoder.take();
    if (source.land() && events.size() > 0) {
      writer.stage(RAW, asRawRows(events));
    }
    deadLetters.stage(writer, DEAD_LETTERS);
    unstagedRows = 0;
    unstagedBytes = 0;
  }

  /** The table's columns are in the order in which they were added, and include former ones. */
  private Batch asRawRows(Batch events) {
    Map<String, Vector> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (int column = 0; column < events.columns().size(); column++) {
      byName.put(events.columns().get(column).name(), events.vector(column));
    }
    List<Vector> vectors = new ArrayList<>();
    for (Column column : state.rawColumns()) {
      Vector vector = byName.getOrDefault(column.name(), new Vector(column.type(), 0));
      while (vector.size() < events.size()) {
        vector.addNull();
      }
      vectors.add(vector);
    }
    return new Batch(state.rawColumns(), vectors, events.size());
  }

  private Revision<Landed> commit(Writer writer, Revision<Landed> from, Offsets to) {
    Optional<AccrueException> wrongSchema = schemaWatch.judge();
    if (wrongSchema.isPresent()) {
      context.control().source(state.key()).update(SourceState::asSuspect);
      throw wrongSchema.get();
    }
    stage(writer);
    Landed landed = from.value().movedTo(to, source.land(), valid, invalid);
    List<String> notes =
        source.land() && valid > 0
            ? context.jobs().noteChanges(source.table(), writer.staged(RAW))
            : List.of();
    Writer.Committed committed = entry.commit(writer, from, landed, notes);
    cadence.billed(committed.work());
    valid = 0;
    invalid = 0;
    return new Revision<>(committed.entry(), landed);
  }
}
