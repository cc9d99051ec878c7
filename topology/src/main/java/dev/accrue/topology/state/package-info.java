/**
 * A reducer's store: recent entries in memory, the rest in RocksDB, all of it in a changelog of few
 * large records. Start with {@link dev.accrue.topology.state.ReducerStore}.
 */
@NullMarked
package dev.accrue.topology.state;

import org.jspecify.annotations.NullMarked;
