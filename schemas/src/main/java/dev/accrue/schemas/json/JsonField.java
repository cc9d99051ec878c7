package dev.accrue.schemas.json;

import dev.accrue.compiler.source.EpochUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A value to take from a JSON document.
 *
 * @param vector the position of the vector that gets it
 * @param path field names and array positions; empty for the whole document
 * @param unit how to read a number as a date or time
 * @param unitIsAssumed whether nobody declared the unit, so that an unlikely count is refused
 */
public record JsonField(
    int vector, List<String> path, @Nullable EpochUnit unit, boolean unitIsAssumed) {
  public JsonField(int vector, List<String> path, @Nullable EpochUnit unit) {
    this(vector, path, unit, false);
  }
}
