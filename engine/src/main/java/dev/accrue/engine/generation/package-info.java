/**
 * What the warehouse records about a stream: its sources, its generations, and how far each has
 * come. Every change is a compare-and-set. Start with {@link dev.accrue.engine.generation.Control}.
 */
@NullMarked
package dev.accrue.engine.generation;

import org.jspecify.annotations.NullMarked;
