/**
 * A family's steps as SQL over its events, with which the warehouse builds their first tables and
 * state. It breaks ties as the stream does. Start with {@link dev.accrue.compiler.step.StepSql}.
 */
@NullMarked
package dev.accrue.compiler.step;

import org.jspecify.annotations.NullMarked;
