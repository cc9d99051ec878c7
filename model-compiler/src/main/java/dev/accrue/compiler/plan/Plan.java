package dev.accrue.compiler.plan;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.TableName;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rows with typed columns. A whole query is a {@link Select} or a {@link SetOperation}; a FROM
 * clause holds a {@link Source} or a {@link Join} of them. Every node but a join gives its columns
 * ids of their own, which {@link Expr.ColumnRef}s name.
 */
public sealed interface Plan extends Expr.Rows
    permits Select, Plan.SetOperation, Plan.Join, Plan.Source {
  List<Slot> outputs();

  Location location();

  default List<Column> columns() {
    return outputs().stream().map(Slot::column).toList();
  }

  /** The nodes right below this one, a scanned CTE's query included; not those of subqueries. */
  default List<Plan> inputs() {
    return List.of();
  }

  /** This node's own expressions. */
  default List<Expr> expressions() {
    return List.of();
  }

  /** The plan of a subquery. */
  static Plan of(Expr.Subquery subquery) {
    return (Plan) subquery.rows();
  }

  /** An entry of a FROM clause. */
  sealed interface Source extends Plan {
    /** What the user called it. It only makes written SQL readable, and need not be unique. */
    String alias();
  }

  /** A table, with all its columns in order. */
  record Scan(TableName table, String alias, List<Slot> outputs, Location location)
      implements Source {}

  /** A CTE's rows; the outputs are its query's, by position. */
  record CteScan(Cte cte, String alias, List<Slot> outputs, Location location) implements Source {
    @Override
    public List<Plan> inputs() {
      return List.of(cte.query());
    }
  }

  /**
   * A subquery in FROM; the outputs are its query's, by position.
   *
   * @param lateral whether it reads columns of the sources to its left
   */
  record Derived(Plan query, boolean lateral, String alias, List<Slot> outputs, Location location)
      implements Source {
    @Override
    public List<Plan> inputs() {
      return List.of(query);
    }
  }

  /** Rows written out; each expression has its output's type. */
  record Values(List<List<Expr>> rows, String alias, List<Slot> outputs, Location location)
      implements Source {
    @Override
    public List<Expr> expressions() {
      return rows.stream().flatMap(List::stream).toList();
    }
  }

  /**
   * A row for each element of an array or entry of a map, which may read the sources to its left.
   *
   * @param position the element's place, counted from {@code firstPosition}, if it was asked for
   */
  record Unnest(
      Expr array,
      String alias,
      Slot element,
      @Nullable Slot position,
      int firstPosition,
      Location location)
      implements Source {
    @Override
    public List<Slot> outputs() {
      return position == null ? List.of(element) : List.of(element, position);
    }

    @Override
    public List<Expr> expressions() {
      return List.of(array);
    }
  }

  /** A join; USING and NATURAL are spelt out as its condition, which only a cross join lacks. */
  record Join(Join.Kind kind, Plan left, Plan right, @Nullable Clause on, Location location)
      implements Plan {
    /** Which side keeps its rows without a match. */
    public enum Kind {
      INNER,
      LEFT,
      RIGHT,
      FULL,
      CROSS
    }

    @Override
    public List<Slot> outputs() {
      return Stream.concat(left.outputs().stream(), right.outputs().stream()).toList();
    }

    @Override
    public List<Plan> inputs() {
      return List.of(left, right);
    }

    @Override
    public List<Expr> expressions() {
      return on == null ? List.of() : List.of(on.expr());
    }
  }

  /** Two or more queries, combined from the left. Their columns already have the outputs' types. */
  record SetOperation(
      SetOperation.Kind kind, boolean all, List<Plan> inputs, List<Slot> outputs, Location location)
      implements Plan {
    /** How the rows combine. */
    public enum Kind {
      UNION,
      INTERSECT,
      EXCEPT
    }
  }
}
