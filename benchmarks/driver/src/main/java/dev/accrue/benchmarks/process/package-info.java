/** The timed processes that share Accrue's class path. */
@NullMarked
package dev.accrue.benchmarks.process;

import org.jspecify.annotations.NullMarked;
