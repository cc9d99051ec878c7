package dev.accrue.warehouse.cost;

import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;

/** Estimates of what BigQuery bills on demand, at its US list price. */
public final class Billing {
  /** The least that a statement bills for each table that it names. */
  public static final long MINIMUM_BYTES = 10L << 20;

  /** A commit moves the ledger, and then its cost is noted there. */
  public static final long COMMIT_BYTES = 2 * MINIMUM_BYTES;

  private static final double DOLLARS_PER_TIB = 6.25;

  private Billing() {}

  public static double dollars(long bytes) {
    return bytes * DOLLARS_PER_TIB / (1L << 40);
  }

  /** A statement that reads or changes this many bytes of this many tables. */
  public static long statement(long bytes, int tables) {
    return Math.max(bytes, tables * MINIMUM_BYTES);
  }

  /**
   * One rollup's part of a commit in which only its newest partition changed; each late event's
   * partition comes on top. A commit bills these parts and {@link #COMMIT_BYTES}.
   */
  public static long publish(Warehouse warehouse, TableName table) {
    long changed =
        warehouse.partitionBytes(table).stream()
            .findFirst()
            .orElseGet(() -> warehouse.describe(table).map(TableInfo::bytes).orElse(0L));
    return MINIMUM_BYTES + statement(changed + MINIMUM_BYTES, 2);
  }
}
