/** Reads a seed's CSV file, with the types that dbt would give its columns. */
@NullMarked
package dev.accrue.engine.seed;

import org.jspecify.annotations.NullMarked;
