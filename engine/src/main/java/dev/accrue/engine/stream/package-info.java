/**
 * The running stream: one instance's share of the work that the ledger describes. Start with {@link
 * dev.accrue.engine.stream.StreamService}.
 */
@NullMarked
package dev.accrue.engine.stream;

import org.jspecify.annotations.NullMarked;
