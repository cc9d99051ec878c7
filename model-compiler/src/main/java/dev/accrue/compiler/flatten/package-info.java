/**
 * Proves a chain of models equal to one GROUP BY over a source's events, or says which line
 * prevents it. Start with {@link dev.accrue.compiler.flatten.StreamPlanner}.
 */
@NullMarked
package dev.accrue.compiler.flatten;

import org.jspecify.annotations.NullMarked;
