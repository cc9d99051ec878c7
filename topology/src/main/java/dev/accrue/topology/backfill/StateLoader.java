package dev.accrue.topology.backfill;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.topology.StreamPlan;
import dev.accrue.topology.state.MemoryBudget;
import dev.accrue.topology.stream.ChangelogProducer;
import dev.accrue.topology.stream.StreamSettings;
import java.util.stream.IntStream;

/**
 * Writes a new generation's state straight into its changelog, in bounded memory. The application
 * restores from there when it first starts, so nothing is published. A generation whose loading
 * didn't {@link #finish} must be abandoned. Families are known by their position in the plan.
 */
public final class StateLoader implements AutoCloseable {
  private final ChangelogProducer producer;
  private final InitialState state;

  /** The generation's topics must exist, and its application must never have run. */
  public StateLoader(StreamPlan plan, StreamSettings settings) {
    producer = new ChangelogProducer(settings);
    state =
        new InitialState(
            plan,
            IntStream.range(0, settings.reducers()).mapToObj(producer::to).toList(),
            settings.stateDirectory().resolve(settings.applicationId()).resolve("backfill"),
            MemoryBudget.PROCESS);
  }

  /**
   * The query for a family's partial aggregates of the events.
   *
   * @param eventsRelation a table's quoted name or a query in parentheses, with the events' places
   */
  public StateSelect select(int family, Dialect target, String eventsRelation) {
    return state.select(family, target, eventsRelation);
  }

  /** Takes the next rows of a family's query, in its order. */
  public void accept(int family, Batch rows) {
    state.accept(family, rows);
  }

  /** Returns once the broker has the whole state. */
  public void finish() {
    state.finish();
    producer.finish();
  }

  @Override
  public void close() {
    producer.close();
    state.close();
  }
}
