package dev.accrue.engine.stream;

/** {@code allowInvalid} keeps the stream going even if nearly all events become dead letters. */
public record StreamOptions(boolean allowInvalid) {
  public static final StreamOptions DEFAULT = new StreamOptions(false);
}
