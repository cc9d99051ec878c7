/** Generated events, and the tables that they must give, counted in plain Java. */
@NullMarked
package dev.accrue.benchmarks.workload;

import org.jspecify.annotations.NullMarked;
