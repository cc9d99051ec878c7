/**
 * What the lander and the publisher have in common: their surroundings, and when to commit. Start
 * with {@link dev.accrue.engine.commit.Cadence}.
 */
@NullMarked
package dev.accrue.engine.commit;

import org.jspecify.annotations.NullMarked;
