package dev.accrue.cli.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.accrue.cli.Cli;
import dev.accrue.cli.Clicks;
import dev.accrue.cli.host.CommandClient;
import dev.accrue.cli.host.Invocation;
import dev.accrue.compiler.StartsServers;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One running stream, to which every command here is forwarded. */
@StartsServers
class StreamCommandTest {
  private static final String TOKEN = "a-token-for-this-test";

  @TempDir static Path directory;

  private static Cli cli;
  private static Cli.Running stream;
  private static String page;

  @BeforeAll
  static void startStream() throws IOException {
    Clicks clicks = Clicks.in(directory);
    cli = clicks.cli().with("ACCRUE_WEB_TOKEN", TOKEN);
    stream = cli.start("stream", "--port", "0");
    page = stream.awaitErr("http://127.0.0.1:\\d+/");
    clicks.send(Clicks.on("home"), "not json");
    cli.write("more.csv", "page,seconds\nhome,2\nhelp,3\n").ok("produce", "app.clicks", "more.csv");
    stream.awaitErr("Streaming to");
    assertThat(cli.ok("stream", "--until-idle").err())
        .contains("app.clicks: 3 events, and 1 invalid");
  }

  @AfterAll
  static void stopsCleanlyAndLeavesItsTablesToTheNextCommand() {
    assertThat(stream.stop().code()).isZero();
    assertThat(cli.ok("status").out()).contains("is stopped");
    assertThat(cli.rows("select sum(n) from {{ ref('pages') }}")).containsExactly("3");
  }

  @Test
  void queryReadsTheLiveTablesWithTheClientsOwnVariables() {
    assertThat(
            Cli.in(directory)
                .with("PAGE", "help")
                .rows("select place from {{ ref('ranked') }} where page = '{{ env_var('PAGE') }}'"))
        .containsExactly("2");
  }

  @Test
  void statusGivesLagAndLastJobs() {
    JsonNode status = cli.ok("status", "--format", "json").json();

    assertThat(status.get("running").asBoolean()).isTrue();
    assertThat(status.at("/sources/0/events").asLong()).isEqualTo(3);
    assertThat(status.at("/tables/0/phase").asText()).isEqualTo("serving");
    assertThat(status.at("/tables/0/lag").asText()).isEqualTo("0");
    assertThat(cli.ok("status").out())
        .containsPattern("pages +serving")
        .containsPattern("ranked +current")
        .contains("Tests that pass: 1 of 1.");
  }

  @Test
  void deadLettersAreListedAndExportedWithTheirBytes() {
    assertThat(cli.ok("dead-letters").out()).containsPattern("app.clicks +0 +1 ");
    JsonNode letters = cli.ok("dead-letters", "app.clicks", "--format", "json").json();
    assertThat(letters).hasSize(1);
    assertThat(Base64.getDecoder().decode(letters.at("/0/event").asText()))
        .asString(UTF_8)
        .isEqualTo("not json");
  }

  @Test
  void descriptionsBecomeComments() {
    assertThat(cli.rows("select comment from duckdb_tables() where table_name = 'pages'"))
        .singleElement()
        .asString()
        .startsWith("Clicks **by** page's");
    assertThat(
            cli.rows(
                "select comment from duckdb_columns() where table_name = 'pages' and column_name = 'page'"))
        .containsExactly("The path.");
  }

  @Test
  void clientsStandardInputIsNotMistakenForTheStreams() {
    assertThat(cli.run("produce", "app.clicks", "/dev/stdin").err())
        .contains("save it to a file first");
  }

  @Test
  void secondStreamIsRefused() {
    Cli.Result second = cli.run("stream");
    assertThat(second.code()).isEqualTo(2);
    assertThat(second.err()).contains("already running");
  }

  @Test
  void copyOfTheProjectUsesItsOwnWarehouse(@TempDir Path copy) throws IOException {
    Files.copy(
        directory.resolve(".accrue/door"),
        Files.createDirectory(copy.resolve(".accrue")).resolve("door"));
    Cli.inNewProject(copy);
    Invocation invocation = new Invocation(List.of("status"), copy, Map.of(), false);

    assertThat(
            CommandClient.forward(
                invocation, OutputStream.nullOutputStream(), OutputStream.nullOutputStream()))
        .isEmpty();
  }

  @Test
  void metricsHoldEverySeriesThatTheAlertsRead() throws IOException {
    List<String> alerted =
        Pattern.compile("accrue_\\w+")
            .matcher(Files.readString(Cli.ROOT.resolve("deploy/prometheus/alerts.yml")))
            .results()
            .map(MatchResult::group)
            .toList();

    await()
        .atMost(Cli.PATIENCE)
        .untilAsserted(
            () ->
                assertThat(get("metrics", "Bearer " + TOKEN).body())
                    .contains(alerted)
                    .contains(
                        "accrue_source_events_total{source=\"app.clicks\"} 3.0",
                        "accrue_rollup_lag_events{model=\"pages\"} 0.0",
                        "accrue_ready 1.0"));
  }

  @Test
  void onlyTheProbesAnswerWithoutTheToken() throws Exception {
    for (String path : List.of("", "api/live", "metrics", "assets/page.js")) {
      assertThat(get(path, "").statusCode()).isEqualTo(401);
      assertThat(get(path, "Bearer wrong").statusCode()).isEqualTo(401);
      assertThat(
              get(
                      path,
                      "Basic "
                          + Base64.getEncoder().encodeToString(("me:" + TOKEN).getBytes(UTF_8)))
                  .statusCode())
          .isEqualTo(200);
    }
    assertThat(get("health/live", "").statusCode()).isEqualTo(200);
    assertThat(get("health/ready", "").body()).isEqualTo("running\n");
  }

  private static HttpResponse<String> get(String path, String authorization)
      throws IOException, InterruptedException {
    return HttpClient.newHttpClient()
        .send(
            HttpRequest.newBuilder(URI.create(page + path))
                .header("Authorization", authorization)
                .build(),
            HttpResponse.BodyHandlers.ofString());
  }
}
