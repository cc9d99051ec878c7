package dev.accrue.compiler.bind;

import com.google.common.base.Ascii;
import dev.accrue.compiler.bind.Scope.Field;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Binds the expressions of one clause. */
final class TermBinder {
  /** The aliases of the select list that a clause may use, and which of them hide a column. */
  record Aliases(List<Field> fields, Predicate<Field> hidesColumn) {
    static final Aliases NONE = new Aliases(List.of(), alias -> false);
  }

  private static final Set<String> WITHOUT_BRACKETS =
      Set.of(
          "current_date",
          "current_time",
          "current_datetime",
          "current_timestamp",
          "localtime",
          "localtimestamp",
          "sysdate",
          "current_user",
          "session_user",
          "current_schema",
          "user");

  /** A function of PostgreSQL takes 100 arguments. */
  private static final int MAX_PAIRS = 50;

  final Binding binding;
  final Scope scope;
  final Names names;
  private final Aliases aliases;
  private final CallBinder calls;
  private final SubqueryBinder subqueries;

  TermBinder(Binding binding, Scope scope) {
    this(binding, scope, Aliases.NONE, Map.of(), null);
  }

  /** {@code unnest} turns an array into its elements, in a clause that can multiply rows. */
  TermBinder(
      Binding binding,
      Scope scope,
      Aliases aliases,
      Map<String, Term.Window> windows,
      @Nullable UnaryOperator<Expr> unnest) {
    this.binding = binding;
    this.scope = scope;
    this.names = new Names(binding);
    this.aliases = aliases;
    this.calls = new CallBinder(this, windows, unnest);
    this.subqueries = new SubqueryBinder(this);
  }

  Expr bind(Term term) {
    return binding.at(term.line(), () -> meaning(term.bare()));
  }

  List<Expr> bind(List<Term> terms) {
    List<Expr> bound = new ArrayList<>();
    for (Term term : terms) {
      bound.add(bind(term));
    }
    return bound;
  }

  /** An expression in a place that has only one row to look at. */
  Expr perRow(Term term, String place) {
    return requirePerRow(bind(term), place, term.line());
  }

  Expr requirePerRow(Expr expr, String place, int line) {
    if (CallBinder.aggregates(expr) || CallBinder.hasWindow(expr)) {
      throw binding.error(line, place + " can't hold an aggregate or a window function");
    }
    return expr;
  }

  Clause condition(Expr expr, String clause, int line) {
    SqlType type = expr.type();
    boolean converts =
        type.equals(SqlType.BOOLEAN)
            || type.equals(SqlType.NULL)
            || binding.dialect == Dialect.DUCKDB
            || (binding.dialect == Dialect.REDSHIFT && type.isInteger());
    if (!converts) {
      throw binding.error(line, clause + " needs a condition, but this is of type " + type);
    }
    return new Clause(
        binding.at(line, () -> binding.cast(expr, SqlType.BOOLEAN)), binding.locate(line));
  }

  Expr.SortKey sortKey(Expr expr, Term.Ordering ordering) {
    boolean descending = ordering.descending();
    boolean usuallyFirst =
        switch (binding.dialect) {
          case BIGQUERY -> !descending;
          case POSTGRES, REDSHIFT -> descending;
          case DUCKDB -> false;
        };
    Boolean nullsFirst = ordering.nullsFirst();
    return new Expr.SortKey(expr, descending, nullsFirst == null ? usuallyFirst : nullsFirst);
  }

  private Expr meaning(Term term) {
    Dialect dialect = binding.dialect;
    if (term instanceof Term.Name name) {
      return name(name);
    } else if (term instanceof Term.Constant constant) {
      return constant.value();
    } else if (term instanceof Term.Numeral number) {
      return Literals.number(dialect, number.digits());
    } else if (term instanceof Term.Operation operation) {
      Expr comparison = subqueries.comparison(operation);
      return comparison != null
          ? comparison
          : Functions.bind(dialect, binding.zone, operation.spelling(), bind(operation.operands()));
    } else if (term instanceof Term.Call call) {
      Scope.Range row = rowToJsonb(call);
      if (row != null) {
        return binding.call(call.name(), names.struct(row.columns()));
      }
      Expr subquery = subqueries.call(call);
      return subquery != null ? subquery : calls.bind(call);
    } else if (term instanceof Term.Cast cast) {
      return binding.casts.bind(cast, bind(cast.value()));
    } else if (term instanceof Term.Subquery subquery) {
      return subqueries.scalar(subquery);
    } else if (term instanceof Term.Row row
        && !row.values().isEmpty()
        && dialect == Dialect.BIGQUERY) {
      return struct(row.values(), false);
    } else if (term instanceof Term.Labeled labeled) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED, "the named argument '" + labeled.label() + "' isn't supported");
    }
    String what =
        term instanceof Term.Star ? "*" : term instanceof Term.All ? "ALL" : "a row of values";
    throw new AccrueException(ErrorCode.SQL_MEANING, what + " can't stand here");
  }

  Expr struct(List<Term> values, boolean namedAfterColumns) {
    List<Field> fields = new ArrayList<>();
    for (Term value : values) {
      String name = namedAfterColumns ? ColumnNames.own(value) : null;
      fields.add(
          value instanceof Term.Labeled labeled
              ? new Field(labeled.label(), bind(labeled.value()))
              : new Field(name == null ? "_field_" + (fields.size() + 1) : name, bind(value)));
    }
    return names.struct(fields);
  }

  private Expr name(Term.Name name) {
    List<String> parts = name.parts();
    String keyword = parts.size() == 1 && !name.quoted() ? Ascii.toLowerCase(name.last()) : "";
    if (isReserved(keyword)) {
      return binding.call(keyword);
    }
    boolean hidden = aliases.fields().stream().anyMatch(alias -> hides(alias, parts));
    Expr column = hidden ? null : names.column(scope, parts);
    Field alias = column == null ? names.field(aliases.fields(), parts.get(0)) : null;
    if (alias != null) {
      binding.count(alias.expr().descendants().count(), name.line());
      return names.fields(alias.expr(), parts, 1);
    }
    for (Scope level : column == null ? scope.levels() : List.<Scope>of()) {
      column = column == null ? names.column(level, parts) : column;
      Scope.Range range = column == null ? names.range(level, parts) : null;
      if (range != null) {
        return range.value() != null ? range.value() : wholeRow(range);
      }
    }
    if (column != null) {
      return column;
    }
    if (WITHOUT_BRACKETS.contains(keyword) && !keyword.equals("user")) {
      return binding.call(keyword);
    }
    throw names.unknown(scope, parts, aliases.fields());
  }

  /** The table of {@code to_jsonb(t)}, where its row gives the same document as a struct. */
  private Scope.@Nullable Range rowToJsonb(Term.Call call) {
    if (binding.dialect != Dialect.POSTGRES
        || !call.name().equals("to_jsonb")
        || call.arguments().size() != 1
        || !call.modifiers().equals(Term.Modifiers.NONE)
        || !(call.arguments().get(0).bare() instanceof Term.Name name)
        || scope.levels().stream().anyMatch(level -> names.column(level, name.parts()) != null)) {
      return null;
    }
    Scope.Range range = names.range(scope, name.parts());
    return range == null
            || range.optional()
            || range.value() != null
            || range.columns().size() > MAX_PAIRS
            || range.columns().stream()
                .anyMatch(column -> column.expr().type().equals(SqlType.BYTES))
        ? null
        : range;
  }

  /** PostgreSQL's rows print, compare and are NULL in ways that no struct is. */
  private Expr wholeRow(Scope.Range range) {
    // A struct has no two fields of one name, and each warehouse renames them in its own way.
    boolean repeatsAName =
        range.columns().stream()
                .map(column -> column.name().toLowerCase(Locale.ROOT))
                .distinct()
                .count()
            < range.columns().size();
    if (range.optional()
        || repeatsAName
        || binding.dialect == Dialect.POSTGRES
        || binding.dialect == Dialect.REDSHIFT) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED,
              "'" + range.name() + "' is a table, and its whole row isn't supported here")
          .withHelp("name its columns");
    }
    return names.struct(range.columns());
  }

  /** Whether the word is a function even where a column has its name. */
  private boolean isReserved(String word) {
    return WITHOUT_BRACKETS.contains(word)
        && (binding.dialect == Dialect.REDSHIFT
            || (binding.dialect == Dialect.POSTGRES && !word.equals("sysdate")));
  }

  private boolean hides(Field alias, List<String> parts) {
    return binding.sameName(alias.name(), parts.get(0))
        && aliases.hidesColumn().test(alias)
        && !(calls.insideAggregate()
            && (binding.dialect != Dialect.BIGQUERY || CallBinder.aggregates(alias.expr())))
        && (parts.size() == 1 || names.range(scope, parts.subList(0, 1)) == null);
  }
}
