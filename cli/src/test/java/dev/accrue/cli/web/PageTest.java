package dev.accrue.cli.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import dev.accrue.cli.Cli;
import dev.accrue.cli.Clicks;
import dev.accrue.compiler.StartsServers;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The page in a real Chromium, which is looked for on the PATH. */
@StartsServers
class PageTest {
  private static Playwright playwright;
  private static Browser browser;

  @TempDir Path directory;

  private final List<String> problems = new CopyOnWriteArrayList<>();
  private Page page;

  @BeforeAll
  static void startBrowser() {
    Optional<Path> chromium =
        Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
            .flatMap(
                folder -> Stream.of("chromium", "google-chrome").map(name -> Path.of(folder, name)))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(chromium.isPresent() || System.getenv("CI") != null, "Chromium isn't installed");
    playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    browser =
        playwright
            .chromium()
            .launch(new BrowserType.LaunchOptions().setExecutablePath(chromium.orElseThrow()));
    PlaywrightAssertions.setDefaultAssertionTimeout((double) Cli.PATIENCE.toMillis());
  }

  @AfterAll
  static void stopBrowser() {
    if (playwright != null) {
      playwright.close();
    }
  }

  @BeforeEach
  void openTab() {
    page = browser.newPage();
    page.setDefaultTimeout((double) Cli.PATIENCE.toMillis());
    page.onPageError(problems::add);
    page.onConsoleMessage(message -> problems.add(message.text()));
    page.onRequest(
        request -> {
          if (!request.url().matches("(file://|http://127\\.0\\.0\\.1:).*")) {
            problems.add("asked for " + request.url());
          }
        });
  }

  @AfterEach
  void pageMadeNoErrorAndAskedNoOtherHost() {
    Assertions.assertThat(problems).isEmpty();
  }

  @Test
  void graphLeadsToAModelWhoseNumbersAreLive() throws IOException {
    Clicks clicks = Clicks.in(directory);
    try (Cli.Running stream = clicks.cli().start("stream", "--port", "0")) {
      stream.awaitErr("Streaming to");
      clicks.send(Clicks.on("home"), Clicks.on("help"));
      page.navigate(stream.awaitErr("http://\\S+/"));

      page.locator(".lineage a.stream").click();

      assertThat(page.locator("h1")).hasText("pagesstream");
      assertThat(page.locator("article > .prose"))
          .hasText("Clicks by page's </script><img src=x onerror=document.title=1>");
      assertThat(page.locator("main img")).hasCount(0);
      assertThat(card("Columns").locator("tbody tr").first()).containsText("The path.unique");
      Locator events = card("Now").locator("td.number").first();
      assertThat(events).hasText("2");
      clicks.send(Clicks.on("home"), "{\"seconds\": \"<b>soon</b>\"}", Clicks.on("help"));
      assertThat(events).hasText("5");

      page.getByText("Compiled").click();
      assertThat(page.locator("pre.sql")).containsText("\"app\".\"clicks\"");
      page.getByText("Overview").click();
      assertThat(card("Dead letters")).containsText("<b>soon</b>");
      assertThat(page.locator(".chart canvas")).hasCount(3);
      page.close();
    }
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
    page.navigate(directory.resolve("target/accrue/docs/index.html").toUri().toString());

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
    page.close();
  }

  private Locator card(String title) {
    return page.locator(".card:has(> h2:text-is('" + title + "'))");
  }
}
