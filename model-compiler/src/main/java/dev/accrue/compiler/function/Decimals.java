package dev.accrue.compiler.function;

import dev.accrue.compiler.type.SqlType;

/** The decimal types that dialects have in common. */
final class Decimals {
  static final int MAX_DIGITS = 38;

  /** The scale kept where a warehouse of 38 digits stands in for a wider type. */
  static final int FALLBACK_SCALE = 18;

  static final SqlType UNLIMITED = SqlType.decimal(0, 0);
  static final SqlType NUMERIC = SqlType.decimal(38, 9);
  static final SqlType BIGNUMERIC = SqlType.decimal(76, 38);
  static final SqlType WIDE_INTEGER = SqlType.decimal(38, 0);

  private Decimals() {}
}
