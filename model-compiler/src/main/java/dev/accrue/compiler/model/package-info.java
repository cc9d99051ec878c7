/**
 * Each model's plain SELECT as a plan, and what its settings ask of the stream. Start with {@link
 * dev.accrue.compiler.model.ModelPlans}.
 */
@NullMarked
package dev.accrue.compiler.model;

import org.jspecify.annotations.NullMarked;
