/**
 * The stream plan: which models are rollups of events, and what the stream keeps for them. Start
 * with {@link dev.accrue.compiler.rollup.Family}.
 */
@NullMarked
package dev.accrue.compiler.rollup;

import org.jspecify.annotations.NullMarked;
