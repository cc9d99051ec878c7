/**
 * Decides what an instance does next, from what the ledger says. Nothing here reads, writes, waits
 * or tells the time. Start with {@link dev.accrue.engine.lifecycle.Lifecycle}.
 */
@NullMarked
package dev.accrue.engine.lifecycle;

import org.jspecify.annotations.NullMarked;
