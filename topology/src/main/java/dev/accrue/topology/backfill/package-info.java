/**
 * Fills a new generation's state from aggregates that the warehouse computes. Start with {@link
 * dev.accrue.topology.backfill.StateLoader}.
 */
@NullMarked
package dev.accrue.topology.backfill;

import org.jspecify.annotations.NullMarked;
