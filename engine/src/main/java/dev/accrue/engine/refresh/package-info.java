/**
 * Rebuilds on request, with or without a running stream. Start with {@link
 * dev.accrue.engine.refresh.FullRefresh}.
 */
@NullMarked
package dev.accrue.engine.refresh;

import org.jspecify.annotations.NullMarked;
