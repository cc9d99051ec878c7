/**
 * The changes topic, which holds the absolute state of each changed group. Start with {@link
 * dev.accrue.topology.change.ChangeReader}.
 */
@NullMarked
package dev.accrue.topology.change;

import org.jspecify.annotations.NullMarked;
