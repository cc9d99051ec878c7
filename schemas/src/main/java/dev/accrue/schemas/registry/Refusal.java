package dev.accrue.schemas.registry;

/** A request that the embedded registry turns down, with the protocol's error code. */
final class Refusal extends RuntimeException {
  static final int NO_SUBJECT = 40401;
  static final int NO_VERSION = 40402;
  static final int NO_SCHEMA = 40403;
  static final int INCOMPATIBLE = 409;
  static final int INVALID_SCHEMA = 42201;
  static final int INVALID_VERSION = 42202;
  static final int INVALID_LEVEL = 42203;
  static final int STORE_FAILED = 50001;

  private final int code;

  Refusal(int code, String message) {
    super(message);
    this.code = code;
  }

  int code() {
    return code;
  }

  /** A code starts with its HTTP status. */
  int status() {
    return code < 1000 ? code : code / 100;
  }
}
