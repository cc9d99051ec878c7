package dev.accrue.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import java.util.Set;
import javax.net.ssl.HttpsURLConnection;
import org.jspecify.annotations.Nullable;

/** One request to whichever of a registry's addresses answers. */
final class RegistryConnection {
  static final ObjectMapper JSON = new ObjectMapper();
  static final String CONTENT_TYPE = "application/vnd.schemaregistry.v1+json";
  static final int MAX_BODY_BYTES = 8 << 20;

  // A stream thread waits here inside a Kafka transaction, which must not time out meanwhile.
  private static final int CONNECT_MILLIS = 2_000;
  private static final int READ_MILLIS = 6_000;

  /** The statuses with which a working registry turns a request down. */
  private static final Set<Integer> REFUSALS = Set.of(404, 409, 422);

  /** The registry's own answer: a result, or a refusal with its error code. */
  record Reply(int status, JsonNode body) {
    boolean ok() {
      return status == 200;
    }

    boolean notFound() {
      return status == 404;
    }

    String message() {
      return body.path("message").asText();
    }
  }

  private final RegistrySettings settings;
  private volatile int preferred;

  RegistryConnection(RegistrySettings settings) {
    this.settings = settings;
  }

  /** The registry in words fit for a message: no password is in them. */
  String name() {
    return "the schema registry at " + String.join(", ", settings.urls());
  }

  /** A GET, or a POST if there is a body. */
  Reply send(String path, @Nullable JsonNode body) {
    List<String> urls = settings.urls();
    int first = preferred;
    for (int tried = 0; ; tried++) {
      int index = (first + tried) % urls.size();
      try {
        return send(urls.get(index) + path, body == null ? null : JSON.writeValueAsBytes(body));
      } catch (IOException e) {
        preferred = (index + 1) % urls.size();
        if (tried + 1 == urls.size()) {
          throw new OutageException(name() + " is unavailable: " + e.getMessage(), e);
        }
      }
    }
  }

  private Reply send(String url, byte @Nullable [] body) throws IOException {
    HttpURLConnection http = (HttpURLConnection) URI.create(url).toURL().openConnection();
    if (http instanceof HttpsURLConnection https && settings.tls() != null) {
      https.setSSLSocketFactory(settings.tls());
    }
    http.setConnectTimeout(CONNECT_MILLIS);
    http.setReadTimeout(READ_MILLIS);
    // Credentials go to the configured address and nowhere else.
    http.setInstanceFollowRedirects(false);
    http.setRequestProperty("Accept", CONTENT_TYPE + ", application/json");
    settings.headers().forEach(http::setRequestProperty);
    if (body != null) {
      http.setRequestProperty("Content-Type", CONTENT_TYPE);
      http.setDoOutput(true);
      try (OutputStream out = http.getOutputStream()) {
        out.write(body);
      }
    }
    int status = http.getResponseCode();
    JsonNode reply = read(status < 400 ? http.getInputStream() : http.getErrorStream());
    if (status == 401 || status == 403) {
      throw new AccrueException(
              ErrorCode.REGISTRY, name() + " refused the credentials (HTTP " + status + ")")
          .withHelp("set basic.auth.user.info or bearer.auth.token under schema_registry");
    }
    boolean answered =
        status == 200
            ? reply.isContainerNode() && !reply.has("error_code")
            : REFUSALS.contains(status) && reply.has("error_code");
    // Redpanda answers so for a route that it lacks, and it has no GUIDs.
    boolean lacksGuids =
        status == 404 && reply.path("code").asInt() == 404 && url.contains("/schemas/guids/");
    if (!answered && !lacksGuids) {
      throw new IOException(
          "HTTP " + status + ", " + reply.path("message").asText("not a registry's reply"));
    }
    return new Reply(status, reply);
  }

  private static JsonNode read(@Nullable InputStream stream) throws IOException {
    if (stream == null) {
      return MissingNode.getInstance();
    }
    try (stream) {
      return JSON.readTree(new String(stream.readNBytes(MAX_BODY_BYTES), UTF_8));
    } catch (JacksonException e) {
      return MissingNode.getInstance();
    }
  }
}
