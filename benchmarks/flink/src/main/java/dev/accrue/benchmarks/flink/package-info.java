/** The Flink SQL peer. It has a class path of its own, as it brings another build of RocksDB. */
@NullMarked
package dev.accrue.benchmarks.flink;

import org.jspecify.annotations.NullMarked;
