/**
 * The cheapest warehouse job that provably keeps a model equal to its plain SELECT, and that job's
 * SQL. Start with {@link dev.accrue.compiler.job.JobPlanner}.
 */
@NullMarked
package dev.accrue.compiler.job;

import org.jspecify.annotations.NullMarked;
