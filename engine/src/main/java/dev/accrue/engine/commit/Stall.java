package dev.accrue.engine.commit;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.engine.generation.Offsets;

/** A publisher has read up to these offsets, and can't commit them: a row can't be computed. */
public record Stall(Offsets at, AccrueException cause) {}
