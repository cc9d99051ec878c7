package dev.accrue.warehouse.bigquery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.cloud.bigquery.storage.v1.AnnotationsProto;
import com.google.cloud.bigquery.storage.v1.AppendRowsRequest;
import com.google.cloud.bigquery.storage.v1.AppendRowsResponse;
import com.google.cloud.bigquery.storage.v1.BigQueryWriteGrpc;
import com.google.cloud.bigquery.storage.v1.CreateWriteStreamRequest;
import com.google.cloud.bigquery.storage.v1.ProtoSchema;
import com.google.cloud.bigquery.storage.v1.WriteStream;
import com.google.common.base.Splitter;
import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.bigquery.BigQueryStandIn.Fault;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/** The stand-in's Storage Write API, with committed streams. */
final class WriteService extends BigQueryWriteGrpc.BigQueryWriteImplBase {
  static final int MAX_REQUEST_BYTES = 10_000_000;

  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final Pattern INTERVAL = Pattern.compile("(-?)(\\d+)-(\\d+) (-?\\d+) (\\S+)");

  private final BigQueryStandIn standIn;
  private final Store store;
  private final Map<String, StoredTable> streams = new HashMap<>();
  private final Map<String, Long> offsets = new HashMap<>();

  WriteService(BigQueryStandIn standIn, Store store) {
    this.standIn = standIn;
    this.store = store;
  }

  @Override
  public void createWriteStream(
      CreateWriteStreamRequest request, StreamObserver<WriteStream> reply) {
    List<String> path = Splitter.on('/').splitToList(request.getParent());
    String name = request.getParent() + "/streams/" + UUID.randomUUID();
    synchronized (store) {
      StoredTable table = store.tables.get(TableName.of(path.get(3), path.get(5)));
      if (table == null || standIn.strikes(Fault.NEW_TABLE_NOT_FOUND)) {
        reply.onError(
            Status.NOT_FOUND.withDescription("Requested entity was not found").asException());
        return;
      }
      streams.put(name, table);
      offsets.put(name, 0L);
    }
    reply.onNext(request.getWriteStream().toBuilder().setName(name).build());
    reply.onCompleted();
  }

  @Override
  public StreamObserver<AppendRowsRequest> appendRows(StreamObserver<AppendRowsResponse> replies) {
    return new StreamObserver<>() {
      private AppendRowsRequest first;

      @Override
      public void onNext(AppendRowsRequest request) {
        first = first == null ? request : first;
        AppendRowsResponse.Builder reply = AppendRowsResponse.newBuilder();
        try {
          synchronized (store) {
            append(first.getWriteStream(), first.getProtoRows().getWriterSchema(), request);
          }
          reply.getAppendResultBuilder().setOffset(request.getOffset());
          if (standIn.strikes(Fault.LOST_APPEND_REPLY)) {
            replies.onError(Status.UNAVAILABLE.asException());
            return;
          }
        } catch (StatusRuntimeException e) {
          reply
              .getErrorBuilder()
              .setCode(e.getStatus().getCode().value())
              .setMessage(e.getMessage());
        } catch (RuntimeException | IOException | Descriptors.DescriptorValidationException e) {
          reply
              .getErrorBuilder()
              .setCode(Status.Code.INVALID_ARGUMENT.value())
              .setMessage(e.toString());
        }
        replies.onNext(reply.build());
      }

      @Override
      public void onError(Throwable clientLeft) {}

      @Override
      public void onCompleted() {
        replies.onCompleted();
      }
    };
  }

  private void append(String stream, ProtoSchema schema, AppendRowsRequest request)
      throws IOException, Descriptors.DescriptorValidationException {
    StoredTable table = streams.get(stream);
    if (!store.tables.containsValue(table)) {
      throw Status.NOT_FOUND.withDescription("The table was deleted").asRuntimeException();
    }
    long offset = offsets.get(stream);
    if (request.hasOffset() && request.getOffset().getValue() != offset) {
      throw (request.getOffset().getValue() < offset ? Status.ALREADY_EXISTS : Status.OUT_OF_RANGE)
          .asRuntimeException();
    }
    FileDescriptorProto file =
        FileDescriptorProto.newBuilder().addMessageType(schema.getProtoDescriptor()).build();
    Descriptors.Descriptor message =
        Descriptors.FileDescriptor.buildFrom(file, new Descriptors.FileDescriptor[0])
            .getMessageTypes()
            .get(0);
    SqlType type = SqlType.struct(store.describe(table.sql()));
    ArrayNode rows = JSON.arrayNode();
    for (ByteString row : request.getProtoRows().getRows().getSerializedRowsList()) {
      rows.add(value(type, DynamicMessage.parseFrom(message, row)));
    }
    store.update(
        "insert into "
            + table.sql()
            + " select r.* from (select unnest(cast(cast(? as json) as "
            + Wire.withTextLeaves(type)
            + "[])) as r)",
        rows.toString());
    offsets.put(stream, offset + rows.size());
    table.wasStreamedTo = true;
  }

  /** The value as DuckDB reads it. A cast that fails is a protocol type that the column refuses. */
  private static JsonNode value(SqlType type, Object value) {
    if (type.kind() == SqlType.Kind.ARRAY) {
      return JSON.arrayNode()
          .addAll(((List<?>) value).stream().map(item -> value(type.element(), item)).toList());
    }
    return type.kind() == SqlType.Kind.STRUCT
        ? struct(type.fields(), (Message) value)
        : JSON.textNode(text(type, value));
  }

  private static JsonNode struct(List<Column> columns, Message message) {
    ObjectNode struct = JSON.objectNode();
    columns.forEach(column -> struct.putNull(column.name()));
    for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
      // The server's parser leaves the column_name option among the unknown fields.
      List<ByteString> named =
          field
              .getOptions()
              .getUnknownFields()
              .getField(AnnotationsProto.COLUMN_NAME_FIELD_NUMBER)
              .getLengthDelimitedList();
      String name = named.isEmpty() ? field.getName() : named.get(0).toStringUtf8();
      Column column =
          columns.stream()
              .filter(c -> c.name().equalsIgnoreCase(name))
              .findFirst()
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          "Input schema has more fields than BigQuery schema: " + name));
      if (field.isRepeated() || message.hasField(field)) {
        struct.set(column.name(), value(column.type(), message.getField(field)));
      }
    }
    return struct;
  }

  private static String text(SqlType type, Object value) {
    return switch (type.kind()) {
      case BOOLEAN -> Boolean.toString((Boolean) value);
      case INT64 -> Long.toString((Long) value);
      case FLOAT64 -> Double.toString((Double) value);
      case DATE -> LocalDate.ofEpochDay((Integer) value).toString();
      case TIMESTAMP -> Micros.toInstant((Long) value).toString();
      case BYTES -> HexFormat.of().withPrefix("\\x").formatHex(((ByteString) value).toByteArray());
      case INTERVAL ->
          INTERVAL.matcher((String) value).replaceFirst("$1$2 years $1$3 months $4 days $5");
      default -> (String) value;
    };
  }
}
