/**
 * Evaluates expressions over batches, a column at a time. A row that fails is reported and spoils
 * no other. Start with {@link dev.accrue.compiler.eval.Evaluator}.
 */
@NullMarked
package dev.accrue.compiler.eval;

import org.jspecify.annotations.NullMarked;
