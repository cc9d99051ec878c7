package dev.accrue.cli.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.compiler.StartsServers;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@StartsServers
class DocsServeTest {
  @Test
  void servesOnlyTheSiteToOnlyThisMachineAndBlocksNoCommand(@TempDir Path directory)
      throws IOException {
    Cli cli = Cli.inNewProject(directory).write("models/orders.sql", "select 1 as id");
    cli.ok("docs", "generate");
    try (Cli.Running server = cli.start("docs", "serve", "--port", "0")) {
      URI site = URI.create(server.awaitErr("http://[^/]+/"));

      assertThat(ask(site, "GET /", "localhost"))
          .startsWith("HTTP/1.1 200")
          .contains("\"name\":\"orders\"");
      assertThat(ask(site, "GET /", "rebound.example"))
          .startsWith("HTTP/1.1 403")
          .doesNotContain("orders");
      assertThat(ask(site, "POST /", "localhost")).startsWith("HTTP/1.1 4");
      assertThat(ask(site, "GET /assets/Site.class", "localhost")).startsWith("HTTP/1.1 404");
      cli.ok("run");
      assertThat(cli.run("docs", "serve", "--port", Integer.toString(site.getPort())).err())
          .contains("choose another --host or --port");
      assertThat(server.stop().code()).isZero();
    }
  }

  private static String ask(URI site, String request, String host) throws IOException {
    try (Socket socket = new Socket(site.getHost(), site.getPort())) {
      socket
          .getOutputStream()
          .write(
              (request + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n")
                  .getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
