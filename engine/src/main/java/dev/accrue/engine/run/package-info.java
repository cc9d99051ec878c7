/**
 * dbt's commands over a selection of nodes, and the files that they leave under {@code target/}.
 * Start with {@link dev.accrue.engine.run.Runner}.
 */
@NullMarked
package dev.accrue.engine.run;

import org.jspecify.annotations.NullMarked;
