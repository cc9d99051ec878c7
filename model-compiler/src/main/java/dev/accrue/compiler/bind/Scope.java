package dev.accrue.compiler.bind;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.SqlType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names that one level of a query can see.
 *
 * @param columns what a name without a table may mean, in the order of {@code *}
 */
record Scope(List<Range> ranges, List<Field> columns, List<Cte> ctes, @Nullable Scope outer) {
  static final Scope NONE = new Scope(List.of(), List.of(), List.of(), null);

  /** A column or an alias. */
  record Field(String name, Expr expr) {
    /** A column that only ever holds a bare NULL can still take any type, as that NULL can. */
    static Field of(String name, Slot slot) {
      boolean untyped = slot.type().equals(SqlType.NULL);
      return new Field(name, untyped ? new Expr.Literal(null, SqlType.NULL) : slot.ref());
    }
  }

  /**
   * An entry of a FROM clause.
   *
   * @param path its alias, or else the parts of its table's name
   * @param value what its name alone means, if that isn't a struct of its columns
   * @param optional whether an outer join may leave it without a row
   */
  record Range(List<String> path, List<Field> columns, @Nullable Expr value, boolean optional) {
    Range(List<String> path, List<Field> columns, @Nullable Expr value) {
      this(path, columns, value, false);
    }

    String name() {
      return path.get(path.size() - 1);
    }
  }

  /** A level inside this one. */
  Scope inner(List<Range> innerRanges, List<Field> innerColumns) {
    return new Scope(innerRanges, innerColumns, List.of(), this);
  }

  /** This level and those around it, innermost first. */
  List<Scope> levels() {
    return Stream.iterate(this, level -> level != null, Scope::outer).toList();
  }
}
