package dev.accrue.warehouse.bigquery;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.PublishSql;
import dev.accrue.warehouse.publish.StagedRows;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stages rows through the Storage Write API, and applies a batch of them with one script.
 *
 * <p>A reveal appends one row to a table of its own: the batch, how many rounds of it to show, and
 * the revision that it builds on. So all live views move at once, and a stale writer's rows, which
 * build on a revision that a commit has overtaken, never show.
 */
final class BigQueryWriter implements Writer {
  private static final Logger LOG = LoggerFactory.getLogger(BigQueryWriter.class);
  private static final SecureRandom IDS = new SecureRandom();

  private final BigQueryWarehouse warehouse;
  private final BigQueryLedger ledger;
  private final String entry;
  private final List<StagedRows> staged = new ArrayList<>();
  private final List<Stage> stages = new ArrayList<>();
  private final Stage reveals;
  private final TreeSet<Instant> usedHours = new TreeSet<>();
  private Stage.@Nullable BatchId batch;
  private long round;
  private boolean hasHiddenRows;
  private boolean hasLiveViews;
  private boolean hasCommitted;

  BigQueryWriter(
      BigQueryWarehouse warehouse,
      BigQueryLedger ledger,
      String entry,
      List<Destination> destinations) {
    this.warehouse = warehouse;
    this.ledger = ledger;
    this.entry = entry;
    // Rows sent to a table made again under an old name can get lost, so no name comes back.
    String era = warehouse.describe(ledger.table(entry)).map(TableInfo::identity).orElse("");
    Function<Object, TableName> stageName =
        contents ->
            ledger
                .table(entry)
                .sibling(BigQueryLedger.stagePrefix(entry) + DerivedNames.hash(era + contents));
    for (Destination destination : destinations) {
      TableName table = warehouse.rest().qualify(destination.table().name());
      StagedRows rows = new StagedRows(destination.named(table));
      staged.add(rows);
      stages.add(
          new Stage(
              warehouse,
              stageName.apply(List.of(table, rows.columns())),
              rows.columns(),
              LiveViews.describeStage(table)));
    }
    reveals =
        new Stage(
            warehouse,
            stageName.apply("reveals"),
            List.of(new Column("revision", SqlType.INT64)),
            "What live views show");
  }

  @Override
  public void stage(int destination, Batch rows) {
    staged.get(destination).add(rows);
    for (int row = 0; row < rows.size(); row++) {
      stages.get(destination).add(rows.row(row), batch(), round);
      hasHiddenRows = true;
    }
  }

  @Override
  public String staged(int destination) {
    return stages.get(destination).rowsOf(batch());
  }

  @Override
  public void reveal(Ledger.Entry from) {
    // A stale writer must not point the views back at its own tables.
    if (!hasLiveViews && ledger.read(entry).equals(Optional.of(from))) {
      for (int destination = 0; destination < staged.size(); destination++) {
        StagedRows rows = staged.get(destination);
        if (rows.destination() instanceof Destination.Keyed keyed) {
          String overlay = new PublishSql(Dialect.BIGQUERY, rows, revealed(destination)).overlay();
          LiveViews.define(warehouse, keyed.table().name(), overlay);
        }
      }
      hasLiveViews = true;
    }
    showRows(from);
  }

  private void showRows(Ledger.Entry from) {
    if (hasHiddenRows) {
      stages.forEach(Stage::flush);
      reveals.add(List.of(from.revision()), batch(), round++);
      reveals.flush();
      hasHiddenRows = false;
    }
  }

  @Override
  public Optional<Committed> commit(Ledger.Entry from, String state, List<String> statements) {
    stages.forEach(Stage::flush);
    // The writer before this one may have revealed newer rows than this one has caught up to. They
    // stay in view through the first commit, which is safe if its own rows stay in view beside
    // them.
    boolean keepsView = hasLiveViews && !hasCommitted;
    if (keepsView) {
      showRows(from);
    }
    Script script = ledger.begin(from, state, keepsView);
    Map<Integer, UpdateJob> jobs = new HashMap<>();
    for (int destination = 0; destination < staged.size(); destination++) {
      StagedRows rows = staged.get(destination);
      if (rows.count() > 0) {
        PublishSql publish = new PublishSql(Dialect.BIGQUERY, rows, staged(destination));
        script.requireRows(staged(destination), rows.count());
        publish.steps().forEach(script::add);
        if (rows.destination() instanceof Destination.Keyed) {
          jobs.put(destination, publish.job());
        }
      }
    }
    statements.forEach(script::add);
    Optional<Work> work = ledger.run(script, from);
    if (work.isPresent() && !keepsView) {
      deleteAppliedHours();
    }
    staged.replaceAll(rows -> new StagedRows(rows.destination()));
    batch = null;
    round = 0;
    hasHiddenRows = false;
    hasCommitted = true;
    return work.map(done -> new Committed(from.next(state), done, jobs));
  }

  private Stage.BatchId batch() {
    if (batch == null) {
      batch =
          new Stage.BatchId(IDS.nextLong() >>> 1, Instant.now().truncatedTo(ChronoUnit.SECONDS));
      usedHours.add(batch.started().truncatedTo(ChronoUnit.HOURS));
    }
    return batch;
  }

  /** A relation of the rows that any writer has revealed and no commit has overtaken. */
  private String revealed(int destination) {
    return """
        (
          select _rows.* from %1$s as _rows
          join (
            select %2$s, max(%3$s) as %3$s from %4$s
            where revision >= (select live_from from %5$s) group by %2$s
          ) as _shown on _rows.%2$s = _shown.%2$s and _rows.%3$s <= _shown.%3$s
        )"""
        .formatted(
            stages.get(destination).table(),
            Stage.BATCH,
            Stage.ROUND,
            reveals.table(),
            warehouse.rest().quote(ledger.table(entry)));
  }

  /** Each query of a live view pays for all that is staged, so what is applied goes early. */
  private void deleteAppliedHours() {
    // The margin spares the batch of a successor whose clock is behind.
    Set<Instant> applied = usedHours.headSet(Instant.now().minus(Duration.ofMinutes(90)));
    try {
      applied.forEach(hour -> stages.forEach(stage -> stage.deleteHour(hour)));
    } catch (AccrueException e) {
      LOG.warn("staged rows are left to expire: {}", e.getMessage());
    }
    applied.clear();
  }

  @Override
  public void close() {
    stages.forEach(Stage::close);
    reveals.close();
  }
}
