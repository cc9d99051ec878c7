package dev.accrue.engine.differential;

/** A column, as far as the generator must know it. */
record Field(String name, Kind kind) {
  /** What can be done with a value without an overflow, or a result that rounding decides. */
  enum Kind {
    TEXT,
    /** Small enough for arithmetic. */
    INT,
    /** As large as 64 bits allow, or a sum of such. */
    BIG,
    MONEY,
    /** A multiple of 1/8, whose sums are exact in any order. */
    FLOAT,
    BOOL,
    DATE,
    INSTANT,
    /** Right only to a tolerance, so never compared, grouped by or added up. */
    INEXACT
  }
}
