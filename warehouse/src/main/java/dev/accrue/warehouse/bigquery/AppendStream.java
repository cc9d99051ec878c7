package dev.accrue.warehouse.bigquery;

import com.google.api.gax.rpc.ApiException;
import com.google.cloud.bigquery.storage.v1.Exceptions;
import com.google.cloud.bigquery.storage.v1.ProtoRows;
import com.google.cloud.bigquery.storage.v1.StreamWriter;
import com.google.cloud.bigquery.storage.v1.WriteStream;
import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import com.google.protobuf.ByteString;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Column;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Appends rows to a table exactly once: each request names the offset at which it belongs. */
final class AppendStream implements AutoCloseable {
  /** The limit is 20 MB by one document and 10 MB by another. */
  private static final int REQUEST_BYTES = 8_000_000;

  private static final int ROW_OVERHEAD_BYTES = 5;
  private static final Duration RECONNECTING = Duration.ofSeconds(20);
  private static final long REPLY_MINUTES = 2;

  /** Rounds of retries, of half a minute each, in which a new table may still be unknown. */
  private static final int NEW_TABLE_ROUNDS = 10;

  /** NOT_FOUND too, as a new table takes a while to reach this API. */
  private static final Set<Status.Code> PASSING =
      EnumSet.of(
          Status.Code.ABORTED,
          Status.Code.UNAVAILABLE,
          Status.Code.CANCELLED,
          Status.Code.INTERNAL,
          Status.Code.DEADLINE_EXCEEDED,
          Status.Code.UNKNOWN,
          Status.Code.RESOURCE_EXHAUSTED,
          Status.Code.NOT_FOUND,
          Status.Code.FAILED_PRECONDITION,
          Status.Code.OUT_OF_RANGE);

  private final StorageApi api;
  private final String table;
  private final boolean isNew;
  private final List<Column> columns;
  private final List<ByteString> held = new ArrayList<>();
  private long heldBytes;
  private long offset;
  private @Nullable String stream;
  private @Nullable StreamWriter writer;

  /** For a table named as a resource: {@code projects/P/datasets/D/tables/T}. */
  AppendStream(StorageApi api, String table, List<Column> columns, boolean isNew) {
    this.isNew = isNew;
    this.api = api;
    this.table = table;
    this.columns = columns;
  }

  void add(List<? extends @Nullable Object> values) {
    ByteString row = RowMessages.encode(columns, values);
    if (heldBytes + row.size() > REQUEST_BYTES) {
      flush();
    }
    held.add(row);
    heldBytes += row.size() + ROW_OVERHEAD_BYTES;
  }

  /** Returns when queries can see every row added. */
  void flush() {
    if (!held.isEmpty()) {
      ProtoRows rows = ProtoRows.newBuilder().addAllSerializedRows(held).build();
      offset = sendPatiently(rows);
      held.clear();
      heldBytes = 0;
    }
  }

  private long sendPatiently(ProtoRows rows) {
    for (int round = 1; ; round++) {
      try {
        return Failures.retried(() -> send(rows));
      } catch (OutageException e) {
        boolean unknown = Status.fromThrowable(e).getCode() == Status.Code.NOT_FOUND;
        if (!unknown || !isNew || offset > 0 || round == NEW_TABLE_ROUNDS) {
          throw e;
        }
      }
    }
  }

  /** Returns the offset after the rows. */
  private long send(ProtoRows rows) {
    try {
      writer().append(rows, offset).get(REPLY_MINUTES, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new OutageException("interrupted while staging rows in BigQuery", e);
    } catch (ExecutionException
        | TimeoutException
        | IOException
        | ApiException
        | StatusRuntimeException e) {
      Status status = Status.fromThrowable(e);
      // ALREADY_EXISTS answers the repeat of a request whose reply was lost.
      if (status.getCode() != Status.Code.ALREADY_EXISTS) {
        close();
        String reason =
            "can't stage rows in " + table + ": " + Throwables.getRootCause(e).getMessage();
        if (e.getCause() instanceof Exceptions.AppendSerializtionError bad) {
          reason += " " + Iterables.getFirst(bad.getRowIndexToErrorMessage().values(), "");
        }
        throw PASSING.contains(status.getCode())
            ? new OutageException(reason, e)
            : new AccrueException(ErrorCode.WAREHOUSE, reason, e);
      }
    }
    return offset + rows.getSerializedRowsCount();
  }

  private StreamWriter writer() throws IOException {
    if (stream == null) {
      WriteStream committed = WriteStream.newBuilder().setType(WriteStream.Type.COMMITTED).build();
      stream = api.writeClient().createWriteStream(table, committed).getName();
    }
    if (writer == null) {
      writer =
          StreamWriter.newBuilder(stream, api.writeClient())
              .setWriterSchema(RowMessages.schema(columns))
              .setMaxRetryDuration(RECONNECTING)
              .build();
    }
    return writer;
  }

  @Override
  public void close() {
    if (writer != null) {
      writer.close();
      writer = null;
    }
  }
}
