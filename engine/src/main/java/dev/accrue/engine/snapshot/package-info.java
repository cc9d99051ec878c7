/**
 * dbt's snapshots: a table of every version of a query's rows. The tables are dbt's own, so either
 * tool can take the next one. Start with {@link dev.accrue.engine.snapshot.Snapshot}.
 */
@NullMarked
package dev.accrue.engine.snapshot;

import org.jspecify.annotations.NullMarked;
