/**
 * The first stage: a batch of events becomes one pack of partial aggregates for each reducer. It
 * keeps nothing between batches. Start with {@link dev.accrue.topology.fold.Fold}.
 */
@NullMarked
package dev.accrue.topology.fold;

import org.jspecify.annotations.NullMarked;
