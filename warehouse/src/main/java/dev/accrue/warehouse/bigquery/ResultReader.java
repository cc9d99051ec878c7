package dev.accrue.warehouse.bigquery;

import static java.util.Objects.requireNonNull;

import com.google.api.gax.rpc.ApiException;
import com.google.api.gax.rpc.PermissionDeniedException;
import com.google.api.gax.rpc.ServerStream;
import com.google.api.services.bigquery.model.TableReference;
import com.google.cloud.bigquery.storage.v1.BigQueryReadClient;
import com.google.cloud.bigquery.storage.v1.DataFormat;
import com.google.cloud.bigquery.storage.v1.ReadRowsRequest;
import com.google.cloud.bigquery.storage.v1.ReadRowsResponse;
import com.google.cloud.bigquery.storage.v1.ReadSession;
import com.google.cloud.bigquery.storage.v1.ReadStream;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Batches;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a query's result through the Storage Read API, in one stream, which keeps its order. */
final class ResultReader {
  private static final Logger LOG = LoggerFactory.getLogger(ResultReader.class);

  private static final GenericData WITH_DECIMALS = new GenericData();

  static {
    WITH_DECIMALS.addLogicalTypeConversion(new Conversions.DecimalConversion());
  }

  private final BigQueryWarehouse warehouse;
  private final AtomicBoolean isDenied = new AtomicBoolean();

  ResultReader(BigQueryWarehouse warehouse) {
    this.warehouse = warehouse;
  }

  /**
   * Falls back on the REST API's pages where the account or a column's type rules the other out.
   */
  void read(QueryJobs.Done job, Consumer<Batch> rows) {
    TableReference result = requireNonNull(job.result());
    TableName table =
        new TableName(result.getProjectId(), result.getDatasetId(), result.getTableId());
    List<Column> columns = warehouse.describe(table).orElseThrow().columns();
    try {
      BigQueryReadClient client = warehouse.storageApi().readClient();
      ReadSession session = hasAvroForm(SqlType.struct(columns)) ? open(client, table) : null;
      if (session == null) {
        warehouse.jobs().read(job, rows);
        return;
      }
      Batches batches = new Batches(columns, rows);
      for (ReadStream stream : session.getStreamsList()) {
        Schema schema = new Schema.Parser().parse(session.getAvroSchema().getSchema());
        read(client, stream, schema, columns, batches);
      }
      batches.finish();
    } catch (IOException | ApiException e) {
      throw new OutageException("BigQuery's Storage Read API failed: " + e.getMessage(), e);
    }
  }

  private @Nullable ReadSession open(BigQueryReadClient client, TableName table) {
    if (isDenied.get()) {
      return null;
    }
    ReadSession wanted =
        ReadSession.newBuilder()
            .setTable(warehouse.rest().resource(table))
            .setDataFormat(DataFormat.AVRO)
            .build();
    try {
      return client.createReadSession("projects/" + warehouse.jobs().project(), wanted, 1);
    } catch (PermissionDeniedException e) {
      if (!isDenied.getAndSet(true)) {
        LOG.warn("the role BigQuery Read Session User would make this faster: {}", e.getMessage());
      }
      return null;
    }
  }

  /** The client takes a broken stream up again at the row that it had reached. */
  private static void read(
      BigQueryReadClient client,
      ReadStream stream,
      Schema schema,
      List<Column> columns,
      Batches into)
      throws IOException {
    GenericDatumReader<GenericRecord> avro =
        new GenericDatumReader<>(schema, schema, WITH_DECIMALS);
    ServerStream<ReadRowsResponse> responses =
        client
            .readRowsCallable()
            .call(ReadRowsRequest.newBuilder().setReadStream(stream.getName()).build());
    try {
      for (Iterator<ReadRowsResponse> each = responses.iterator(); each.hasNext(); ) {
        BinaryDecoder block =
            DecoderFactory.get()
                .binaryDecoder(
                    each.next().getAvroRows().getSerializedBinaryRows().newInput(), null);
        while (!block.isEnd()) {
          GenericRecord row = avro.read(null, block);
          for (int column = 0; column < columns.size(); column++) {
            into.vector(column).add(value(columns.get(column).type(), row.get(column)));
          }
          into.endRow();
        }
      }
    } catch (IOException | RuntimeException e) {
      responses.cancel();
      throw e;
    }
  }

  private static boolean hasAvroForm(SqlType type) {
    return type.kind() != SqlType.Kind.INTERVAL
        && type.kind() != SqlType.Kind.OTHER
        && type.fields().stream().allMatch(field -> hasAvroForm(field.type()));
  }

  private static @Nullable Object value(SqlType type, @Nullable Object avro) {
    if (avro == null) {
      return null;
    }
    return switch (type.kind()) {
      case STRING, JSON -> avro.toString();
      case BYTES -> bytes(avro);
      case DECIMAL -> ((BigDecimal) avro).setScale(type.scale(), RoundingMode.UNNECESSARY);
      case DATE -> LocalDate.ofEpochDay((Integer) avro);
      case TIME -> LocalTime.ofNanoOfDay((Long) avro * 1000);
      case DATETIME -> LocalDateTime.parse(avro.toString());
      case TIMESTAMP -> Micros.toInstant((Long) avro);
      case ARRAY -> ((List<?>) avro).stream().map(item -> value(type.element(), item)).toList();
      case STRUCT ->
          IntStream.range(0, type.fields().size())
              .mapToObj(i -> value(type.fields().get(i).type(), ((GenericRecord) avro).get(i)))
              .toList();
      default -> avro;
    };
  }

  private static byte[] bytes(Object avro) {
    byte[] bytes = new byte[((ByteBuffer) avro).remaining()];
    ((ByteBuffer) avro).get(bytes);
    return bytes;
  }
}
