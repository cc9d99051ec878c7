package dev.accrue.topology.seed;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.topology.state.Changelog;
import dev.accrue.topology.stream.ChangelogProducer;
import dev.accrue.topology.stream.StreamSettings;
import java.util.stream.IntStream;

/**
 * Writes a new generation's state straight into its changelog, in constant memory. The application
 * restores from there when it first starts, so nothing is published. A generation whose seed didn't
 * {@link #finish} must be abandoned.
 */
public final class Seeder implements AutoCloseable {
  private final Family family;
  private final SeedLayout layout;
  private final ChangelogProducer producer;
  private final SeedEntries entries;

  /** The generation's topics must exist, and its application must never have run. */
  public Seeder(Family family, StreamSettings settings) {
    this.family = family;
    layout = new SeedLayout(family);
    producer = new ChangelogProducer(settings);
    entries =
        new SeedEntries(
            family,
            layout,
            IntStream.range(0, settings.reducers())
                .mapToObj(reducer -> new Changelog(producer.to(reducer)))
                .toList());
  }

  /**
   * The query for the partial aggregates of the events.
   *
   * @param eventsRelation what can follow FROM: a table, or a subquery with its alias
   */
  public String sql(Dialect target, String eventsRelation) {
    return new SeedQuery(family, layout, target, eventsRelation).sql();
  }

  /** Takes the query's next rows, in its order. */
  public void accept(Batch rows) {
    entries.accept(rows);
  }

  /** Returns once the broker has the whole seed. */
  public void finish() {
    entries.finish();
    producer.finish();
  }

  @Override
  public void close() {
    producer.close();
  }
}
