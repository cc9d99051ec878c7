package dev.accrue.compiler.bind;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.parse.SqlParser;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import java.util.ArrayList;
import java.util.List;

/** Reads SQL. What it can't carry over faithfully is an AccrueException with file and line. */
public final class SqlCompiler {
  private SqlCompiler() {}

  /** Columns that an expression may name, alone or after {@code alias} and a dot. */
  public record NamedColumns(String alias, List<Column> columns) {}

  /** The plan of one query. */
  public static Plan plan(SqlText sql, Dialect dialect, Tables tables) {
    Binding binding = new Binding(sql, dialect, tables);
    QueryBinder queries = new QueryBinder(binding);
    Plan plan = queries.typed(queries.bind(SqlParser.query(sql, dialect), Scope.NONE));
    binding.casts.requireNoJsonText(plan);
    return plan;
  }

  /** A query of one dialect as the SQL that means the same in another. */
  public static String translate(SqlText sql, Dialect from, Dialect to, Tables tables) {
    return SqlWriter.write(plan(sql, from, tables), to, to::quote);
  }

  /**
   * One expression. A column's id is its position among all the scopes' columns, from 0; a name
   * without an alias means the first scope that has it.
   */
  public static Expr expression(
      SqlText sql, Dialect dialect, List<NamedColumns> scopes, Tables tables) {
    Binding binding = new Binding(sql, dialect, tables);
    List<Scope.Range> ranges = new ArrayList<>();
    for (NamedColumns named : scopes) {
      List<Scope.Field> fields =
          binding.slots(named.columns()).stream()
              .map(slot -> new Scope.Field(slot.name(), slot.ref()))
              .toList();
      ranges.add(new Scope.Range(List.of(named.alias()), fields, null));
    }
    Scope scope = Scope.NONE;
    for (Scope.Range range : Lists.reverse(ranges)) {
      scope = scope.inner(List.of(range), range.columns());
    }
    return new TermBinder(binding, scope).bind(SqlParser.term(sql, dialect));
  }
}
