package dev.accrue.warehouse.bigquery;

import com.sun.net.httpserver.HttpServer;
import dev.accrue.compiler.UnitTier;
import dev.accrue.compiler.type.TableName;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/**
 * BigQuery as Google's clients see it, over loopback HTTP and gRPC. It runs statements on DuckDB,
 * enforces the documented limits, counts billed bytes, and injects faults.
 */
public final class BigQueryStandIn implements AutoCloseable {
  public enum Fault {
    /** A job that applies staged rows runs, and the connection breaks before the reply. */
    LOST_COMMIT_REPLY,
    /** Such a job is cancelled for a concurrent transaction. */
    CONFLICT,
    /** Such a job fails for a quota. */
    QUOTA,
    /**
     * Rows are appended, and the stream breaks before the reply, so the client sends them again.
     */
    LOST_APPEND_REPLY,
    /** The write path doesn't know a table yet. */
    NEW_TABLE_NOT_FOUND,
    /** A read stream breaks after its first rows. */
    BROKEN_READ,
    /** The account may not open a read session. */
    READ_DENIED,
    /** Any REST request gets a 503. */
    UNAVAILABLE
  }

  public static final String DATASET = "analytics";
  static final String TOKEN = "dummy-token";

  private final Store store = new Store();
  private final Queue<Fault> faults = new ConcurrentLinkedQueue<>();
  private final List<String> statements = Collections.synchronizedList(new ArrayList<>());
  private final AtomicLong billed = new AtomicLong();
  private final HttpServer rest;
  private final Server grpc;
  private final ExecutorService requests = Executors.newCachedThreadPool();
  private volatile Runnable beforeRequest = () -> {};

  public BigQueryStandIn() {
    UnitTier.skipFor("BigQuery's stand-in");
    store.createDataset(DATASET);
    InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    try {
      rest = HttpServer.create(loopback, 0);
      rest.createContext("/", new RestService(this, store));
      rest.setExecutor(requests);
      rest.start();
      grpc =
          NettyServerBuilder.forAddress(loopback)
              .maxInboundMessageSize(WriteService.MAX_REQUEST_BYTES)
              .addService(new WriteService(this, store))
              .addService(new ReadService(this, store))
              .build()
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** An output of {@code profiles.yml}, with a dummy token and this stand-in's endpoints. */
  public Map<String, Object> profile() {
    return new HashMap<>(
        Map.of(
            "type",
            "bigquery",
            "method",
            "oauth-secrets",
            "token",
            TOKEN,
            "project",
            Store.PROJECT,
            "dataset",
            DATASET,
            "api_endpoint",
            "http://127.0.0.1:" + rest.getAddress().getPort(),
            "storage_endpoint",
            "http://127.0.0.1:" + grpc.getPort()));
  }

  /** Each fault strikes once, at its next chance. */
  public void inject(Fault... injected) {
    faults.addAll(List.of(injected));
  }

  public List<Fault> pendingFaults() {
    return List.copyOf(faults);
  }

  /** The SQL of every job. */
  public List<String> statements() {
    return List.copyOf(statements);
  }

  /** The bytes billed for all jobs. There is no result cache. */
  public long bytesBilled() {
    return billed.get();
  }

  /** From now on bills the table as if each row stood for so many that it had this size now. */
  public void pretendSize(TableName name, long bytes) {
    synchronized (store) {
      store.scales.remove(name);
      store.scales.put(name, (double) bytes / size(name));
    }
  }

  /** The bytes that reading all of the table bills. */
  public long size(TableName name) {
    synchronized (store) {
      return Meter.partitions(store, store.table(name)).values().stream()
          .mapToLong(Meter.Partition::total)
          .sum();
    }
  }

  /** From now on each row stands for so many. */
  void pretendScale(double rows) {
    synchronized (store) {
      store.scale = rows;
    }
  }

  /** Runs the action before each REST request is served, as if its sender were paused meanwhile. */
  void beforeEachRequest(Runnable action) {
    beforeRequest = action;
  }

  void pause() {
    beforeRequest.run();
  }

  StoredTable table(TableName name) {
    synchronized (store) {
      return store.table(name);
    }
  }

  boolean strikes(Fault fault) {
    return faults.remove(fault);
  }

  void ran(String sql, long bytesBilled) {
    statements.add(sql);
    billed.addAndGet(bytesBilled);
  }

  @Override
  public void close() {
    rest.stop(0);
    requests.shutdownNow();
    grpc.shutdownNow();
    synchronized (store) {
      store.close();
    }
  }
}
