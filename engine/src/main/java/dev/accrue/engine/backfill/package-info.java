/**
 * Makes a new generation from the raw events. A first start, a changed model and a full refresh all
 * come here. Start with {@link dev.accrue.engine.backfill.Backfill}.
 */
@NullMarked
package dev.accrue.engine.backfill;

import org.jspecify.annotations.NullMarked;
