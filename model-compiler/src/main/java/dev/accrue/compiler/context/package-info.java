/**
 * The objects and macros that dbt gives to templates, as far as they don't depend on a project's
 * graph. Start with {@link dev.accrue.compiler.context.BaseContext}.
 */
@NullMarked
package dev.accrue.compiler.context;

import org.jspecify.annotations.NullMarked;
