package dev.accrue.warehouse.bigquery;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.TableRow;
import com.google.cloud.bigquery.storage.v1.BigQueryReadGrpc;
import com.google.cloud.bigquery.storage.v1.CreateReadSessionRequest;
import com.google.cloud.bigquery.storage.v1.ReadRowsRequest;
import com.google.cloud.bigquery.storage.v1.ReadRowsResponse;
import com.google.cloud.bigquery.storage.v1.ReadSession;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.bigquery.BigQueryStandIn.Fault;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/**
 * The stand-in's Storage Read API, for queries' results, with the Avro types of Google's manual.
 */
final class ReadService extends BigQueryReadGrpc.BigQueryReadImplBase {
  private static final int BLOCK_ROWS = 100;

  private final BigQueryStandIn standIn;
  private final Store store;

  ReadService(BigQueryStandIn standIn, Store store) {
    this.standIn = standIn;
    this.store = store;
  }

  @Override
  public void createReadSession(
      CreateReadSessionRequest request, StreamObserver<ReadSession> reply) {
    if (standIn.strikes(Fault.READ_DENIED)) {
      reply.onError(
          Status.PERMISSION_DENIED.withDescription("bigquery.readsessions.create").asException());
      return;
    }
    String table = request.getReadSession().getTable();
    Wire.Result result = resultOf(table);
    ReadSession.Builder session = request.getReadSession().toBuilder();
    session
        .getAvroSchemaBuilder()
        .setSchema(schema(SqlType.struct(result.columns()), "root").toString());
    if (!result.rows().isEmpty()) {
      session.addStreamsBuilder().setName(table);
    }
    reply.onNext(session.build());
    reply.onCompleted();
  }

  @Override
  public void readRows(ReadRowsRequest request, StreamObserver<ReadRowsResponse> replies) {
    Wire.Result result = resultOf(request.getReadStream());
    List<TableRow> rest = result.rows().subList((int) request.getOffset(), result.rows().size());
    for (List<TableRow> block : Lists.partition(rest, BLOCK_ROWS)) {
      ByteString.Output bytes = ByteString.newOutput();
      Encoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
      try {
        for (TableRow row : block) {
          write(out, SqlType.struct(result.columns()), row);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      ReadRowsResponse.Builder reply = ReadRowsResponse.newBuilder().setRowCount(block.size());
      reply.getAvroRowsBuilder().setSerializedBinaryRows(bytes.toByteString());
      replies.onNext(reply.build());
      if (standIn.strikes(Fault.BROKEN_READ)) {
        replies.onError(Status.UNAVAILABLE.asException());
        return;
      }
    }
    replies.onCompleted();
  }

  private Wire.Result resultOf(String table) {
    synchronized (store) {
      return store.results.get(table.substring(table.lastIndexOf('/') + 1));
    }
  }

  private static Schema schema(SqlType type, String name) {
    return switch (type.kind()) {
      case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
      case INT16, INT32, INT64 -> Schema.create(Schema.Type.LONG);
      case FLOAT32, FLOAT64 -> Schema.create(Schema.Type.DOUBLE);
      case BYTES -> Schema.create(Schema.Type.BYTES);
      case DECIMAL ->
          logical(LogicalTypes.decimal(scale(type) == 9 ? 38 : 77, scale(type)), Schema.Type.BYTES);
      case DATE -> logical(LogicalTypes.date(), Schema.Type.INT);
      case TIME -> logical(LogicalTypes.timeMicros(), Schema.Type.LONG);
      case TIMESTAMP -> logical(LogicalTypes.timestampMicros(), Schema.Type.LONG);
      case DATETIME -> logical(new LogicalType("datetime"), Schema.Type.STRING);
      case ARRAY -> Schema.createArray(schema(type.element(), name));
      case STRUCT ->
          Schema.createRecord(
              name, null, null, false, type.fields().stream().map(f -> field(f, name)).toList());
      default -> Schema.create(Schema.Type.STRING);
    };
  }

  private static Schema logical(LogicalType logical, Schema.Type base) {
    return logical.addToSchema(Schema.create(base));
  }

  private static Schema.Field field(Column column, String record) {
    Schema value = schema(column.type(), record + "_" + column.name());
    return new Schema.Field(
        column.name(),
        isRepeated(column.type())
            ? value
            : Schema.createUnion(Schema.create(Schema.Type.NULL), value));
  }

  /** Writes a value that is as the REST API sends it. */
  private static void write(Encoder out, SqlType type, Object cell) throws IOException {
    String text = cell.toString();
    switch (type.kind()) {
      case BOOLEAN -> out.writeBoolean(Boolean.parseBoolean(text));
      case INT16, INT32, INT64, TIMESTAMP -> out.writeLong(Long.parseLong(text));
      case FLOAT32, FLOAT64 -> out.writeDouble(Double.parseDouble(text));
      case BYTES -> out.writeBytes(Base64.getDecoder().decode(text));
      case DECIMAL ->
          out.writeBytes(new BigDecimal(text).setScale(scale(type)).unscaledValue().toByteArray());
      case DATE -> out.writeInt((int) LocalDate.parse(text).toEpochDay());
      case TIME -> out.writeLong(LocalTime.parse(text).toNanoOfDay() / 1000);
      case ARRAY -> {
        out.setItemCount(((List<?>) cell).size());
        for (Object item : (List<?>) cell) {
          write(out, type.element(), ((Map<?, ?>) item).get("v"));
        }
        out.writeArrayEnd();
      }
      case STRUCT -> {
        List<?> fields = (List<?>) ((Map<?, ?>) cell).get("f");
        for (int i = 0; i < fields.size(); i++) {
          SqlType field = type.fields().get(i).type();
          Object value = ((Map<?, ?>) fields.get(i)).get("v");
          if (!isRepeated(field)) {
            out.writeIndex(Data.isNull(value) ? 0 : 1);
          }
          if (!Data.isNull(value)) {
            write(out, field, value);
          }
        }
      }
      default -> out.writeString(text);
    }
  }

  private static boolean isRepeated(SqlType type) {
    return type.kind() == SqlType.Kind.ARRAY;
  }

  private static int scale(SqlType decimal) {
    return Wire.typeName(decimal).equals("NUMERIC") ? 9 : 38;
  }
}
