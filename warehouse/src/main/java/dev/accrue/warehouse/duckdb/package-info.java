/** DuckDB, in this process. */
@NullMarked
package dev.accrue.warehouse.duckdb;

import org.jspecify.annotations.NullMarked;
