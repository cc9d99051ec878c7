package dev.accrue.schemas.registry;

import static dev.accrue.schemas.registry.RegistryConnection.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A durable schema registry on loopback that speaks Confluent's REST protocol. */
public final class EmbeddedRegistry implements AutoCloseable {

  private final SchemaStore store;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private EmbeddedRegistry(Path directory) throws IOException {
    store = new SchemaStore(Files.createDirectories(directory).resolve("schemas.json"));
    // The JDK's server writes head and body apart, which costs 40 ms a request without this.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    server = HttpServer.create(new InetSocketAddress(loopback, 0), 0);
    server.createContext("/", this::serve);
    server.setExecutor(threads);
    server.start();
  }

  /** Serves the schemas in {@code directory}, which it makes if need be, on a free port. */
  public static EmbeddedRegistry start(Path directory) {
    try {
      return new EmbeddedRegistry(directory);
    } catch (IOException e) {
      throw new AccrueException(
          ErrorCode.CANNOT_SERVE,
          "the embedded registry in " + directory + " can't start: " + e,
          e);
    }
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdown();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      int status = 200;
      JsonNode reply;
      try {
        List<String> path =
            Arrays.stream(exchange.getRequestURI().getRawPath().split("/"))
                .filter(part -> !part.isEmpty())
                .map(part -> URLDecoder.decode(part.replace("+", "%2B"), UTF_8))
                .toList();
        reply = answer(exchange.getRequestMethod(), path, body(exchange));
        if (String.valueOf(exchange.getRequestURI().getQuery()).contains("format=serialized")) {
          reply = serialized(reply);
        }
      } catch (Refusal refusal) {
        status = refusal.status();
        reply =
            JSON.createObjectNode()
                .put("error_code", refusal.code())
                .put("message", refusal.getMessage());
      }
      byte[] bytes = JSON.writeValueAsBytes(reply);
      exchange.getResponseHeaders().set("Content-Type", RegistryConnection.CONTENT_TYPE);
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private static JsonNode body(HttpExchange exchange) throws IOException {
    byte[] bytes = exchange.getRequestBody().readNBytes(RegistryConnection.MAX_BODY_BYTES + 1);
    if (bytes.length > RegistryConnection.MAX_BODY_BYTES) {
      throw new Refusal(413, "The request is too large");
    }
    // A web page can post plain text to loopback unasked, but not JSON.
    String type = exchange.getRequestHeaders().getFirst("Content-Type");
    if (bytes.length > 0 && (type == null || !type.matches("application/[\\w.+]*json(;.*)?"))) {
      throw new Refusal(415, "The content type must be " + RegistryConnection.CONTENT_TYPE);
    }
    try {
      return JSON.readTree(bytes);
    } catch (JacksonException e) {
      throw new Refusal(400, "The request is not JSON: " + e.getOriginalMessage());
    }
  }

  private synchronized JsonNode answer(String method, List<String> path, JsonNode body) {
    if (method.equals("GET")) {
      return read(path);
    }
    if (method.equals("PUT") && (matches(path, "config") || matches(path, "config/*"))) {
      Compatibility level = Compatibility.named(body.path("compatibility").asText());
      store.setLevel(configured(path), level);
      return JSON.createObjectNode().put("compatibility", level.name());
    }
    if (!method.equals("POST")) {
      throw new Refusal(405, "HTTP 405 Method Not Allowed");
    }
    if (matches(path, "subjects/*")) {
      return store.lookUp(path.get(1), body);
    }
    if (matches(path, "subjects/*/versions")) {
      return store.register(path.get(1), body);
    }
    if (matches(path, "compatibility/subjects/*/versions")) {
      return store.compatibility(path.get(2), body, store.everyVersion(path.get(2)));
    }
    if (matches(path, "compatibility/subjects/*/versions/*")) {
      JsonNode version = store.version(path.get(2), path.get(4));
      return store.compatibility(path.get(2), body, List.of(version));
    }
    throw new Refusal(404, "HTTP 404 Not Found");
  }

  private synchronized JsonNode serialized(JsonNode reply) {
    return store.serialized(reply);
  }

  private JsonNode read(List<String> path) {
    if (path.isEmpty()) {
      return JSON.createObjectNode();
    }
    if (matches(path, "schemas/ids/*") && path.get(2).matches("[0-9]{1,10}")) {
      return store.byId((int) Math.min(Long.parseLong(path.get(2)), Integer.MAX_VALUE));
    }
    if (matches(path, "schemas/guids/*")) {
      return store.byGuid(path.get(2));
    }
    if (matches(path, "subjects")) {
      return store.subjects();
    }
    if (matches(path, "subjects/*/versions")) {
      return store.versions(path.get(1));
    }
    if (matches(path, "subjects/*/versions/*")) {
      return store.version(path.get(1), path.get(3));
    }
    if (matches(path, "config") || matches(path, "config/*")) {
      return JSON.createObjectNode()
          .put("compatibilityLevel", store.level(configured(path)).name());
    }
    throw new Refusal(404, "HTTP 404 Not Found");
  }

  private static String configured(List<String> path) {
    return path.size() == 1 ? SchemaStore.GLOBAL : path.get(1);
  }

  private static boolean matches(List<String> path, String pattern) {
    String[] parts = pattern.split("/", -1);
    for (int i = 0; i < parts.length && i < path.size(); i++) {
      if (!parts[i].equals("*") && !parts[i].equals(path.get(i))) {
        return false;
      }
    }
    return parts.length == path.size();
  }
}
