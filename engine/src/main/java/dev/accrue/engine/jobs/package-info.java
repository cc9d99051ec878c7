/**
 * Runs the warehouse jobs of the models below a stream. Whatever changes a table notes the change
 * in the same transaction, and a job clears its notes in the transaction that applies them, so a
 * crash neither loses nor repeats work. Start with {@link dev.accrue.engine.jobs.Jobs}.
 */
@NullMarked
package dev.accrue.engine.jobs;

import org.jspecify.annotations.NullMarked;
