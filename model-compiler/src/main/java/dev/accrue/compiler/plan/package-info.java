/**
 * A query as a typed tree that belongs to no dialect. Start with {@link
 * dev.accrue.compiler.plan.Plan}; {@link dev.accrue.compiler.plan.Plans} walks one.
 */
@NullMarked
package dev.accrue.compiler.plan;

import org.jspecify.annotations.NullMarked;
