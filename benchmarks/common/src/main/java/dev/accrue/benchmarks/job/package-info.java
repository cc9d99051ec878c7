/** What the timed processes share: their arguments, their clock, and the peers' decoders. */
@NullMarked
package dev.accrue.benchmarks.job;

import org.jspecify.annotations.NullMarked;
