/** Says what a stream would do with each model, and at what cost, without doing it. */
@NullMarked
package dev.accrue.engine.explain;

import org.jspecify.annotations.NullMarked;
