package dev.accrue.compiler.model;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.SqlText;

/**
 * A model that has no plan.
 *
 * @param isWrong whether the warehouse is sure to refuse it too
 */
public record UnreadableModel(SqlText sql, Diagnostic cause, boolean isWrong) {}
