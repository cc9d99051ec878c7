/**
 * Typed expressions that mean the same in every dialect and on the JVM. Start with {@link
 * dev.accrue.compiler.expr.Expr}.
 */
@NullMarked
package dev.accrue.compiler.expr;

import org.jspecify.annotations.NullMarked;
