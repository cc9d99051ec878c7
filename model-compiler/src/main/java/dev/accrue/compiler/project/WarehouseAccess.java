package dev.accrue.compiler.project;

import dev.accrue.compiler.context.BaseContext;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.List;
import java.util.Optional;

/** The world outside a template. It is called only if the template asks, so connect lazily. */
public interface WarehouseAccess extends BaseContext.Messages {
  /** For rendering with no warehouse: nothing exists, and a query is an error. */
  WarehouseAccess NONE = new WarehouseAccess() {};

  /**
   * A table or view; its type is dbt's {@code table}, {@code view} or {@code materialized_view}.
   */
  record Existing(String type, List<Column> columns) {}

  default Optional<Existing> describe(TableName name) {
    return Optional.empty();
  }

  /** Whether it can be queried now. A streamed source is described before its raw table is made. */
  default boolean exists(TableName name) {
    return describe(name).isPresent();
  }

  /** The columns that a seed's file would be loaded with. */
  default Optional<List<Column>> seedColumns(Node seed) {
    return Optional.empty();
  }

  default List<TableName> list(String schema) {
    return List.of();
  }

  /** The TimeZone setting of the warehouse's sessions. */
  default String timeZone() {
    return "UTC";
  }

  /** Runs a query or a statement. One with no result gives no columns. */
  default Batch query(SqlText sql, Dialect writtenIn) {
    throw new AccrueException(
        ErrorCode.MISSING_INPUT, "this template runs a query, and there is no warehouse to ask");
  }
}
