package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.TableName;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Loads a seed beside its table, and swaps the two. */
public final class Seeds {
  private static final String SHADOW = "__accrue_";
  private static final String ENTRY = "seed_";
  private static final Pattern SHADOW_NAME = Pattern.compile(".*" + SHADOW + "([0-9a-f]{12})");

  private Seeds() {}

  /** Runs none of the seed's hooks. */
  public static Work load(Workspace workspace, Node seed) {
    SeedFile file = new SeedFile(workspace.project(), seed);
    file.warnings().forEach(workspace.reporter()::warn);
    Warehouse warehouse = workspace.warehouse();
    TableSpec table = new TableSpec(seed.table(), file.columns(), seed.config().layout());
    // BigQuery can send rows to a dropped table of the same name, so no name is used twice.
    String run = DerivedNames.unique();
    TableSpec shadow = table.named(DerivedNames.beside(seed.table(), SHADOW + run));
    Ledger ledger = warehouse.ledger(workspace.controlSchema());
    removeLeftovers(warehouse, ledger, seed.table());
    long[] rows = {0};
    try {
      // The shadow comes first, because a later load finds the entry by it.
      warehouse.create(shadow);
      Ledger.Entry entry = ledger.create(ENTRY + run, "");
      Writer.Committed loaded;
      try (Writer writer = ledger.writer(entry.name(), List.of(new Destination.Appended(shadow)))) {
        file.read(
            batch -> {
              writer.stage(0, batch);
              rows[0] += batch.size();
            });
        loaded = writer.commit(entry, "", List.of()).orElseThrow(() -> overtaken(seed));
      }
      if (ledger
          .swap(List.of(new Ledger.Swap(shadow.name(), table)), loaded.entry(), "")
          .isEmpty()) {
        throw overtaken(seed);
      }
      return new Work(rows[0], loaded.work().bytesBilled());
    } finally {
      remove(warehouse, ledger, seed.table(), run);
    }
  }

  /** Removes what the loads of this table that were killed have left. */
  private static void removeLeftovers(Warehouse warehouse, Ledger ledger, TableName table) {
    for (TableName found : warehouse.list(table.schema())) {
      Matcher name = SHADOW_NAME.matcher(found.name());
      if (name.matches()
          && DerivedNames.beside(table, SHADOW + name.group(1))
              .name()
              .equalsIgnoreCase(found.name())) {
        remove(warehouse, ledger, table, name.group(1));
      }
    }
  }

  /** Without its entry, a load that still runs can neither commit nor swap. */
  private static void remove(Warehouse warehouse, Ledger ledger, TableName table, String run) {
    ledger.delete(ENTRY + run);
    warehouse.drop(DerivedNames.beside(table, SHADOW + run));
  }

  private static AccrueException overtaken(Node seed) {
    return new AccrueException(
        ErrorCode.OVERTAKEN, seed.location(), "another process began to load " + seed);
  }
}
