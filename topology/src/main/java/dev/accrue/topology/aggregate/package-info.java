/**
 * Accumulators and their partial states, which merge in any order. Start with {@link
 * dev.accrue.topology.aggregate.Aggregate}.
 */
@NullMarked
package dev.accrue.topology.aggregate;

import org.jspecify.annotations.NullMarked;
