/**
 * Fills a new generation's state from aggregates that the warehouse computes. Start with {@link
 * dev.accrue.topology.seed.Seeder}.
 */
@NullMarked
package dev.accrue.topology.seed;

import org.jspecify.annotations.NullMarked;
