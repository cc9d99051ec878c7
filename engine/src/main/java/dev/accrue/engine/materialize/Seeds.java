package dev.accrue.engine.materialize;

import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.seed.SeedFile;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.Writer;
import java.util.List;

/** Loads a seed beside its table, and swaps the two. */
final class Seeds {
  private Seeds() {}

  static Work load(Workspace workspace, Node seed) {
    SeedFile file = new SeedFile(workspace.project(), seed);
    file.warnings().forEach(workspace.reporter()::warn);
    Warehouse warehouse = workspace.warehouse();
    TableSpec table = new TableSpec(seed.table(), file.columns(), seed.config().layout());
    // BigQuery can send rows to a dropped table of the same name, so no name is used twice.
    String run = DerivedNames.unique();
    TableSpec shadow = table.named(DerivedNames.beside(seed.table(), "__accrue_" + run));
    Ledger ledger = warehouse.ledger(workspace.controlSchema());
    Ledger.Entry entry = ledger.create("seed_" + run, "");
    long[] rows = {0};
    try {
      warehouse.create(shadow);
      Writer.Committed loaded;
      try (Writer writer = ledger.writer(entry.name(), List.of(new Destination.Appended(shadow)))) {
        file.read(
            batch -> {
              writer.stage(0, batch);
              rows[0] += batch.size();
            });
        loaded = writer.commit(entry, "", List.of()).orElseThrow();
      }
      if (ledger
          .swap(List.of(new Ledger.Swap(shadow.name(), table)), loaded.entry(), "")
          .isEmpty()) {
        throw new IllegalStateException(entry.name() + " has no other writer");
      }
      return new Work(rows[0], loaded.work().bytesBilled());
    } finally {
      warehouse.drop(shadow.name());
      ledger.delete(entry.name());
    }
  }
}
