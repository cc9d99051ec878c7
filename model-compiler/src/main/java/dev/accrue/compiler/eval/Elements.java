package dev.accrue.compiler.eval;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.plan.ElementQueries;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The elements of some rows' arrays, or the entries of their maps, as rows of their own.
 *
 * @param owners for each, the row that it is of
 * @param positions in its array, from zero
 */
@SuppressWarnings("ArrayRecordComponent") // Read for every element, and never compared.
public record Elements(int[] owners, Vector values, Vector positions) {
  /** With {@code keepsEmpty}, a row with no elements gets one that is NULL and has no position. */
  public static Elements of(Vector arrays, Selection rows, boolean keepsEmpty) {
    IntStream.Builder owners = IntStream.builder();
    Vector values = new Vector(ElementQueries.elementType(arrays.type()), rows.size());
    Vector positions = new Vector(SqlType.INT64, rows.size());
    for (int i = 0; i < rows.size(); i++) {
      int row = rows.row(i);
      List<?> elements = arrays.isNull(row) ? List.of() : elementsOf(arrays.getObject(row));
      for (int position = 0; position < elements.size(); position++) {
        owners.add(row);
        values.add(elements.get(position));
        positions.addLong(position);
      }
      if (elements.isEmpty() && keepsEmpty) {
        owners.add(row);
        values.addNull();
        positions.addNull();
      }
    }
    return new Elements(owners.build().toArray(), values, positions);
  }

  private static List<?> elementsOf(Object array) {
    return array instanceof Map<?, ?> map
        ? map.entrySet().stream()
            .map(entry -> Arrays.asList(entry.getKey(), entry.getValue()))
            .toList()
        : (List<?>) array;
  }

  /** A column of the owners, with its value for each element. */
  public Vector repeat(Vector column) {
    Vector repeated = new Vector(column.type(), owners.length);
    for (int owner : owners) {
      repeated.addFrom(column, owner);
    }
    return repeated;
  }

  /** Evaluates one of the {@link ElementQueries}. */
  static Evaluator query(Call call) {
    List<ColumnRef> outer =
        call.arguments().stream()
            .skip(1)
            .flatMap(part -> part.find(ColumnRef.class).stream())
            .distinct()
            .toList();
    Expr element =
        new ColumnRef(outer.size(), ElementQueries.elementType(call.arguments().get(0).type()));
    Evaluator arrays = Evaluator.of(call.arguments().get(0));
    Evaluator condition =
        Evaluator.of(ElementQueries.withElement(over(outer, call.arguments().get(1)), element));
    Evaluator value =
        Evaluator.of(ElementQueries.withElement(over(outer, call.arguments().get(2)), element));
    return (batch, rows, failures) -> {
      Elements elements = of(arrays.evaluate(batch, rows, failures), rows.without(failures), false);
      List<Vector> vectors =
          Stream.concat(
                  outer.stream().map(column -> elements.repeat(batch.vector(column.id()))),
                  Stream.of(elements.values))
              .toList();
      Batch inner =
          new Batch(
              vectors.stream().map(vector -> new Column("", vector.type())).toList(),
              vectors,
              elements.owners.length);
      Failures failed = new Failures();
      Selection matching = condition.filter(inner, Selection.all(inner.size()), failed);
      int[] found = new int[batch.size()];
      Arrays.fill(found, -1);
      for (int i = 0; i < matching.size(); i++) {
        int owner = elements.owners[matching.row(i)];
        if (found[owner] < 0) {
          found[owner] = matching.row(i);
        } else if (call.function().equals(ElementQueries.ONLY)) {
          failures.add(owner, "a subquery over an array gave more than one row");
        }
      }
      Vector values =
          value.evaluate(inner, matching.where(row -> found[elements.owners[row]] == row), failed);
      failed.reasons().forEach((row, reason) -> failures.add(elements.owners[row], reason));
      Vector out = new Vector(call.type(), batch.size());
      for (int row : found) {
        if (call.function().equals(ElementQueries.EXISTS)) {
          out.add(row >= 0);
        } else if (row < 0 || failed.contains(row)) {
          out.addNull();
        } else {
          out.addFrom(values, row);
        }
      }
      return out;
    };
  }

  private static Expr over(List<ColumnRef> columns, Expr expr) {
    return expr instanceof ColumnRef column
        ? new ColumnRef(columns.indexOf(column), column.type())
        : expr.mapChildren(child -> over(columns, child));
  }
}
