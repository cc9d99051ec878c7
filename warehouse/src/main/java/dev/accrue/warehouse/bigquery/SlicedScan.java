package dev.accrue.warehouse.bigquery;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import com.google.common.math.LongMath;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.publish.TableSql;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/**
 * Reads a result of any size. BigQuery sorts on one worker and caps a query's response, so the rows
 * are first spread over a table's partitions by a hash of their key. Slices of that table are then
 * sorted and read side by side, and handed over one after the other.
 */
final class SlicedScan {
  private static final String BUCKET = "_accrue_bucket";
  private static final int BUCKETS = 2048;
  private static final long SLICE_BYTES = 256 << 20;
  private static final int SLICES_AT_ONCE = 4;
  private static final int BATCHES_AHEAD = 8;

  /** Batches on their way from a reading thread; an empty one ends them. */
  private record Slice(BlockingQueue<Optional<Batch>> batches, Future<Long> bytesBilled) {}

  private final BigQueryWarehouse warehouse;
  private final ResultReader reader;

  SlicedScan(BigQueryWarehouse warehouse) {
    this.warehouse = warehouse;
    reader = new ResultReader(warehouse);
  }

  void run(
      String select,
      List<String> together,
      List<String> order,
      String schema,
      Consumer<Batch> rows) {
    String spread =
        "select *, %s as %s from (\n%s\n) as parts"
            .formatted(bucket(select, together), BUCKET, select);
    String partitioning =
        "partition by range_bucket(%s, generate_array(0, %s, 1))".formatted(BUCKET, BUCKETS);
    try (ScratchTable table =
        new ScratchTable(warehouse, TableName.of(schema, "any"), partitioning, spread)) {
      long bytes = warehouse.describe(table.name).orElseThrow().bytes();
      long slices = Math.max(1, LongMath.divide(bytes, SLICE_BYTES, RoundingMode.UP));
      long width = Math.max(1, BUCKETS / slices);
      List<String> queries = new ArrayList<>();
      for (long first = 0; first < BUCKETS; first += width) {
        String slice =
            "(select * except (%1$s) from %2$s where %1$s between %3$s and %4$s) as slice"
                .formatted(BUCKET, table.sql(), first, first + width - 1);
        queries.add(TableSql.sorted(Dialect.BIGQUERY, slice, together, order));
      }
      read(queries, rows);
    }
  }

  /** Floats stay out of the hash, since 0 and -0 are one key and have two spellings. */
  private String bucket(String select, List<String> together) {
    String key =
        Cells.columns(warehouse.jobs().dryRun(select).getSchema()).stream()
            .filter(column -> together.contains(column.name()) && !column.type().isFloat())
            .map(Column::name)
            .map(name -> "to_json_string(" + Dialect.BIGQUERY.quote(name) + ")")
            .collect(joining(" || "));
    return key.isEmpty() ? "0" : "farm_fingerprint(" + key + ") & " + (BUCKETS - 1);
  }

  private void read(List<String> queries, Consumer<Batch> rows) {
    ExecutorService threads = Executors.newFixedThreadPool(SLICES_AT_ONCE);
    try {
      List<Slice> slices = new ArrayList<>();
      for (int next = 0; next < queries.size(); next++) {
        while (slices.size() < Math.min(queries.size(), next + SLICES_AT_ONCE)) {
          String query = queries.get(slices.size());
          BlockingQueue<Optional<Batch>> batches = new ArrayBlockingQueue<>(BATCHES_AHEAD);
          slices.add(new Slice(batches, threads.submit(() -> read(query, batches))));
        }
        Slice slice = slices.get(next);
        for (var batch = slice.batches().take();
            batch.isPresent();
            batch = slice.batches().take()) {
          rows.accept(batch.get());
        }
        warehouse.jobs().charge(slice.bytesBilled().get());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new OutageException("interrupted while reading from BigQuery", e);
    } catch (ExecutionException e) {
      Throwables.throwIfUnchecked(Throwables.getCausalChain(e).get(1));
      throw new IllegalStateException(e);
    } finally {
      threads.shutdownNow();
    }
  }

  private long read(String query, BlockingQueue<Optional<Batch>> into) {
    try {
      QueryJobs.Done done = warehouse.jobs().run(query);
      reader.read(done, batch -> put(into, Optional.of(batch)));
      return done.work().bytesBilled();
    } finally {
      put(into, Optional.empty());
    }
  }

  private static void put(BlockingQueue<Optional<Batch>> queue, Optional<Batch> batch) {
    try {
      queue.put(batch);
    } catch (InterruptedException scanEnded) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }
}
