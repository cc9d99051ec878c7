/**
 * The second stage: packs are merged into the store, and the groups that changed are written out.
 * Start with {@link dev.accrue.topology.reduce.Reducer}.
 */
@NullMarked
package dev.accrue.topology.reduce;

import org.jspecify.annotations.NullMarked;
