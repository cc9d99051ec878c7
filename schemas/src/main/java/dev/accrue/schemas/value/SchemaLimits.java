package dev.accrue.schemas.value;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What the columns of one schema may come to, in any format. */
public final class SchemaLimits {
  /** Deeper values are JSON. This is BigQuery's limit, and the lowest. */
  public static final int MAX_DEPTH = 15;

  /** Named types can be reused, so a short schema may spell out to very many fields. */
  private static final int MAX_FIELDS = 10_000;

  private int fields;

  public void addField() {
    if (++fields > MAX_FIELDS) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "the schema has more than " + MAX_FIELDS + " fields in all");
    }
  }

  /** The struct of a named type's fields, which SQL must be able to tell apart. */
  public static SqlType struct(String name, List<Column> fields) {
    Set<String> names = new HashSet<>();
    for (Column field : fields) {
      if (!names.add(field.name().toLowerCase(Locale.ROOT))) {
        throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA,
            name + " has fields that differ only in letter case: " + field.name());
      }
    }
    return SqlType.struct(fields);
  }
}
