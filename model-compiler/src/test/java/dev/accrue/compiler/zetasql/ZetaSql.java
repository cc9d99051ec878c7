package dev.accrue.compiler.zetasql;

import static java.util.stream.Collectors.groupingBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.protobuf.ByteString;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.TableName;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Google's own analyser and reference implementation of BigQuery's SQL, as one server for each JVM,
 * on loopback. The Maven profile {@code zetasql} names its program. Field numbers are those of its
 * {@code local_service.proto}.
 */
public final class ZetaSql {
  private static final String PROGRAM = System.getProperty("accrue.zetasql");

  /** Nanoseconds, and casts, equality and order of arrays: ZetaSQL has them, BigQuery doesn't. */
  private static final Set<Long> NOT_IN_BIGQUERY = Set.of(5L, 11005L, 11006L, 13004L);

  /** Intervals, and GROUPING with its sets: BigQuery has them, and this release only on request. */
  private static final List<Long> STILL_IN_DEVELOPMENT = List.of(49L, 14020L, 14021L);

  private static final int PRODUCT_EXTERNAL = 1;
  private static final int ONE_LINE_ERRORS = 1;

  private static ZetaSql shared;

  private final ManagedChannel channel;
  private final Message language;
  private final Message options;

  /** A query's columns and rows. It can also stand as a table in a {@link Database}. */
  public static final class Result {
    private final Message response;

    private Result(Message response) {
      this.response = response;
    }

    public List<Column> columns() {
      return response.message(2).messages(4).stream().map(ZetaValues::readColumn).toList();
    }

    public List<List<Object>> rows() {
      List<Column> columns = columns();
      return response.message(1).message(1).messages(1).stream()
          .map(row -> ZetaValues.readRow(columns, row))
          .toList();
    }
  }

  /** Tables with rows, which the server keeps until this is closed. */
  public final class Database implements AutoCloseable {
    private final long id;

    private Database(long id) {
      this.id = id;
    }

    public Result query(String select) throws SQLException {
      return new Result(
          call("EvaluateQuery", Message.EMPTY.with(1, select).with(2, options).with(5, id)));
    }

    @Override
    public void close() throws SQLException {
      call("UnregisterCatalog", Message.EMPTY.with(1, id));
    }
  }

  private ZetaSql() throws IOException, SQLException {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Process server =
        new ProcessBuilder(PROGRAM, "127.0.0.1", Integer.toString(port))
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(server::destroyForcibly));
    channel =
        Grpc.newChannelBuilderForAddress("127.0.0.1", port, InsecureChannelCredentials.create())
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .build();
    Message most = call("GetLanguageOptions", Message.EMPTY.with(1, 1));
    // With no list of statements, every kind is allowed.
    Message chosen = most.without(3).without(5).without(6).with(3, PRODUCT_EXTERNAL);
    for (long feature : most.numbers(5)) {
      chosen = NOT_IN_BIGQUERY.contains(feature) ? chosen : chosen.with(5, feature);
    }
    for (long feature : STILL_IN_DEVELOPMENT) {
      chosen = chosen.with(5, feature);
    }
    language = chosen;
    Message defaults = call("GetAnalyzerOptions", Message.EMPTY).without(1).without(6).without(7);
    options = defaults.with(1, language).with(6, ONE_LINE_ERRORS).with(7, "UTC");
  }

  public static boolean isOn() {
    return PROGRAM != null;
  }

  /** Skips the test that asks, unless the profile is on. */
  public static synchronized ZetaSql shared() {
    assumeTrue(isOn(), "needs the Maven profile zetasql");
    if (shared == null) {
      try {
        shared = new ZetaSql();
      } catch (IOException | SQLException e) {
        throw new IllegalStateException(
            "can't start " + PROGRAM + ", which .ci/zetasql fetches", e);
      }
    }
    return shared;
  }

  public Database database(Map<String, Result> tables) throws SQLException {
    Message catalog = builtins();
    List<Message> contents = new ArrayList<>();
    for (Map.Entry<String, Result> table : tables.entrySet()) {
      catalog = catalog.with(2, table(table.getKey(), table.getValue().columns()));
      contents.add(
          Message.EMPTY.with(1, table.getKey()).with(2, table.getValue().response.message(1)));
    }
    return new Database(
        call("RegisterCatalog", Message.EMPTY.with(1, catalog).with(4, contents)).number(1));
  }

  /** Runs a query that reads no table. */
  public Result query(String select) throws SQLException {
    try (Database empty = database(Map.of())) {
      return empty.query(select);
    }
  }

  /** Checks a statement's names and types. A table with an empty schema is a temporary one. */
  public void analyze(String statement, String project, Map<TableName, List<Column>> tables)
      throws SQLException {
    Message root = builtins();
    Message inProject = Message.EMPTY.with(1, project);
    for (var schema : tables.keySet().stream().collect(groupingBy(TableName::schema)).entrySet()) {
      List<Message> members =
          schema.getValue().stream().map(name -> table(name.name(), tables.get(name))).toList();
      if (schema.getKey().isEmpty()) {
        root = root.with(2, members);
      } else {
        Message dataset = Message.EMPTY.with(1, schema.getKey()).with(2, members);
        root = root.with(4, dataset);
        inProject = inProject.with(4, dataset);
      }
    }
    call(
        "Analyze",
        Message.EMPTY.with(1, options).with(2, root.with(4, inProject)).with(5, statement));
  }

  private Message builtins() {
    return Message.EMPTY.with(1, "root").with(5, Message.EMPTY.with(1, language));
  }

  private static Message table(String name, List<Column> columns) {
    return Message.EMPTY.with(1, name).with(4, columns.stream().map(ZetaValues::column).toList());
  }

  private Message call(String method, Message request) throws SQLException {
    MethodDescriptor<Message, Message> descriptor =
        MethodDescriptor.newBuilder(new Marshaller(), new Marshaller())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("zetasql.local_service.ZetaSqlLocalService/" + method)
            .build();
    CallOptions patient =
        CallOptions.DEFAULT.withWaitForReady().withDeadlineAfter(2, TimeUnit.MINUTES);
    try {
      return ClientCalls.blockingUnaryCall(channel, descriptor, patient, request);
    } catch (StatusRuntimeException e) {
      Status.Code code = e.getStatus().getCode();
      if (code == Status.Code.UNAVAILABLE || code == Status.Code.DEADLINE_EXCEEDED) {
        throw e;
      }
      throw new SQLException(e.getStatus().getDescription(), code.name(), e);
    }
  }

  private static final class Marshaller implements MethodDescriptor.Marshaller<Message> {
    @Override
    public InputStream stream(Message message) {
      return message.fields().toByteString().newInput();
    }

    @Override
    public Message parse(InputStream bytes) {
      try {
        return Message.parse(ByteString.readFrom(bytes));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
