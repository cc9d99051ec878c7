package dev.accrue.topology.change;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.ValueCodec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Applies one rollup's HAVING and output expressions to changed groups. */
final class RollupRows {
  /** With this many groups failing at once, later events aren't going to mend them all. */
  private static final int MAX_FAILING = 100_000;

  private final Rollup rollup;
  private final List<Column> columns;
  private final Evaluator having;
  private final List<Evaluator> outputs;
  private final BitSet columnsRead = new BitSet();
  private static final String BEYOND_MENDING = "*";

  private final Map<String, String> failing = new LinkedHashMap<>();

  RollupRows(Rollup rollup) {
    this.rollup = rollup;
    columns = new ArrayList<>(rollup.table().columns());
    columns.add(new Column("_accrue_deleted", SqlType.BOOLEAN));
    columns.add(new Column("_accrue_version", SqlType.INT64));
    having = Evaluator.of(rollup.having());
    outputs = rollup.outputs().stream().map(Evaluator::of).toList();
    Stream.concat(rollup.outputs().stream(), Stream.of(rollup.having()))
        .flatMap(Expr::descendants)
        .filter(Expr.ColumnRef.class::isInstance)
        .forEach(column -> columnsRead.set(((Expr.ColumnRef) column).id()));
  }

  int grouping() {
    return rollup.grouping();
  }

  Batch rowsOf(ChangedGroups.Taken taken) {
    Batch groups = taken.groups();
    Failures failures = new Failures();
    taken.overflows().stream()
        .filter(overflow -> columnsRead.get(overflow.column()))
        .forEach(overflow -> failures.add(overflow.row(), overflow.reason()));
    Selection all = Selection.all(groups.size());
    Selection kept =
        rollup.having().equals(Expr.Literal.TRUE) ? all : having.filter(groups, all, failures);
    List<Vector> values = new ArrayList<>();
    for (Evaluator output : outputs) {
      values.add(output.evaluate(groups, kept, failures));
    }
    noteFailures(taken, failures);
    if (kept.size() == groups.size() && failures.isEmpty()) {
      Vector deleted = new Vector(SqlType.BOOLEAN, groups.size());
      for (int row = 0; row < groups.size(); row++) {
        deleted.addLong(0);
      }
      values.add(deleted);
      values.add(taken.versions());
      return new Batch(columns, values, groups.size());
    }
    List<Vector> rows = Batch.vectorsFor(columns, groups.size());
    append(rows, values, kept.without(failures), false, taken.versions());
    appendDeleted(rows, taken, kept, failures);
    return new Batch(columns, rows, rows.get(outputs.size()).size());
  }

  private void appendDeleted(
      List<Vector> rows, ChangedGroups.Taken taken, Selection kept, Failures failures) {
    BitSet isKept = new BitSet();
    for (int i = 0; i < kept.size(); i++) {
      isKept.set(kept.row(i));
    }
    Batch groups = taken.groups();
    Selection gone = Selection.all(groups.size()).where(row -> !isKept.get(row)).without(failures);
    // A group whose key columns can't be computed never had a row to delete.
    Failures keyless = new Failures();
    List<Vector> keys = new ArrayList<>();
    for (int column = 0; column < outputs.size(); column++) {
      Evaluator value =
          rollup.keyColumns().contains(columns.get(column).name())
              ? outputs.get(column)
              : Evaluator.of(new Expr.Literal(null, columns.get(column).type()));
      keys.add(value.evaluate(groups, gone, keyless));
    }
    append(rows, keys, gone.without(keyless), true, taken.versions());
  }

  private static void append(
      List<Vector> rows,
      List<Vector> values,
      Selection selected,
      boolean deleted,
      Vector versions) {
    for (int i = 0; i < selected.size(); i++) {
      int row = selected.row(i);
      for (int column = 0; column < values.size(); column++) {
        rows.get(column).addFrom(values.get(column), row);
      }
      rows.get(values.size()).add(deleted);
      rows.get(values.size() + 1).addFrom(versions, row);
    }
  }

  private void noteFailures(ChangedGroups.Taken taken, Failures failures) {
    if (failing.containsKey(BEYOND_MENDING) || (failing.isEmpty() && failures.isEmpty())) {
      return;
    }
    List<Vector> keys = taken.groups().vectors().subList(0, taken.keys());
    ValueCodec[] codecs = ValueCodec.forKeys(keys.stream().map(Vector::type).toList());
    Sink key = new Sink();
    for (int row = 0; row < taken.groups().size(); row++) {
      for (int column = 0; column < codecs.length; column++) {
        codecs[column].write(keys.get(column), row, key);
      }
      String group = Base64.getEncoder().encodeToString(key.take());
      if (failures.contains(row)) {
        failing.put(
            group,
            "model "
                + rollup.model()
                + " can't be computed"
                + describe(keys, row)
                + ": "
                + failures.reasons().get(row));
      } else {
        failing.remove(group);
      }
    }
    if (failing.size() > MAX_FAILING) {
      failing.put(BEYOND_MENDING, failing.values().iterator().next());
    }
  }

  private static String describe(List<Vector> keys, int row) {
    StringJoiner text = new StringJoiner(", ", " for the group (", ")").setEmptyValue("");
    for (Vector key : keys) {
      Object value = key.get(row);
      text.add(value == null ? "NULL" : ValueText.format(key.type(), value));
    }
    return text.toString();
  }

  Map<String, String> failing() {
    return failing;
  }

  Optional<AccrueException> failure() {
    return failing.values().stream()
        .findFirst()
        .map(
            reason ->
                new AccrueException(reason)
                    .withHelp("cast to a wider type or guard the expression, then start again"));
  }
}
