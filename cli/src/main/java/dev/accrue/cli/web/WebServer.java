package dev.accrue.cli.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.accrue.cli.console.Json;
import dev.accrue.cli.console.Words;
import dev.accrue.cli.monitor.Monitor;
import dev.accrue.cli.monitor.Report;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.workspace.Workspace;
import io.javalin.Javalin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.UnauthorizedResponse;
import io.javalin.security.BasicAuthCredentials;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Serves the page. It answers GET only, and changes nothing. */
public final class WebServer implements AutoCloseable {
  private static final int USUAL_PORT = 8642;
  private static final Pattern LOOPBACK_NAME =
      Pattern.compile("(?i)(localhost|127(\\.\\d+){3}|\\[::1])(:\\d+)?");
  private static final Map<String, String> CONTENT_TYPES =
      Map.of(
          "js",
          "text/javascript; charset=utf-8",
          "css",
          "text/css; charset=utf-8",
          "svg",
          "image/svg+xml");

  private final Address address;
  private final Javalin server;

  private WebServer(Address address, Supplier<String> page, Consumer<RoutesConfig> moreRoutes) {
    this.address = address;
    Integer port = address.port();
    Javalin started;
    try {
      started = start(create(page, moreRoutes), port == null ? USUAL_PORT : port);
    } catch (AccrueException taken) {
      if (port != null) {
        throw taken;
      }
      // Only binding tells: a port that looks free may go to an instance that starts alongside.
      started = start(create(page, moreRoutes), 0);
    }
    server = started;
  }

  private Javalin create(Supplier<String> page, Consumer<RoutesConfig> moreRoutes) {
    return Javalin.create(
        config -> {
          config.startup.showJavalinBanner = false;
          config.startup.showOldJavalinVersionWarning = false;
          config.startup.startupWatcherEnabled = false;
          config.routes.before(this::guard);
          config.routes.get(
              "/",
              request ->
                  request
                      .contentType("text/html; charset=utf-8")
                      .result(page.get().getBytes(UTF_8)));
          config.routes.get("/assets/{name}", WebServer::asset);
          config.routes.exception(
              AccrueException.class,
              (failure, request) ->
                  request
                      .status(HttpStatus.SERVICE_UNAVAILABLE)
                      .result(failure.diagnostic().render("error")));
          moreRoutes.accept(config.routes);
        });
  }

  private Javalin start(Javalin created, int port) {
    try {
      return created.start(address.host(), port);
    } catch (RuntimeException e) {
      throw new AccrueException(
              ErrorCode.CANNOT_SERVE,
              "can't serve the page on " + address + ": " + Throwables.getRootCause(e).getMessage(),
              e)
          .withHelp("choose another --host or --port");
    }
  }

  /** The documentation alone. */
  public static WebServer documentation(Address address, Supplier<String> page) {
    return new WebServer(address, page, routes -> {});
  }

  /** The documentation with a stream's figures, metrics and health. */
  public static WebServer live(Address address, Monitor monitor) {
    Cache<String, String> pages = CacheBuilder.newBuilder().maximumSize(1).build();
    return new WebServer(
        address,
        () -> {
          Map.Entry<String, Workspace> page = monitor.page();
          return pages.asMap().computeIfAbsent(page.getKey(), id -> Site.page(page.getValue(), id));
        },
        routes -> {
          routes.get(
              "/api/live",
              request ->
                  request
                      .contentType("application/json")
                      .result(
                          Json.line(
                                  monitor.report(Strings.emptyToNull(request.queryParam("about"))))
                              .getBytes(UTF_8)));
          routes.get(
              "/metrics",
              request ->
                  request
                      .contentType("text/plain; version=0.0.4; charset=utf-8")
                      .result(Metrics.scrape(monitor.report(null)).getBytes(UTF_8)));
          routes.get("/health/live", request -> request.result("alive\n"));
          routes.get(
              "/health/ready",
              request -> {
                Report.State state = monitor.state();
                request
                    .status(
                        state == Report.State.RUNNING
                            ? HttpStatus.OK
                            : HttpStatus.SERVICE_UNAVAILABLE)
                    .result(Words.of(state) + "\n");
              });
        });
  }

  public String url() {
    String host = address.host();
    return "http://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + server.port() + "/";
  }

  private void guard(Context request) {
    request
        .header("X-Content-Type-Options", "nosniff")
        .header("X-Frame-Options", "DENY")
        .header("Cache-Control", "no-store");
    // Probes can't keep a secret, and their answers hold none.
    if (request.path().equals("/health/live") || request.path().equals("/health/ready")) {
      return;
    }
    String token = address.token();
    if (token == null) {
      // Another site could otherwise read the page by pointing its own name at loopback.
      if (!LOOPBACK_NAME.matcher(String.valueOf(request.host())).matches()) {
        throw new ForbiddenResponse("without a token, this page answers only to localhost");
      }
    } else if (!MessageDigest.isEqual(token.getBytes(UTF_8), presented(request).getBytes(UTF_8))) {
      request.header(
          "WWW-Authenticate", "Basic realm=\"Accrue: any name, and the token as password\"");
      throw new UnauthorizedResponse(
          "This page needs the token that its process has in ACCRUE_WEB_TOKEN. In a browser, sign in with any name and the token as the password. A program sends 'Authorization: Bearer TOKEN'.");
    }
  }

  private static String presented(Context request) {
    String header = Objects.requireNonNullElse(request.header("Authorization"), "");
    if (header.startsWith("Bearer ")) {
      return header.substring("Bearer ".length());
    }
    try {
      BasicAuthCredentials credentials = request.basicAuthCredentials();
      return credentials == null ? "" : credentials.getPassword();
    } catch (RuntimeException malformed) {
      return "";
    }
  }

  private static void asset(Context request) throws IOException {
    String name = request.pathParam("name");
    if (!Site.assetNames().contains(name)) {
      throw new NotFoundResponse();
    }
    String extension = name.substring(name.lastIndexOf('.') + 1);
    request
        .contentType(Objects.requireNonNull(CONTENT_TYPES.get(extension)))
        .result(Site.asset(name));
  }

  @Override
  public void close() {
    server.stop();
  }
}
