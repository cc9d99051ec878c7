package dev.accrue.warehouse.bigquery;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Work;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A query's rows, for the length of one call. After a crash BigQuery deletes them by itself. */
final class ScratchTable implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ScratchTable.class);

  final TableName name;
  final Work work;
  private final Rest rest;

  /** Creates it in the dataset of {@code beside}, with these clauses before its options. */
  ScratchTable(BigQueryWarehouse warehouse, TableName beside, String clauses, String select) {
    rest = warehouse.rest();
    name = beside.sibling("_accrue_scratch_" + DerivedNames.unique());
    rest.createDatasetOf(name);
    work =
        warehouse.execute(
            """
            create table %s %s
            options (expiration_timestamp = timestamp_add(current_timestamp(), interval 7 day)) as (
            %s
            )"""
                .formatted(rest.quote(name), clauses, select.strip().replaceFirst(";$", "")));
  }

  String sql() {
    return rest.quote(name);
  }

  @Override
  public void close() {
    try {
      rest.delete(name);
    } catch (AccrueException e) {
      LOG.warn("{} is left to expire: {}", name, e.getMessage());
    }
  }
}
