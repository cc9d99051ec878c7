/**
 * What DuckDB, PostgreSQL and Redshift share: connections, the ledger and the writer. Start with
 * {@link dev.accrue.warehouse.jdbc.JdbcWarehouse}.
 */
@NullMarked
package dev.accrue.warehouse.jdbc;

import org.jspecify.annotations.NullMarked;
