/**
 * Builds one model or seed as dbt would. Start with {@link
 * dev.accrue.engine.materialize.ModelRunner}.
 */
@NullMarked
package dev.accrue.engine.materialize;

import org.jspecify.annotations.NullMarked;
