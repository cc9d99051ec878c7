package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.Warehouse;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** dbt's enforced contract: a model gives exactly the columns and types that its YAML declares. */
final class Contract {
  private Contract() {}

  static void check(Warehouse warehouse, Node model, String select) {
    if (!model.config().values().mapping("contract").flag("enforced", false)) {
      return;
    }
    Columns given =
        new Columns(
            warehouse.query("select * from (\n" + select + "\n) as shape limit 0").columns());
    List<String> faults = new ArrayList<>();
    Set<Column> undeclared = new LinkedHashSet<>(given.all());
    Dialect dialect = model.config().dialect();
    for (Node.DeclaredColumn declared : model.columns()) {
      Optional<Column> column = given.find(declared.name());
      String type = declared.dataType();
      if (column.isEmpty() || type == null) {
        faults.add(
            "'" + declared.name() + (column.isEmpty() ? "' is missing" : "' has no data_type"));
      } else if (!sameKind(dialect, TypeNames.parseOrOther(dialect, type), column.get().type())) {
        faults.add(
            "'"
                + declared.name()
                + "' is "
                + TypeNames.write(dialect, column.get().type())
                + ", not "
                + type);
      }
      column.ifPresent(undeclared::remove);
    }
    undeclared.forEach(column -> faults.add("'" + column.name() + "' isn't declared"));
    if (!faults.isEmpty()) {
      throw new AccrueException(
          ErrorCode.TABLE_MISMATCH,
          model.properties().location(),
          model + " breaks its contract: " + String.join("; ", faults));
    }
  }

  /** As in dbt, lengths and precisions don't count. */
  private static boolean sameKind(Dialect dialect, SqlType declared, SqlType given) {
    return declared.kind() == given.kind()
        || (declared.isNested() && given.kind() == SqlType.Kind.JSON)
        || TypeNames.write(dialect, declared).equals(TypeNames.write(dialect, given));
  }
}
