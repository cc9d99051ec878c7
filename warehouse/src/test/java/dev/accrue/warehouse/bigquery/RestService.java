package dev.accrue.warehouse.bigquery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.client.json.gson.GsonFactory;
import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.Dataset;
import com.google.api.services.bigquery.model.ErrorProto;
import com.google.api.services.bigquery.model.GetQueryResultsResponse;
import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.JobConfigurationQuery;
import com.google.api.services.bigquery.model.JobStatistics;
import com.google.api.services.bigquery.model.JobStatistics2;
import com.google.api.services.bigquery.model.JobStatus;
import com.google.api.services.bigquery.model.SetIamPolicyRequest;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableDataList;
import com.google.api.services.bigquery.model.TableList;
import com.google.api.services.bigquery.model.TableReference;
import com.google.api.services.bigquery.model.TimePartitioning;
import com.google.api.services.bigquery.model.ViewDefinition;
import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.bigquery.BigQueryStandIn.Fault;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.GZIPInputStream;

/** The stand-in's REST API: jobs, datasets and tables. */
final class RestService implements HttpHandler {
  private static final String LOCATION = "europe-north1";
  private static final int PAGE_ROWS = 5000;

  private record Finished(Job job, Execution execution) {}

  private final BigQueryStandIn standIn;
  private final Store store;
  private final Map<String, Finished> jobs = new HashMap<>();

  RestService(BigQueryStandIn standIn, Store store) {
    this.standIn = standIn;
    this.store = store;
  }

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      int status = 200;
      Object reply;
      try {
        standIn.pause();
        synchronized (store) {
          reply = route(exchange);
        }
      } catch (RuntimeException e) {
        Refusal refusal =
            e instanceof Refusal known
                ? known
                : Refusal.invalid("the stand-in failed: " + Throwables.getStackTraceAsString(e));
        status = refusal.status;
        reply =
            Map.of(
                "error",
                Map.of(
                    "code",
                    status,
                    "message",
                    refusal.getMessage(),
                    "errors",
                    List.of(Map.of("reason", refusal.reason))));
      }
      byte[] body = GsonFactory.getDefaultInstance().toByteArray(reply);
      exchange.getResponseHeaders().set("Content-Type", "application/json; charset=UTF-8");
      // Spares each reply a wait on Nagle's algorithm.
      exchange.getResponseHeaders().set("Connection", "close");
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private Object route(HttpExchange exchange) throws IOException {
    if (!("Bearer " + BigQueryStandIn.TOKEN)
        .equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
      throw new Refusal(401, "authError", "Request had invalid authentication credentials.");
    }
    if (standIn.strikes(Fault.UNAVAILABLE)) {
      throw new Refusal(503, "backendError", "The service is currently unavailable.");
    }
    List<String> path =
        Splitter.onPattern("[/:]")
            .splitToList(
                exchange.getRequestURI().getPath().substring("/bigquery/v2/projects/".length()));
    String query = exchange.getRequestURI().getQuery();
    Map<String, String> parameters =
        query == null ? Map.of() : Splitter.on('&').withKeyValueSeparator('=').split(query);
    if (!path.get(0).equals(Store.PROJECT)) {
      throw new Refusal(
          403,
          "accessDenied",
          "Access Denied: Project "
              + path.get(0)
              + ": User does not have bigquery.jobs.create permission in project "
              + path.get(0)
              + ".");
    }
    if (path.get(1).equals("datasets")) {
      return path.size() == 2
          ? createDataset(body(exchange, Dataset.class))
          : inDataset(exchange, path.subList(2, path.size()));
    }
    if (path.size() == 2) {
      return insert(body(exchange, Job.class));
    }
    Finished finished = jobs.get(path.get(2));
    if (finished == null || !LOCATION.equals(parameters.get("location"))) {
      throw Refusal.notFound("Job " + path.get(2));
    }
    return path.get(1).equals("jobs") ? finished.job() : results(finished, parameters);
  }

  private Dataset createDataset(Dataset dataset) {
    String name = dataset.getDatasetReference().getDatasetId();
    if (name.startsWith("forbidden")) {
      throw new Refusal(
          403,
          "accessDenied",
          "Access Denied: User does not have bigquery.datasets.create permission.");
    }
    store.createDataset(name);
    return dataset;
  }

  private Object inDataset(HttpExchange exchange, List<String> path) throws IOException {
    if (path.get(0).equals(Store.RESULTS_DATASET)) {
      return new Table()
          .setType("TABLE")
          .setSchema(Wire.schema(store.results.get(path.get(2)).columns()));
    }
    if (!store.datasets.containsKey(path.get(0))) {
      throw Refusal.notFound("Dataset " + Store.PROJECT + ":" + path.get(0));
    }
    if (path.size() == 1) {
      return new Dataset().setLocation(LOCATION).setCreationTime(store.datasets.get(path.get(0)));
    }
    if (path.size() == 2) {
      return new TableList()
          .setTables(
              store.tables.keySet().stream()
                  .filter(name -> name.schema().equals(path.get(0)))
                  .map(
                      name ->
                          new TableList.Tables()
                              .setTableReference(new TableReference().setTableId(name.name())))
                  .toList());
    }
    List<String> decorated = Splitter.on('$').splitToList(path.get(2));
    StoredTable table = store.table(TableName.of(path.get(0), decorated.get(0)));
    if (exchange.getRequestMethod().equals("DELETE")) {
      if (decorated.size() == 1) {
        store.drop(table);
      } else {
        store.update(
            "delete from " + table.sql() + " where " + table.partitionId() + " = ?",
            decorated.get(1));
      }
      return Map.of();
    }
    return switch (path.size() == 3 ? "" : path.get(3)) {
      case "data" -> new TableDataList().setRows(Wire.read(store, "from " + table.sql()).rows());
      case "getIamPolicy" -> table.policy;
      case "setIamPolicy" -> {
        table.policy = body(exchange, SetIamPolicyRequest.class).getPolicy();
        yield table.policy;
      }
      default -> describe(table);
    };
  }

  private Table describe(StoredTable stored) {
    Table table =
        new Table()
            .setType(stored.type)
            .setCreationTime(stored.creationTime)
            .setDescription(stored.options.get("description"))
            .setSchema(
                Wire.schema(Objects.requireNonNullElse(store.columns(stored.name), List.of())));
    if (stored.query != null) {
      return table.setView(new ViewDefinition().setQuery(stored.query));
    }
    Collection<Meter.Partition> partitions = Meter.partitions(store, stored).values();
    if (stored.partitionColumn != null) {
      table
          .setNumPartitions((long) partitions.size())
          .setTimePartitioning(
              new TimePartitioning()
                  .setField(stored.partitionColumn)
                  .setType(String.join(",", stored.partitionUnit)));
    }
    return table
        .setClustering(
            stored.clustering.isEmpty() ? null : new Clustering().setFields(stored.clustering))
        .setRequirePartitionFilter(stored.requiresFilter())
        .setNumBytes(partitions.stream().mapToLong(Meter.Partition::total).sum())
        .setNumRows(
            new BigInteger(store.rows("select count(*) from " + stored.sql()).get(0).get(0)));
  }

  private Job insert(Job job) throws IOException {
    JobConfigurationQuery query = job.getConfiguration().getQuery();
    Execution execution = new Execution(store, query.getMaximumBytesBilled());
    if (Boolean.TRUE.equals(job.getConfiguration().getDryRun())) {
      String type = execution.dryRun(query.getQuery());
      return job.setStatistics(
          new JobStatistics()
              .setQuery(
                  new JobStatistics2()
                      .setStatementType(type)
                      .setSchema(Wire.schema(execution.result.columns()))
                      .setTotalBytesProcessed(execution.billed)));
    }
    String id = job.getJobReference().getJobId();
    if (jobs.containsKey(id)) {
      throw new Refusal(409, "duplicate", "Already Exists: Job " + id);
    }
    job.getJobReference().setLocation(LOCATION);
    job.setStatus(new JobStatus().setState("DONE"));
    boolean applies =
        query.getQuery().contains("commit transaction")
            && query.getQuery().contains("_accrue_stage_");
    try {
      if (applies && standIn.strikes(Fault.CONFLICT)) {
        throw Refusal.invalid("Transaction is aborted due to concurrent update against table");
      }
      if (applies && standIn.strikes(Fault.QUOTA)) {
        throw new Refusal(
            403, "quotaExceeded", "Quota exceeded: Your table exceeded quota for DML statements");
      }
      execution.run(query.getQuery());
    } catch (Refusal e) {
      job.getStatus()
          .setErrorResult(new ErrorProto().setReason(e.reason).setMessage(e.getMessage()));
    }
    job.setStatistics(
        new JobStatistics()
            .setQuery(
                new JobStatistics2()
                    .setTotalBytesBilled(execution.billed)
                    .setNumDmlAffectedRows(execution.changedRows)));
    jobs.put(id, new Finished(job, execution));
    store.results.put(id, execution.result);
    query.setDestinationTable(
        new TableReference()
            .setProjectId(Store.PROJECT)
            .setDatasetId(Store.RESULTS_DATASET)
            .setTableId(id));
    standIn.ran(query.getQuery(), execution.billed);
    if (applies && standIn.strikes(Fault.LOST_COMMIT_REPLY)) {
      throw new IOException("the connection breaks");
    }
    return new Job()
        .setJobReference(job.getJobReference())
        .setStatus(new JobStatus().setState("RUNNING"));
  }

  private static GetQueryResultsResponse results(
      Finished finished, Map<String, String> parameters) {
    ErrorProto error = finished.job().getStatus().getErrorResult();
    if (error != null) {
      throw new Refusal(400, error.getReason(), error.getMessage());
    }
    if (!"true".equals(parameters.get("formatOptions.useInt64Timestamp"))) {
      throw Refusal.invalid("the stand-in sends timestamps only as integers");
    }
    Wire.Result result = finished.execution().result;
    int start = Integer.parseInt(parameters.getOrDefault("pageToken", "0"));
    int end =
        Math.min(
            result.rows().size(),
            start + Integer.parseInt(parameters.getOrDefault("maxResults", "" + PAGE_ROWS)));
    return new GetQueryResultsResponse()
        .setJobComplete(true)
        .setSchema(Wire.schema(result.columns()))
        .setRows(start == end ? null : result.rows().subList(start, end))
        .setPageToken(end < result.rows().size() ? Integer.toString(end) : null);
  }

  private static <T> T body(HttpExchange exchange, Class<T> type) throws IOException {
    boolean zipped = "gzip".equals(exchange.getRequestHeaders().getFirst("Content-Encoding"));
    InputStream body =
        zipped ? new GZIPInputStream(exchange.getRequestBody()) : exchange.getRequestBody();
    return GsonFactory.getDefaultInstance().fromInputStream(body, UTF_8, type);
  }
}
