package dev.accrue.topology.stream;

import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.fold.Fold;
import dev.accrue.topology.reduce.Reducer;
import dev.accrue.topology.state.ReducerStore;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/**
 * Wires fold and reduce together. Past the source, a record's key is its reducer's number, or that
 * number's complement for a pack that a reducer sends back into the shuffle.
 */
final class FamilyTopology {
  @SuppressWarnings("removal") // Its successor is a default method, which calls this one.
  private static final StreamPartitioner<Integer, byte[]> BY_REDUCER =
      (topic, reducer, value, partitions) -> Optional.of(Set.of(reducer < 0 ? ~reducer : reducer));

  private FamilyTopology() {}

  static Topology build(StreamPlan plan, StreamSettings settings, Supplier<EventDecoder> decoders) {
    String shuffleTopic = settings.shuffleTopic();
    String changesTopic = settings.changesTopic();
    // Only the DSL can declare a repartition topic, which Streams then purges.
    StreamsBuilder builder = new StreamsBuilder().addStateStore(new StreamsStore.Builder());
    builder.stream(
            settings.sourceTopics().names(),
            Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()).withName("events"))
        .process(() -> new Folding(plan, settings.reducers(), decoders), Named.as("fold"))
        .repartition(
            Repartitioned.with(Serdes.Integer(), Serdes.ByteArray())
                .withName(StreamSettings.SHUFFLE)
                .withNumberOfPartitions(settings.reducers())
                .withStreamPartitioner(BY_REDUCER))
        .process(
            () -> new Reducing(plan, settings.reducers()), Named.as("reduce"), StreamSettings.STORE)
        .to(
            (reducer, value, context) -> reducer < 0 ? shuffleTopic : changesTopic,
            Produced.with(Serdes.Integer(), Serdes.ByteArray(), BY_REDUCER).withName("changes"));
    return builder.build();
  }

  private static void forward(
      ProcessorContext<Integer, byte[]> context, int reducer, byte[] value) {
    context.forward(new Record<>(reducer, value, context.currentSystemTimeMs()));
  }

  private static final class Folding extends ContextualProcessor<byte[], byte[], Integer, byte[]> {
    private final StreamPlan plan;
    private final int reducers;
    private final Supplier<EventDecoder> decoders;
    private Fold fold;

    Folding(StreamPlan plan, int reducers, Supplier<EventDecoder> decoders) {
      this.plan = plan;
      this.reducers = reducers;
      this.decoders = decoders;
    }

    @Override
    @Initializer
    public void init(ProcessorContext<Integer, byte[]> context) {
      super.init(context);
      fold = new Fold(plan, reducers, decoders.get());
    }

    @Override
    public void process(Record<byte[], byte[]> batch) {
      fold.fold(
          BatchingConsumer.takeBatch(batch.headers()),
          (pack, reducer) -> forward(context(), reducer, pack));
    }
  }

  private static final class Reducing
      extends ContextualProcessor<Integer, byte[], Integer, byte[]> {
    private static final Duration IDLE_CHECK = Duration.ofSeconds(30);

    private final StreamPlan plan;
    private final int reducers;
    private ReducerStore store;
    private Reducer reducer;

    Reducing(StreamPlan plan, int reducers) {
      this.reducers = reducers;
      this.plan = plan;
    }

    @Override
    @Initializer
    public void init(ProcessorContext<Integer, byte[]> context) {
      super.init(context);
      int number = context.taskId().partition();
      store = context.<StreamsStore>getStateStore(StreamSettings.STORE).store();
      reducer =
          new Reducer(
              plan,
              number,
              reducers,
              store,
              changes -> forward(context, number, changes),
              (pack, to) -> forward(context, ~to, pack));
      // So that an idle store gives up memory that a busy one needs.
      context.schedule(IDLE_CHECK, PunctuationType.WALL_CLOCK_TIME, now -> commitIfWanted());
    }

    @Override
    public void process(Record<Integer, byte[]> pack) {
      reducer.reduce(pack.value());
      commitIfWanted();
    }

    private void commitIfWanted() {
      if (store.wantsCommit()) {
        context().commit();
      }
    }
  }

  /** Tells NullAway, which goes by the name, that a method sets fields before they are used. */
  private @interface Initializer {}
}
