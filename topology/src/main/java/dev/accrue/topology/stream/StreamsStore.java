package dev.accrue.topology.stream;

import dev.accrue.topology.state.MemoryBudget;
import dev.accrue.topology.state.ReducerStore;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.query.Position;
import org.apache.kafka.streams.state.StoreBuilder;
import org.jspecify.annotations.Nullable;

/** A {@link ReducerStore} as Streams opens, restores and commits it. */
final class StreamsStore implements StateStore {
  private @Nullable ReducerStore store;

  ReducerStore store() {
    return Objects.requireNonNull(store);
  }

  @Override
  public String name() {
    return StreamSettings.STORE;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    store =
        new ReducerStore(
            context.stateDir().toPath().resolve(name()),
            MemoryBudget.PROCESS,
            (key, value) -> log(context, key, value));
    context.register(root, (key, value) -> store().restore(key, value));
  }

  /** Streams has no public way for a store of one's own to write to its changelog. */
  private void log(StateStoreContext context, byte[] key, byte @Nullable [] value) {
    InternalProcessorContext<?, ?> internal = (InternalProcessorContext<?, ?>) context;
    internal.logChange(
        name(),
        Bytes.wrap(key),
        value,
        internal.currentSystemTimeMs(),
        new RecordHeaders(),
        Position.emptyPosition());
  }

  /** Streams calls this after the transaction; with no offset, if it means to wipe the store. */
  @Override
  public void commit(Map<TopicPartition, Long> changelogOffsets) {
    changelogOffsets.values().forEach(offset -> store().commit(offset));
  }

  @Override
  public @Nullable Long committedOffset(TopicPartition partition) {
    return store().committedOffset();
  }

  @Override
  @SuppressWarnings("deprecation") // Until it is removed, false brings back checkpoint files.
  public boolean managesOffsets() {
    return true;
  }

  @Override
  public boolean persistent() {
    return true;
  }

  @Override
  public boolean isOpen() {
    return store != null;
  }

  @Override
  public void close() {
    ReducerStore closing = store;
    store = null;
    if (closing != null) {
      closing.close();
    }
  }

  /** The store is always logged and has its own cache, so there is nothing to choose. */
  static final class Builder implements StoreBuilder<StreamsStore> {
    @Override
    public StreamsStore build() {
      return new StreamsStore();
    }

    @Override
    public String name() {
      return StreamSettings.STORE;
    }

    @Override
    public boolean loggingEnabled() {
      return true;
    }

    @Override
    public Map<String, String> logConfig() {
      return Map.of();
    }

    @Override
    public Builder withCachingEnabled() {
      return this;
    }

    @Override
    public Builder withCachingDisabled() {
      return this;
    }

    @Override
    public Builder withLoggingEnabled(Map<String, String> config) {
      return this;
    }

    @Override
    public Builder withLoggingDisabled() {
      throw new UnsupportedOperationException("the changelog is the store's only durable copy");
    }
  }
}
