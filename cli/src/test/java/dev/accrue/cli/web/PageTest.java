package dev.accrue.cli.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.google.gson.JsonParser;
import com.microsoft.playwright.Browser;
import com.microsoft.playwright.CDPSession;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.BoundingBox;
import dev.accrue.cli.Cli;
import dev.accrue.cli.Clicks;
import dev.accrue.compiler.StartsServers;
import dev.accrue.compiler.yaml.Yaml;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The page, as a user sees it. */
@StartsServers
class PageTest {
  @RegisterExtension final Tab tab = new Tab();
  @TempDir Path directory;

  private Page page;

  @Test
  void graphLeadsToAModelWhoseNumbersAreLive() throws IOException {
    Clicks clicks = Clicks.in(directory);
    try (Cli.Running stream = clicks.cli().start("stream", "--port", "0")) {
      stream.awaitErr("Streaming to");
      clicks.send(Clicks.on("home"), Clicks.on("help"));
      page = tab.open(stream.awaitErr("http://\\S+/"));

      page.locator(".lineage a.stream").click();

      assertThat(page.locator("h1")).hasText("pagesstream");
      assertThat(page.locator("article > .prose"))
          .hasText("Clicks by page's </script><img src=x onerror=document.title=1>");
      assertThat(page.locator("main img")).hasCount(0);
      assertThat(card("Columns").locator("tbody tr").first()).containsText("The path.unique");
      Locator events = fact("Events");
      assertThat(events).hasText("2");
      clicks.send(Clicks.on("home"), "{\"seconds\": \"<b>soon</b>\"}", Clicks.on("help"));
      assertThat(events).hasText("5");

      page.getByText("Compiled").click();
      assertThat(page.locator("pre.sql")).containsText("\"app\".\"clicks\"");
      page.getByText("Overview").click();
      assertThat(card("Dead letters")).containsText("<b>soon</b>");
      assertThat(page.locator(".chart canvas")).hasCount(3);
      assertThat(row("Tables", "ranked")).containsText("liveup to date");
      assertThat(page.locator(".lineage a.warehouse .condition")).hasText("up to date");
      assertThat(page.locator("#results a.stream small")).hasText("up to date");

      Locator link = row("Tables", "pages").locator("a");
      link.focus();
      link.selectText();
      clicks.send(Clicks.on("home"));
      assertThat(row("Sources", "app.clicks").locator("td.number").first()).hasText("5");
      assertThat(link).isFocused();
      Assertions.assertThat(page.evaluate("getSelection().toString()")).isEqualTo("pages");

      // A process that is suspended takes requests, and answers none.
      page.route("**/api/live*", request -> {});
      assertNothingLooksLive();
      page.unrouteAll();
      assertThat(page.locator("#state")).hasText("running");
      stream.stop();
      assertNothingLooksLive();
    }
  }

  private void assertNothingLooksLive() {
    assertThat(page.locator("#state")).hasText("not answering");
    assertThat(page.locator(".trouble")).containsText("The stream hasn't answered since");
    assertThat(page.locator(".figure")).hasText(new String[] {"–", "–", "–"});
    assertThat(page.locator("body")).not().containsText("up to date");
  }

  @Test
  void aHeldModelAndItsRebuildsShowOnItsOwnPage() throws IOException {
    Clicks clicks = Clicks.in(directory);
    String model =
        "{{ config(materialized='table') }} select page, %s from {{ source('app', 'clicks') }} group by page";
    clicks
        .cli()
        .write(
            "accrue.yml",
            Files.readString(directory.resolve("accrue.yml")) + "dialect: postgres\n");
    clicks.cli().write("models/pages.sql", model.formatted("count(*) / sum(10 / seconds) as n"));
    try (Cli.Running stream = clicks.cli().start("stream", "--port", "0")) {
      stream.awaitErr("Streaming to");
      page = tab.open(stream.awaitErr("http://\\S+/") + "#/pages");
      awaitFirstBuild();
      clicks.send(IntStream.range(0, 20).mapToObj(any -> Clicks.on("home")).toArray(String[]::new));
      clicks.send("{\"page\": \"home\", \"seconds\": 0}");
      assertThat(row("Dead letters", "0:20"))
          .containsText(Pattern.compile("\\d\\d:\\d\\d.*pages.*zero"));
      assertThat(row("Recent jobs", "pages").first()).isVisible();

      clicks.send("{\"page\": \"slow\", \"seconds\": 20}");
      assertThat(fact("State")).containsText(Pattern.compile("^held.*slow.*zero"));
      assertThat(page.locator("h1 .badge")).hasCSS("color", "rgb(198, 47, 62)");
      assertThat(page.locator("#results a.warehouse small")).hasText("stale");
      assertThat(page.locator("#state")).hasText("needs attention");

      clicks.cli().run("run", "--full-refresh");
      assertThat(fact("Last rebuild")).containsText(Pattern.compile("^failed at .*(?i:zero)"));

      clicks
          .cli()
          .write("models/pages.sql", model.formatted("count(*) as n, max(seconds) as longest"));
      clicks.cli().ok("run", "--full-refresh");
      assertThat(card("Columns")).containsText("longest");
      assertThat(fact("Last rebuild")).containsText("done at");
      assertThat(fact("State")).hasText("live");
    }
  }

  @Test
  void bigQueryJobsShowTheirBilledBytes() throws Exception {
    Clicks clicks = Clicks.in(directory);
    try (BigQueryStandIn bigQuery = new BigQueryStandIn()) {
      clicks
          .cli()
          .write(
              "profiles.yml",
              Yaml.write(Map.of("test", Map.of("outputs", Map.of("cloud", bigQuery.profile())))))
          .write(
              "accrue.yml",
              Files.readString(directory.resolve("accrue.yml"))
                  + "dialect: duckdb\npublish_interval: 500ms\ndaily_budget: 1000TB\n");
      try (Cli.Running stream = clicks.cli().start("stream", "--port", "0")) {
        stream.awaitErr("Streaming to");
        page = tab.open(stream.awaitErr("http://\\S+/") + "#/pages");
        awaitFirstBuild();
        clicks.send(Clicks.on("home"), Clicks.on("help"));
        assertThat(row("Recent jobs", "merge").first()).containsText(Pattern.compile("\\d MB"));
      }
    }
  }

  @Test
  void aTokenIsAskedForAndMayStandInTheAddress() throws Exception {
    Clicks clicks = Clicks.in(directory);
    try (Cli.Running stream =
        clicks
            .cli()
            .with("ACCRUE_WEB_TOKEN", "a-long-enough-token")
            .start("stream", "--port", "0")) {
      stream.awaitErr("Streaming to");
      String url = stream.awaitErr("http://\\S+/");
      var refusal =
          HttpClient.newHttpClient()
              .send(
                  HttpRequest.newBuilder(URI.create(url)).build(),
                  HttpResponse.BodyHandlers.ofString());
      Assertions.assertThat(refusal.body()).contains("ACCRUE_WEB_TOKEN", "as the password");
      page = tab.open(url.replace("//", "//me:a-long-enough-token@"));
      assertThat(row("Sources", "app.clicks")).isVisible();
    }
  }

  @Test
  void aPhoneGetsTheWholeScreenAndWholeNames() {
    String stem = "int_marketing_attribution_sessions_joined_to_orders_";
    Cli cli = Cli.inNewProject(directory).write("seeds/about_daily.csv", "id\n1\n");
    cli.write("models/" + stem + "daily.sql", "select 1 as id")
        .write("models/" + stem + "weekly.sql", "select 1 as id");
    IntStream.range(0, 40).forEach(i -> cli.write("models/filler_" + i + ".sql", "select 1 as id"));
    cli.ok("docs", "generate");
    String url = directory.resolve("target/accrue/docs/index.html").toUri().toString();
    page =
        tab.open(
            url,
            new Browser.NewPageOptions()
                .setViewportSize(390, 800)
                .setIsMobile(true)
                .setHasTouch(true));

    Assertions.assertThat(page.locator("main").boundingBox().y).isLessThan(50);
    assertThat(page.locator(".lineage .name").filter(new Locator.FilterOptions().setHasText(stem)))
        .hasText(new String[] {stem + "daily", stem + "weekly"});
    BoundingBox graph = page.locator(".lineage svg").boundingBox();
    CDPSession finger = page.context().newCDPSession(page);
    for (int step = 0; step <= 10; step++) {
      String points = step == 10 ? "" : "{x: 200, y: " + (graph.y + 400 - 25 * step) + "}";
      String type = step == 0 ? "touchStart" : step == 10 ? "touchEnd" : "touchMove";
      finger.send(
          "Input.dispatchTouchEvent",
          JsonParser.parseString("{type: " + type + ", touchPoints: [" + points + "]}")
              .getAsJsonObject());
    }
    page.waitForFunction("document.querySelector('main').scrollTop > 50");

    Locator link = card("Models").getByText("filler_39");
    link.scrollIntoViewIfNeeded();
    link.click();
    assertThat(page.locator("h1")).containsText("filler_39");
    page.goBack();
    assertThat(link).isInViewport();

    page.locator("#menu").click();
    page.locator("#search").fill("daily");
    String first = page.locator("#results a").first().textContent();
    page.locator("#search").press("Enter");
    assertThat(page.locator("h1")).containsText(first);
    page.navigate(url + "#/model.test.gone");
    assertThat(page.locator("h1")).hasText("No such model");
  }

  @Test
  void fiveHundredModelsCanBeSearchedFromTheDisk() {
    Cli cli = Cli.inNewProject(directory).write("models/model_0.sql", "select 1 as id");
    for (int i = 1; i < 500; i++) {
      cli.write(
          "models/model_" + i + ".sql",
          "select id"
              + (i == 321 ? ", 2 as needle" : "")
              + " from {{ ref('model_"
              + (i - 1) / 3
              + "') }}");
    }
    cli.ok("docs", "generate");
    page = tab.open(directory.resolve("target/accrue/docs/index.html").toUri().toString());

    assertThat(page.locator(".lineage .box")).hasCount(500);
    page.locator("#search").fill("NEEDLE");
    assertThat(page.locator("#results a")).hasText(new String[] {"model_321"});
    assertThat(page.locator(".lineage .box")).hasCount(3);
    page.locator("#search").press("Enter");
    assertThat(page.locator("h1")).containsText("model_321");
    assertThat(page.locator(".lineage .box .name"))
        .hasText(new String[] {"model_35", "model_106", "model_321"});

    assertThat(page.locator("body")).hasCSS("background-color", "rgb(246, 247, 249)");
    page.locator("#theme").click();
    assertThat(page.locator("body")).hasCSS("background-color", "rgb(15, 18, 23)");
  }

  /** Events that come sooner are part of that build, and no job shows for them. */
  private void awaitFirstBuild() {
    assertThat(fact("State")).hasText("live");
  }

  private Locator card(String title) {
    return Tab.card(page, title);
  }

  private Locator row(String card, String text) {
    return card(card).locator("tbody tr").filter(new Locator.FilterOptions().setHasText(text));
  }

  private Locator fact(String label) {
    return page.locator("[data-fact='" + label + "']");
  }
}
