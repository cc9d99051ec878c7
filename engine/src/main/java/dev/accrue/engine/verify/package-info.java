/**
 * Compares the rollups with their plain SELECT over the raw events. Start with {@link
 * dev.accrue.engine.verify.Verifier}.
 */
@NullMarked
package dev.accrue.engine.verify;

import org.jspecify.annotations.NullMarked;
