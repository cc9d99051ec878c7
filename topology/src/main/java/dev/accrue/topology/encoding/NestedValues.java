package dev.accrue.topology.encoding;

import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.List;

/** PostgreSQL and Redshift hold arrays of structs and the like as JSON, and return them so. */
public final class NestedValues {
  private NestedValues() {}

  /** A warehouse's rows, with each column that should have a nested type read as that. */
  public static Batch typed(Batch rows, List<SqlType> types) {
    List<Vector> vectors = new ArrayList<>(rows.vectors());
    for (int column = 0; column < vectors.size(); column++) {
      Vector read = vectors.get(column);
      SqlType type = types.get(column);
      if (type.isNested() && !read.type().isNested()) {
        Vector parsed = new Vector(type, read.size());
        for (int row = 0; row < read.size(); row++) {
          parsed.add(read.isNull(row) ? null : ValueText.parse(type, (String) read.getObject(row)));
        }
        vectors.set(column, parsed);
      }
    }
    return new Batch(rows.columns(), vectors, rows.size());
  }
}
