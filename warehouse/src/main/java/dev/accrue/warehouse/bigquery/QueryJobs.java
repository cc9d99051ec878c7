package dev.accrue.warehouse.bigquery;

import com.google.api.services.bigquery.Bigquery;
import com.google.api.services.bigquery.model.ConnectionProperty;
import com.google.api.services.bigquery.model.GetQueryResultsResponse;
import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationQuery;
import com.google.api.services.bigquery.model.JobReference;
import com.google.api.services.bigquery.model.JobStatistics;
import com.google.api.services.bigquery.model.JobStatistics2;
import com.google.api.services.bigquery.model.TableReference;
import com.google.common.collect.Iterables;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs SQL as jobs under ids of our own, so that sending one again never runs it twice. */
final class QueryJobs {
  private static final Logger LOG = LoggerFactory.getLogger(QueryJobs.class);
  private static final String NOTHING = "select 'superseded'";
  private static final long WAIT_MILLIS = 10_000;

  /** A job that succeeded, and the bytes billed for it and for its failed attempts. */
  record Done(JobReference reference, Work work, @Nullable TableReference result) {}

  private static final ThreadLocal<Long> BILLED = ThreadLocal.withInitial(() -> 0L);

  private final AtomicLong total = new AtomicLong();
  private final Rest rest;
  private final String project;
  private final JobConfiguration settings;

  QueryJobs(Rest rest, Profile profile) {
    this.rest = rest;
    String dataProject = profile.required("project", "database");
    project = profile.text("execution_project").orElse(dataProject);
    JobConfigurationQuery query =
        new JobConfigurationQuery()
            .setUseLegacySql(false)
            .setMaximumBytesBilled(
                profile.number("maximum_bytes_billed").filter(bytes -> bytes > 0).orElse(null))
            .setPriority(profile.text("priority").orElse("interactive").toUpperCase(Locale.ROOT));
    if (!project.equals(dataProject)) {
      query.setConnectionProperties(
          Arrays.asList(
              new ConnectionProperty().setKey("dataset_project_id").setValue(dataProject)));
    }
    settings =
        new JobConfiguration()
            .setQuery(query)
            .setLabels(new HashMap<>(Map.of("client", "accrue")))
            .setJobTimeoutMs(
                profile
                    .number("job_execution_timeout_seconds", "timeout_seconds")
                    .map(seconds -> seconds * 1000)
                    .orElse(null));
  }

  /** What the statement is and would bill. It doesn't run. */
  JobStatistics2 dryRun(String sql) {
    Job job = job(sql, null);
    job.getConfiguration().setDryRun(true);
    return rest.send(api -> api.jobs().insert(project, job)).getStatistics().getQuery();
  }

  long billed() {
    return total.get();
  }

  long billedOnThisThread() {
    return BILLED.get();
  }

  /** Counts what another thread's job billed on this one's behalf. */
  void charge(long bytes) {
    BILLED.set(BILLED.get() + bytes);
  }

  /** The project that runs the jobs, and pays for them. */
  String project() {
    return project;
  }

  Done run(String sql) {
    LOG.debug("{}", sql);
    String id = "accrue_" + UUID.randomUUID() + "_";
    List<Job> attempts = new ArrayList<>();
    // Only a job that is known to have failed is run again. If a request gives out instead, the
    // job may still be running, and the exception ends this call.
    Job last =
        Failures.retriedWhile(
            job -> failure(job).orElse(null) instanceof OutageException,
            () -> {
              attempts.add(complete(job(sql, id + attempts.size())));
              return Iterables.getLast(attempts);
            });
    return outcome(last, attempts);
  }

  /** Runs the job under this id, once. False if {@link #settle} took the id first. */
  boolean runAs(String id, String sql) {
    LOG.debug("{}", sql);
    Job job = complete(job(sql, id));
    outcome(job, List.of(job));
    return !job.getConfiguration().getQuery().getQuery().equals(NOTHING);
  }

  /** Returns when no job of this id is running or can ever start, as an id is used only once. */
  void settle(String id) {
    complete(job(NOTHING, id));
  }

  private Done outcome(Job last, List<Job> attempts) {
    long billed =
        attempts.stream()
            .mapToLong(job -> statistic(job, JobStatistics2::getTotalBytesBilled))
            .sum();
    charge(billed);
    total.addAndGet(billed);
    Optional<AccrueException> failure = failure(last);
    if (failure.isPresent()) {
      throw failure.get();
    }
    return new Done(
        last.getJobReference(),
        new Work(statistic(last, JobStatistics2::getNumDmlAffectedRows), billed),
        last.getConfiguration().getQuery().getDestinationTable());
  }

  /** Hands over the result of a query, or of a script's last statement. */
  void read(Done job, Consumer<Batch> rows) {
    GetQueryResultsResponse page = rest.send(api -> results(api, job.reference()));
    List<Column> columns = Cells.columns(page.getSchema());
    Batches batches = new Batches(columns, rows);
    Cells.read(page.getRows(), columns, batches);
    while (page.getPageToken() != null) {
      String token = page.getPageToken();
      page = rest.send(api -> results(api, job.reference()).setPageToken(token));
      Cells.read(page.getRows(), columns, batches);
    }
    batches.finish();
  }

  private Job complete(Job request) {
    Job job =
        rest.insert(api -> api.jobs().insert(project, request))
            .orElseGet(() -> state(request.getJobReference()));
    JobReference reference = job.getJobReference();
    while (!job.getStatus().getState().equals("DONE")) {
      if (Thread.currentThread().isInterrupted()) {
        rest.send(
            api ->
                api.jobs()
                    .cancel(project, reference.getJobId())
                    .setLocation(reference.getLocation()));
        throw new OutageException("interrupted while waiting for BigQuery", null);
      }
      job = Failures.retried(() -> waitFor(reference));
    }
    return job;
  }

  /** Returns when the job ends, or after some seconds. */
  private Job waitFor(JobReference job) {
    try {
      rest.sendOnce(api -> results(api, job).setMaxResults(0L).setTimeoutMs(WAIT_MILLIS));
    } catch (AccrueException e) {
      // This call also fails when the job does, and then the job's status says why.
      if (state(job).getStatus().getErrorResult() == null) {
        throw e;
      }
    }
    return state(job);
  }

  private Job state(JobReference job) {
    return rest.send(api -> api.jobs().get(project, job.getJobId()).setLocation(job.getLocation()));
  }

  private Bigquery.Jobs.GetQueryResults results(Bigquery api, JobReference job) throws IOException {
    return api.jobs()
        .getQueryResults(project, job.getJobId())
        .setLocation(job.getLocation())
        // Otherwise timestamps come as floats, which lose microseconds.
        .setFormatOptionsUseInt64Timestamp(true);
  }

  private Job job(String sql, @Nullable String id) {
    JobConfiguration configuration = settings.clone();
    configuration.getQuery().setQuery(sql);
    return new Job()
        .setJobReference(
            new JobReference().setProjectId(project).setJobId(id).setLocation(rest.location()))
        .setConfiguration(configuration);
  }

  private static Optional<AccrueException> failure(Job job) {
    return Optional.ofNullable(job.getStatus().getErrorResult())
        .map(error -> Failures.of(error.getReason(), error.getMessage(), null));
  }

  private static long statistic(Job job, Function<JobStatistics2, @Nullable Long> which) {
    return Optional.ofNullable(job.getStatistics())
        .map(JobStatistics::getQuery)
        .map(which)
        .orElse(0L);
  }
}
