package dev.accrue.warehouse.jdbc;

import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.UpdateJob;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.publish.PublishSql;
import dev.accrue.warehouse.publish.StagedRows;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Stages rows in temporary tables of its own connection, so a crash leaves nothing behind. */
final class JdbcWriter implements Writer {
  private final Dialect dialect;
  private final Sessions sessions;
  private final JdbcLedger ledger;
  private final Loader loader;
  private final Session own;
  private final List<StagedRows> staged = new ArrayList<>();
  private final List<String> relations = new ArrayList<>();

  JdbcWriter(JdbcWarehouse warehouse, JdbcLedger ledger, List<Destination> destinations) {
    this.ledger = ledger;
    dialect = warehouse.dialect();
    sessions = warehouse.sessions();
    loader = warehouse.newLoader();
    own = sessions.open();
    try {
      for (Destination destination : destinations) {
        StagedRows rows = new StagedRows(destination);
        String stage = stageName(staged.size());
        relations.add(sessions.transaction(own, s -> loader.createStage(s, stage, rows)));
        staged.add(rows);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public void stage(int destination, Batch rows) {
    if (rows.size() == 0) {
      return;
    }
    StagedRows known = staged.get(destination);
    known.add(rows);
    sessions.run(
        own, session -> loader.load(session, stageName(destination), known.columns(), rows));
  }

  @Override
  public String staged(int destination) {
    return relations.get(destination);
  }

  @Override
  public Optional<Committed> commit(Ledger.Entry from, String state, List<String> statements) {
    List<Integer> filled =
        IntStream.range(0, staged.size()).filter(i -> staged.get(i).count() > 0).boxed().toList();
    for (int destination : filled) {
      sessions.run(own, session -> loader.finish(session, stageName(destination)));
    }
    Optional<Committed> committed =
        sessions.transaction(
            own,
            session -> {
              Optional<Ledger.Entry> moved = ledger.move(session, from, state);
              return moved.isEmpty()
                  ? Optional.empty()
                  : Optional.of(apply(moved.get(), filled, statements));
            });
    // Outside the transaction, which Redshift's TRUNCATE would commit.
    for (int destination : filled) {
      sessions.call(own, session -> session.update("truncate " + stageName(destination)));
      staged.set(destination, new StagedRows(staged.get(destination).destination()));
    }
    return committed;
  }

  private Committed apply(Ledger.Entry moved, List<Integer> filled, List<String> statements)
      throws SQLException {
    Map<Integer, UpdateJob> jobs = new HashMap<>();
    long rows = 0;
    for (int destination : filled) {
      PublishSql publish = new PublishSql(dialect, staged.get(destination), staged(destination));
      for (PublishSql.Step step : publish.steps()) {
        long changed = own.update(step.sql());
        rows += step.countsChanges() ? changed : 0;
      }
      if (staged.get(destination).destination() instanceof Destination.Keyed) {
        jobs.put(destination, publish.job());
      }
    }
    own.updateAll(statements);
    return new Committed(moved, new Work(rows, 0), jobs);
  }

  private static String stageName(int destination) {
    return "_accrue_stage_" + destination;
  }

  @Override
  public void close() {
    sessions.discard(own);
  }
}
