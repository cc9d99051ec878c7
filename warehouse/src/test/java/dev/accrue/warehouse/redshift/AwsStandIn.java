package dev.accrue.warehouse.redshift;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.accrue.compiler.TestPostgres;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;

/** On loopback, the few calls of S3 and of Redshift's credential services that Accrue makes. */
final class AwsStandIn implements AutoCloseable {
  static final String KEY_ID = "DUMMYKEY";
  static final String BUCKET = "staging";

  final Map<String, byte[]> objects = new ConcurrentHashMap<>();
  final List<String> signIns = new CopyOnWriteArrayList<>();

  private final HttpServer server;

  AwsStandIn() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/", this::handle);
    server.start();
  }

  String endpoint() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** An object's content in a file that PostgreSQL can read. */
  Path unzipped(String path) throws IOException {
    Path file = Files.createTempFile("accrue-copy", ".csv");
    file.toFile().deleteOnExit();
    return Files.write(
        file, new GZIPInputStream(new ByteArrayInputStream(objects.get(path))).readAllBytes());
  }

  private void handle(HttpExchange exchange) throws IOException {
    byte[] body = exchange.getRequestBody().readAllBytes();
    String path = exchange.getRequestURI().getPath();
    if (!exchange
        .getRequestHeaders()
        .getFirst("Authorization")
        .contains("Credential=" + KEY_ID + "/")) {
      reply(
          exchange,
          403,
          "<ErrorResponse><Error><Code>InvalidClientTokenId</Code><Message>The security token is invalid</Message></Error></ErrorResponse>");
    } else if (path.equals("/")) {
      signIn(exchange, new String(body, UTF_8));
    } else if (!path.startsWith("/" + BUCKET + "/")) {
      reply(
          exchange,
          404,
          "<Error><Code>NoSuchBucket</Code><Message>The specified bucket does not exist</Message></Error>");
    } else {
      objects.compute(
          path, (key, old) -> exchange.getRequestMethod().equals("PUT") ? unchunked(body) : null);
      reply(exchange, 200, "");
    }
  }

  private void signIn(HttpExchange exchange, String request) throws IOException {
    signIns.add(request);
    String action = request.replaceFirst(".*Action=(\\w+).*", "$1");
    String login =
        "<DbUser>IAM:%s</DbUser><DbPassword>%s</DbPassword>"
            .formatted(TestPostgres.USER, RedshiftStandIn.PASSWORD);
    reply(
        exchange,
        200,
        "<%1$sResponse><%1$sResult>%2$s</%1$sResult></%1$sResponse>".formatted(action, login));
  }

  /**
   * Over plain HTTP the SDK signs a body in chunks, each after a line that starts with its size.
   */
  private static byte[] unchunked(byte[] body) {
    String text = new String(body, ISO_8859_1);
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    Matcher header = Pattern.compile("(\\p{XDigit}+);chunk-signature=\\w+\r\n").matcher(text);
    for (int at = 0; at < body.length && header.find(at); ) {
      int size = Integer.parseInt(header.group(1), 16);
      content.write(body, header.end(), size);
      at = header.end() + size;
    }
    return content.toByteArray();
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] bytes = text.getBytes(UTF_8);
      exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
