package dev.accrue.warehouse.bigquery;

import com.google.api.services.bigquery.model.Table;
import com.google.auth.oauth2.GoogleCredentials;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.ReadOnly;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.cost.Billing;
import dev.accrue.warehouse.publish.TableSql;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** BigQuery, from the settings of a dbt-bigquery profile. */
public final class BigQueryWarehouse implements Warehouse {
  private final Rest rest;
  private final QueryJobs jobs;
  private final WriteApi writeApi;

  private BigQueryWarehouse(Profile profile, GoogleCredentials credentials) {
    rest = new Rest(profile, credentials);
    jobs = new QueryJobs(rest, profile);
    writeApi = new WriteApi(profile, credentials);
  }

  /** Checks at once, and at no charge, that the credentials may read the dataset and run jobs. */
  public static Warehouse open(Profile profile, Path projectDir) {
    BigQueryWarehouse warehouse =
        new BigQueryWarehouse(profile, SignIn.credentials(profile, projectDir));
    warehouse.jobs.dryRun("select 1");
    return warehouse;
  }

  @Override
  public Dialect dialect() {
    return Dialect.BIGQUERY;
  }

  @Override
  public String timeZone() {
    return "UTC";
  }

  @Override
  public void query(String select, Consumer<Batch> rows) {
    jobs.read(jobs.run(select), rows);
  }

  @Override
  public void queryReadOnly(String select, Consumer<Batch> rows) {
    if (!"SELECT".equals(jobs.dryRun(select).getStatementType())) {
      throw ReadOnly.notOneSelect();
    }
    query(select, rows);
  }

  @Override
  public Work execute(String sql) {
    return jobs.run(sql).work();
  }

  @Override
  public Work transact(List<String> statements) {
    Script script = new Script();
    statements.forEach(script::addCounted);
    return script.run(jobs).orElseThrow();
  }

  @Override
  public Optional<TableInfo> describe(TableName name) {
    return rest.table(name)
        .map(
            table ->
                new TableInfo(
                    kindOf(table),
                    Cells.columns(table.getSchema()),
                    String.valueOf(table.getCreationTime()),
                    table.getNumRows() == null ? 0 : table.getNumRows().longValueExact(),
                    Objects.requireNonNullElse(table.getNumBytes(), 0L)));
  }

  @Override
  public List<TableName> list(String schema) {
    return rest.list(schema);
  }

  @Override
  public void create(TableSpec table) {
    if (rest.table(table.name()).isEmpty()) {
      rest.createDatasetOf(table.name());
      execute(TableSql.create(dialect(), table.named(rest.qualify(table.name()))));
    }
  }

  @Override
  public Work replace(TableName name, Definition definition) {
    rest.createDatasetOf(name);
    TableInfo.Kind kind =
        definition instanceof Definition.Table
            ? TableInfo.Kind.TABLE
            : definition instanceof Definition.View
                ? TableInfo.Kind.VIEW
                : TableInfo.Kind.MATERIALIZED_VIEW;
    Function<TableName, String> statement =
        at -> TableSql.define(dialect(), rest.qualify(at), definition);
    Work work = rest.keepingGrants(name, () -> replace(name, kind, statement));
    long rows = kind == TableInfo.Kind.TABLE ? describe(name).map(TableInfo::rows).orElse(0L) : 0;
    return new Work(rows, work.bytesBilled());
  }

  @Override
  public Work refresh(TableName name, Definition.MaterializedView definition) {
    execute(
        "alter materialized view "
            + rest.quote(name)
            + " set "
            + TableSql.refreshOptions(definition));
    return execute(
        "call bq.refresh_materialized_view("
            + Literals.string(dialect(), rest.qualify(name).toString())
            + ")");
  }

  @Override
  public long estimateBytes(String sql) {
    return Billing.statement(
        Objects.requireNonNullElse(jobs.dryRun(sql).getTotalBytesProcessed(), 0L), 1);
  }

  @Override
  public long bytesBilledOnThisThread() {
    return jobs.billedOnThisThread();
  }

  @Override
  public List<Long> partitionBytes(TableName name) {
    if (rest.table(name).filter(table -> table.getTimePartitioning() != null).isEmpty()) {
      return List.of();
    }
    Batch sizes =
        query(
            """
            select total_logical_bytes from %s.%s.INFORMATION_SCHEMA.PARTITIONS
            where table_name = %s and not starts_with(partition_id, '__')
            order by partition_id desc"""
                .formatted(
                    dialect().quote(rest.projectOf(name)),
                    dialect().quote(name.schema()),
                    Literals.string(dialect(), name.name())));
    return IntStream.range(0, sizes.size()).mapToObj(sizes.vector(0)::getLong).toList();
  }

  @Override
  public void drop(TableName name) {
    rest.delete(name);
  }

  @Override
  public String identity(String controlSchema) {
    TableName inside = TableName.of(controlSchema, "any");
    rest.createDatasetOf(inside);
    String project = rest.projectOf(inside);
    Long created = rest.send(api -> api.datasets().get(project, controlSchema)).getCreationTime();
    return "bigquery:" + project + "." + controlSchema + ":" + created;
  }

  @Override
  public Ledger ledger(String schema) {
    return new BigQueryLedger(this, schema);
  }

  @Override
  public void close() {
    writeApi.close();
  }

  Rest rest() {
    return rest;
  }

  QueryJobs jobs() {
    return jobs;
  }

  WriteApi writeApi() {
    return writeApi;
  }

  /**
   * Runs a CREATE OR REPLACE for the name. BigQuery refuses one that changes the kind or the
   * partitioning; then the new thing is first proved under another name, and the name is missing
   * for the moment between a drop and a rename.
   */
  private Work replace(TableName name, TableInfo.Kind kind, Function<TableName, String> statement) {
    if (rest.table(name).map(table -> kindOf(table) == kind).orElse(true)) {
      try {
        return execute(statement.apply(name));
      } catch (AccrueException e) {
        if (!String.valueOf(e.getMessage()).contains("different partitioning spec")) {
          throw e;
        }
      }
    }
    TableName built = DerivedNames.beside(name, "__accrue_new");
    drop(built);
    if (kind != TableInfo.Kind.TABLE) {
      jobs.dryRun(statement.apply(built));
      drop(name);
      return execute(statement.apply(name));
    }
    Work work = execute(statement.apply(built));
    drop(name);
    execute("alter table " + rest.quote(built) + " rename to " + dialect().quote(name.name()));
    return work;
  }

  private static TableInfo.Kind kindOf(Table table) {
    return switch (table.getType()) {
      case "VIEW" -> TableInfo.Kind.VIEW;
      case "MATERIALIZED_VIEW" -> TableInfo.Kind.MATERIALIZED_VIEW;
      default -> TableInfo.Kind.TABLE;
    };
  }
}
