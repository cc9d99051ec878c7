/** Starts the broker, times the jobs, checks their output and prints the results. */
@NullMarked
package dev.accrue.benchmarks.driver;

import org.jspecify.annotations.NullMarked;
