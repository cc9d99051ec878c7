package dev.accrue.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import javax.net.ssl.SSLSocketFactory;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/** What {@code schema_registry} says in accrue.yml, under the names of Confluent's own client. */
final class RegistrySettings {
  private static final String PREFIX = "schema.registry.";
  private static final Set<String> KEYS =
      Set.of(
          "url",
          "context",
          "on_unknown_id",
          "basic.auth.user.info",
          "basic.auth.credentials.source",
          "bearer.auth.token",
          "bearer.auth.credentials.source",
          "bearer.auth.logical.cluster",
          "bearer.auth.identity.pool.id");

  private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[.+]|[^:]+)(:\\d*)?");

  private final Map<String, String> values = new HashMap<>();
  private final List<String> urls = new ArrayList<>();
  private final Map<String, String> headers = new HashMap<>();
  private final @Nullable SSLSocketFactory tls;

  RegistrySettings(Map<String, ?> given) {
    given.forEach(this::put);
    for (String url : values.getOrDefault("url", "").split(",", -1)) {
      addUrl(url.strip());
    }
    String userInfo = values.get("basic.auth.user.info");
    if (userInfo != null) {
      authorize(userInfo);
    }
    addHeader("Authorization", "Bearer ", "bearer.auth.token");
    addHeader("target-sr-cluster", "", "bearer.auth.logical.cluster");
    addHeader("Confluent-Identity-Pool-Id", "", "bearer.auth.identity.pool.id");
    tls = values.keySet().stream().anyMatch(key -> key.startsWith("ssl.")) ? loadTls() : null;
    if (!Set.of("stop", "dead_letter").contains(values.getOrDefault("on_unknown_id", "stop"))) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          "schema_registry: on_unknown_id must be stop or dead_letter");
    }
  }

  /** Without user names and passwords. */
  List<String> urls() {
    return urls;
  }

  Map<String, String> headers() {
    return headers;
  }

  /** Null for the JVM's own trust store. */
  @Nullable SSLSocketFactory tls() {
    return tls;
  }

  /** The subject of a topic's values, in the configured context. */
  String qualified(String subject) {
    String context = values.getOrDefault("context", "").replaceFirst("^\\.", "");
    return (context.isEmpty() ? "" : ":." + context + ":") + subject;
  }

  boolean deadLettersUnknownIds() {
    return "dead_letter".equals(values.get("on_unknown_id"));
  }

  private void put(String name, @Nullable Object value) {
    String key = name.startsWith(PREFIX) ? name.substring(PREFIX.length()) : name;
    if (!KEYS.contains(key) && !key.startsWith("ssl.")) {
      // In braces, what follows a comma in an unquoted password is read as a key with no value.
      throw new AccrueException(
              ErrorCode.CONNECTION_SETTINGS,
              value == null
                  ? "schema_registry has an unknown setting with no value; a value with a comma needs quotes"
                  : "schema_registry has no setting '" + name + "'")
          .withHelp(Suggestions.didYouMean(key, KEYS));
    }
    String text =
        value instanceof Collection<?> list
            ? String.join(",", list.stream().map(String::valueOf).toList())
            : value == null ? "" : value.toString();
    // env_var('X', '') is how a project leaves a setting out.
    if (!text.isBlank()) {
      values.put(key, text);
    }
  }

  private void addUrl(String url) {
    // The URL may hold a password, so neither it nor the parser's message is shown.
    AccrueException invalid =
        new AccrueException(
                ErrorCode.CONNECTION_SETTINGS,
                "schema_registry needs a url such as http://registry:8081")
            .withHelp("give a password with characters such as / # ? or , in basic.auth.user.info");
    URI uri;
    try {
      uri = new URI(url);
    } catch (URISyntaxException e) {
      throw invalid;
    }
    String authority = uri.getRawAuthority();
    if (authority == null || !List.of("http", "https").contains(String.valueOf(uri.getScheme()))) {
      throw invalid;
    }
    String host = authority.substring(authority.lastIndexOf('@') + 1);
    // A / ? or # in a password ends the authority early, and the rest would pass for a path.
    if (url.lastIndexOf('@') > url.indexOf(authority) + authority.length()
        || !HOST_AND_PORT.matcher(host).matches()) {
      throw invalid;
    }
    if (authority.contains("@")) {
      authorize(uri.getAuthority().substring(0, uri.getAuthority().lastIndexOf('@')));
    }
    urls.add(uri.getScheme() + "://" + host + uri.getRawPath().replaceFirst("/+$", ""));
  }

  private void authorize(String userInfo) {
    headers.put(
        "Authorization", "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(UTF_8)));
  }

  private void addHeader(String header, String prefix, String key) {
    String value = values.get(key);
    if (value == null) {
      return;
    }
    if (value.strip().chars().anyMatch(Character::isISOControl)) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS, "schema_registry: " + key + " must be one line of text");
    }
    headers.put(header, prefix + value.strip());
  }

  /** Kafka's loader, so that stores are named and written (JKS, PKCS12, PEM) as for the broker. */
  private SSLSocketFactory loadTls() {
    try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
      factory.configure(
          new AbstractConfig(new ConfigDef().withClientSslSupport(), values, false).values());
      return factory.sslContext().getSocketFactory();
    } catch (KafkaException e) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS, "schema_registry: " + e.getMessage(), e);
    }
  }
}
