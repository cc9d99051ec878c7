/** What BigQuery bills, and how jobs are spaced to stay within a daily budget. */
@NullMarked
package dev.accrue.warehouse.cost;

import org.jspecify.annotations.NullMarked;
