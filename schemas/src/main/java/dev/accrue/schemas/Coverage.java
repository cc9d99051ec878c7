package dev.accrue.schemas;

import java.util.List;

/**
 * How well a source's columns fit the valid events that one decoder has read. A misspelt column is
 * NULL for ever, and no event is invalid for that.
 *
 * @param emptyEvents those whose value had no field for any column
 * @param unfilledColumns those whose field, key or header no event had, not even as null
 * @param unknownFields some of the top-level fields that no column takes
 */
public record Coverage(
    long events, long emptyEvents, List<String> unfilledColumns, List<String> unknownFields) {
  public static final Coverage NONE = new Coverage(0, 0, List.of(), List.of());
}
