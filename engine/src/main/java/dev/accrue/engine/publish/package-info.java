/**
 * Applies a generation's changed rows to its tables exactly once. Start with {@link
 * dev.accrue.engine.publish.Publisher}.
 */
@NullMarked
package dev.accrue.engine.publish;

import org.jspecify.annotations.NullMarked;
