package dev.accrue.compiler.bind;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.type.Dialect;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names of columns that have no alias. */
final class ColumnNames {
  private ColumnNames() {}

  /** The name that a column or a struct's field brings with it. */
  static @Nullable String own(Term written) {
    Term term = written.bare();
    if (term instanceof Term.Operation field
        && field.spelling().equals(".")
        && field.operands().get(1) instanceof Term.Constant name) {
      return (String) name.value().value();
    }
    return term instanceof Term.Name name ? name.last() : null;
  }

  /** The name that a dialect makes up for any other expression. */
  static String madeUp(Dialect dialect, Term term, int madeUpSoFar) {
    return switch (dialect) {
      case BIGQUERY -> "f" + madeUpSoFar + "_";
      case POSTGRES, REDSHIFT -> afterFunction(term.bare());
      case DUCKDB -> {
        String text = text(term);
        yield text.contains("?") ? "col" + madeUpSoFar : text;
      }
    };
  }

  private static String afterFunction(Term term) {
    if (term instanceof Term.Cast cast) {
      String own = own(cast.value());
      return own == null ? afterFunction(cast.value().bare()) : own;
    }
    if (term instanceof Term.Operation operation
        && List.of("case", "array").contains(operation.spelling())) {
      return operation.spelling();
    }
    return term instanceof Term.Call call ? call.name() : "?column?";
  }

  /** DuckDB prints the expression. This follows it for calls on columns, and else gives a "?". */
  private static String text(Term term) {
    if (term.bare() instanceof Term.Call call && call.modifiers().equals(Term.Modifiers.NONE)) {
      return call.arguments().stream().anyMatch(Term.Star.class::isInstance)
          ? "count_star()"
          : call.arguments().stream()
              .map(ColumnNames::text)
              .collect(joining(", ", call.name() + "(", ")"));
    }
    if (term.bare() instanceof Term.Name name) {
      return String.join(".", name.parts());
    }
    return term.bare() instanceof Term.Numeral number ? number.digits() : "?";
  }
}
