package dev.accrue.compiler.bind;

import dev.accrue.compiler.bind.Scope.Field;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.parse.Query;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;

/** Binds the items of a select list into named columns, stars spelt out. */
final class SelectList {
  private final TermBinder terms;
  private final Binding binding;
  private int madeUpNames;

  SelectList(TermBinder terms) {
    this.terms = terms;
    this.binding = terms.binding;
  }

  List<Field> bind(Query.Item item) {
    if (item.term() instanceof Term.Star star && item.alias() == null) {
      return binding.at(star.line(), () -> star(star));
    }
    Expr expr = terms.bind(item.term());
    return List.of(new Field(item.alias() != null ? item.alias() : name(item.term(), expr), expr));
  }

  private String name(Term term, Expr expr) {
    String own = ColumnNames.own(term);
    if (own == null) {
      return ColumnNames.madeUp(binding.dialect, term, madeUpNames++);
    }
    // DuckDB spells a column as its table does, the others as the query does.
    return terms.scope.columns().stream()
        .filter(column -> binding.dialect == Dialect.DUCKDB && column.expr().equals(expr))
        .map(Field::name)
        .filter(own::equalsIgnoreCase)
        .findFirst()
        .orElse(own);
  }

  private List<Field> star(Term.Star star) {
    List<Field> all = columns(star);
    List<Field> fields = new ArrayList<>(all);
    for (Term term : star.except()) {
      List<Field> named = named(term, all);
      fields.removeIf(named::contains);
    }
    for (Term term : star.replace()) {
      Term.Labeled labeled = labeled(term, "REPLACE");
      List<Field> named = named(new Term.Name(List.of(labeled.label()), true, term.line()), fields);
      Expr value = terms.bind(labeled.value());
      fields.replaceAll(field -> named.contains(field) ? new Field(field.name(), value) : field);
    }
    for (Term term : star.rename()) {
      Term.Labeled labeled = labeled(term, "RENAME");
      List<Field> named = named(labeled.value(), fields);
      fields.replaceAll(
          field -> named.contains(field) ? new Field(labeled.label(), field.expr()) : field);
    }
    if (all.isEmpty()) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "* needs a FROM clause");
    }
    binding.count(fields.size(), star.line());
    return fields;
  }

  private List<Field> columns(Term.Star star) {
    Term of = star.of();
    if (of == null) {
      return terms.scope.columns();
    }
    for (Scope level : terms.scope.levels()) {
      Scope.Range range =
          of instanceof Term.Name name ? terms.names.range(level, name.parts()) : null;
      if (range != null) {
        return range.columns();
      }
    }
    Expr struct = terms.bind(of);
    if (struct.type().kind() != SqlType.Kind.STRUCT) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          ".* needs a table or a struct, but this is of type " + struct.type());
    }
    return terms.names.fieldsOf(struct);
  }

  private List<Field> named(Term term, List<Field> fields) {
    if (!(term instanceof Term.Name name)) {
      throw binding.error(term.line(), "expected the name of a column");
    }
    Expr qualified = name.parts().size() > 1 ? terms.bind(name) : null;
    List<Field> named =
        fields.stream()
            .filter(field -> binding.sameName(field.name(), name.last()))
            .filter(field -> qualified == null || qualified.equals(field.expr()))
            .toList();
    if (named.isEmpty()) {
      throw terms.names.unknownColumn(name.last(), "", fields).at(binding.locate(term.line()));
    }
    return named;
  }

  private Term.Labeled labeled(Term term, String option) {
    if (term instanceof Term.Labeled labeled) {
      return labeled;
    }
    throw binding.error(term.line(), "each entry of " + option + " needs AS and a name");
  }
}
