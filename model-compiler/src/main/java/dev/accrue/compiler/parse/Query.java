package dev.accrue.compiler.parse;

import dev.accrue.compiler.plan.Plan;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A query as it was written, before its names and types are known. */
public sealed interface Query {
  /** The line in the rendered SQL. */
  int line();

  /** A query with the CTEs that it may read. */
  record With(boolean recursive, List<Named> tables, Query body, int line) implements Query {}

  /** One CTE. */
  record Named(Alias alias, Query query) {}

  /**
   * One SELECT.
   *
   * @param distinctOn null without DISTINCT, and empty for a plain one
   * @param asStruct whether the items make one struct
   */
  record Select(
      @Nullable List<Term> distinctOn,
      boolean asStruct,
      List<Item> items,
      @Nullable From from,
      @Nullable Term where,
      List<Term> groupBy,
      @Nullable Term having,
      @Nullable Term qualify,
      Map<String, Term.Window> windows,
      Tail tail,
      int line)
      implements Query {
    /** {@code select *} with no other clauses. */
    static Select all(From from, Tail tail, int line) {
      Item all = new Item(Term.Star.plain(line), null);
      return new Select(
          null, false, List.of(all), from, null, List.of(), null, null, Map.of(), tail, line);
    }

    Select withTail(Tail other) {
      return new Select(
          distinctOn, asStruct, items, from, where, groupBy, having, qualify, windows, other, line);
    }
  }

  /** An entry of the select list. */
  record Item(Term term, @Nullable String alias) {}

  /** ORDER BY, LIMIT and OFFSET. */
  record Tail(List<Term.Ordering> orderBy, @Nullable Term limit, @Nullable Term offset) {
    static final Tail NONE = new Tail(List.of(), null, null);
  }

  /** Queries combined from the left, their columns matched by position or by name. */
  record Combination(
      Plan.SetOperation.Kind kind, boolean all, boolean byName, List<Query> inputs, int line)
      implements Query {}

  /** A VALUES list. */
  record Values(List<List<Term>> rows, int line) implements Query {}

  /** A name for a table and perhaps for its first columns. */
  record Alias(String name, List<String> columns, int line) {}

  /** What a FROM clause holds. */
  sealed interface From {
    /** A table or a CTE, or the array in a column of a table to the left. */
    record Table(Term.Name name, @Nullable Alias alias) implements From {}

    /** A query in parentheses. */
    record Subquery(Query query, boolean lateral, @Nullable Alias alias) implements From {}

    /** A function that gives rows, with BigQuery's WITH OFFSET or others' WITH ORDINALITY. */
    record Rows(Term.Call call, @Nullable Alias alias, @Nullable String offset, boolean ordinality)
        implements From {}

    /**
     * PIVOT, or UNPIVOT; each term may be labeled with a name.
     *
     * @param values the aggregates, or the name of the column that takes the values
     * @param key the column after FOR
     */
    record Pivot(
        From input,
        boolean reverse,
        boolean keepsNulls,
        List<Term> values,
        Term key,
        List<Term> cases,
        int line)
        implements From {}

    /** A join with at most one of ON, USING and NATURAL. */
    record Join(
        Plan.Join.Kind kind,
        From left,
        From right,
        @Nullable Term on,
        List<String> using,
        boolean natural,
        int line)
        implements From {}
  }
}
