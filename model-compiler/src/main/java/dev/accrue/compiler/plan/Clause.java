package dev.accrue.compiler.plan;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;

/** The condition of a WHERE, ON, HAVING or QUALIFY, and where the user wrote it. */
public record Clause(Expr expr, Location location) {}
