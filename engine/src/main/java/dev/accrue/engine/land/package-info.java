/**
 * Copies a topic into its raw table exactly once, and its invalid events into the dead letters.
 * Start with {@link dev.accrue.engine.land.Lander}.
 */
@NullMarked
package dev.accrue.engine.land;

import org.jspecify.annotations.NullMarked;
