package dev.accrue.engine.seed;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.engine.file.TabularFile;

/** One column of a seed: it sees every cell to find its type, and then reads each as that type. */
interface SeedColumn {
  SqlType LONG_INTEGER = SqlType.decimal(38, 0);

  /** Takes note of the current row's cell, which isn't null. */
  void see(TabularFile file, String cell);

  /** Called once every cell has been seen. */
  default void finish() {}

  SqlType type();

  /** Adds the current row's cell, which isn't null. */
  void add(TabularFile file, String cell, Vector out);

  /** The warning for the first cell that is unlike those above it. */
  static Diagnostic becomesText(TabularFile file, int position, SqlType soFar) {
    return new Diagnostic(
        "column '%s': the cells above are %s, and this one is not; the column is loaded as text"
            .formatted(file.header().get(position), soFar),
        file.location(),
        "correct the cell, or give the column's type in column_types");
  }

  /** A column whose type is given in {@code column_types}. */
  record Declared(int position, SqlType type) implements SeedColumn {
    @Override
    public void see(TabularFile file, String cell) {}

    @Override
    public void add(TabularFile file, String cell, Vector out) {
      file.addValue(position, out);
    }
  }
}
