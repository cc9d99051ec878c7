/**
 * A dbt project, read as dbt reads it: nodes, their configuration and their rendered SQL. Start
 * with {@link dev.accrue.compiler.project.Project}.
 */
@NullMarked
package dev.accrue.compiler.project;

import org.jspecify.annotations.NullMarked;
