package dev.accrue.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A proxy before the tests' registry that can demand credentials, speak TLS, or answer wrongly. */
public final class TestGateway implements AutoCloseable {
  private record Answer(int status, String body) {}

  private final HttpServer server;
  private final String authorization;
  private volatile Answer forced;

  private TestGateway(HttpServer server, String authorization) throws IOException {
    this.server = server;
    this.authorization = authorization;
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::serve);
    server.start();
  }

  /** Lets every request through. */
  public static TestGateway open() throws IOException {
    return new TestGateway(HttpServer.create(), null);
  }

  /** Speaks TLS with {@link TestCertificate}'s key, and demands this Authorization header. */
  public static TestGateway secured(String authorization) throws Exception {
    char[] password = TestCertificate.PASSWORD.toCharArray();
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(KeyStore.getInstance(TestCertificate.store().toFile(), password), password);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    HttpsServer server = HttpsServer.create();
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    return new TestGateway(server, authorization);
  }

  public String url() {
    String scheme = server instanceof HttpsServer ? "https" : "http";
    return scheme + "://127.0.0.1:" + server.getAddress().getPort();
  }

  public void answerAllWith(int status, String body) {
    forced = new Answer(status, body);
  }

  public void mend() {
    forced = null;
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      byte[] request = exchange.getRequestBody().readAllBytes();
      Answer answer = forced;
      if (authorization != null
          && !authorization.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        answer = new Answer(401, "{\"error_code\":401,\"message\":\"Unauthorized\"}");
      } else if (answer == null) {
        answer = forward(exchange.getRequestURI(), request);
      }
      byte[] body = answer.body.getBytes(UTF_8);
      exchange.sendResponseHeaders(answer.status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private static Answer forward(URI path, byte[] request) throws IOException {
    HttpURLConnection http =
        (HttpURLConnection) URI.create(TestRegistry.shared().url() + path).toURL().openConnection();
    if (request.length > 0) {
      http.setDoOutput(true);
      http.setRequestProperty("Content-Type", "application/json");
      http.getOutputStream().write(request);
    }
    int status = http.getResponseCode();
    try (InputStream reply = status < 400 ? http.getInputStream() : http.getErrorStream()) {
      return new Answer(status, new String(reply.readAllBytes(), UTF_8));
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
