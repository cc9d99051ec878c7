package dev.accrue.warehouse.bigquery;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.google.api.services.bigquery.model.Binding;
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
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.ReadOnly;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.cost.Billing;
import dev.accrue.warehouse.publish.Partitions;
import dev.accrue.warehouse.publish.PublishSql;
import dev.accrue.warehouse.publish.TableSql;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** BigQuery, from the settings of a dbt-bigquery profile. */
public final class BigQueryWarehouse implements Warehouse {
  private final Rest rest;
  private final QueryJobs jobs;
  private final StorageApi storageApi;

  private BigQueryWarehouse(Profile profile, GoogleCredentials credentials) {
    rest = new Rest(profile, credentials);
    jobs = new QueryJobs(rest, profile);
    storageApi = new StorageApi(profile, credentials);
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
  public void scan(
      String select,
      List<String> together,
      List<String> order,
      String scratchSchema,
      Consumer<Batch> rows) {
    new SlicedScan(this).run(select, together, order, scratchSchema, rows);
  }

  @Override
  public Work insert(TableSpec table, String select) {
    try {
      return execute(TableSql.insert(dialect(), rest.qualify(table.name()), select));
    } catch (AccrueException e) {
      requireTooManyPartitions(e);
    }
    try (ScratchTable rows = new ScratchTable(this, table.name(), "", select)) {
      return insertInPieces(table, rows);
    }
  }

  /** A job that failed for this reason has billed nothing. */
  private static void requireTooManyPartitions(AccrueException failure) {
    if (!String.valueOf(failure.getMessage()).contains("Too many partitions produced")) {
      throw failure;
    }
  }

  private Work insertInPieces(TableSpec table, ScratchTable rows) {
    Work work = new Work(0, rows.work.bytesBilled());
    for (String piece : piecesByPartition(table.named(rows.name), "true")) {
      String select = "select * from " + rows.sql() + " where " + piece;
      work = work.plus(execute(TableSql.insert(dialect(), rest.qualify(table.name()), select)));
    }
    return work;
  }

  /**
   * Conditions that share a partitioned table's rows out among statements that BigQuery accepts.
   */
  List<String> piecesByPartition(TableSpec table, String everyRow) {
    Partitions partitions = Partitions.of(table).orElseThrow();
    query(
        "select min(%s) as member from %s where %s group by %s"
            .formatted(
                dialect().quote(partitions.column().name()),
                rest.quote(table.name()),
                everyRow,
                partitions.expression()),
        rows -> partitions.add(rows.vector(0)));
    return partitions.split(PublishSql.MAX_PARTITIONS).stream()
        .map(group -> group.condition(dialect(), ""))
        .toList();
  }

  /** Through the IAM API, since GRANT has no form for a materialized view. */
  @Override
  public void setGrants(TableName name, Set<Grant> grants) {
    Map<String, List<String>> members =
        grants.stream().collect(groupingBy(Grant::privilege, mapping(Grant::grantee, toList())));
    List<Binding> bindings = new ArrayList<>();
    members.forEach((role, each) -> bindings.add(new Binding().setRole(role).setMembers(each)));
    rest.setGrants(name, bindings);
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
    Work work;
    try {
      work = rest.keepingGrants(name, () -> replace(name, kind, statement));
    } catch (AccrueException e) {
      requireTooManyPartitions(e);
      work = replaceInPieces(name, (Definition.Table) definition);
    }
    long rows = kind == TableInfo.Kind.TABLE ? describe(name).map(TableInfo::rows).orElse(0L) : 0;
    return new Work(rows, work.bytesBilled());
  }

  /** Builds the table apart, and puts it in place by a copy. */
  private Work replaceInPieces(TableName name, Definition.Table table) {
    TableName built = DerivedNames.beside(name, "__accrue_pieces");
    try (ScratchTable rows = new ScratchTable(this, name, "", table.select())) {
      TableSpec spec =
          new TableSpec(built, describe(rows.name).orElseThrow().columns(), table.layout());
      drop(built);
      create(spec);
      Work work = insertInPieces(spec, rows);
      Function<TableName, String> copy =
          at -> "create or replace table " + rest.quote(at) + " copy " + rest.quote(built);
      return work.plus(rest.keepingGrants(name, () -> replace(name, TableInfo.Kind.TABLE, copy)));
    } finally {
      drop(built);
    }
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
  public long bytesBilled() {
    return jobs.billed();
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
    storageApi.close();
  }

  Rest rest() {
    return rest;
  }

  QueryJobs jobs() {
    return jobs;
  }

  StorageApi storageApi() {
    return storageApi;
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
