/**
 * Turns a dbt project into warehouse SQL and stream plans. Start with {@link
 * dev.accrue.compiler.CompiledProject}.
 */
@NullMarked
package dev.accrue.compiler;

import org.jspecify.annotations.NullMarked;
