package dev.accrue.cli.web;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import dev.accrue.cli.Cli;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A tab in a real Chromium, which is looked for on the PATH. It fails a test whose page errs. */
public final class Tab implements BeforeEachCallback, AfterEachCallback {
  private static Browser browser;

  private final List<String> problems = new CopyOnWriteArrayList<>();
  private final List<Page> opened = new ArrayList<>();

  @Override
  public void beforeEach(ExtensionContext context) {
    if (browser != null) {
      return;
    }
    Optional<Path> chromium =
        Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
            .flatMap(
                folder -> Stream.of("chromium", "google-chrome").map(name -> Path.of(folder, name)))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(chromium.isPresent() || System.getenv("CI") != null, "Chromium isn't installed");
    Playwright playwright =
        Playwright.create(
            new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
    context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).put(Tab.class, playwright);
    browser =
        playwright
            .chromium()
            .launch(new BrowserType.LaunchOptions().setExecutablePath(chromium.orElseThrow()));
    PlaywrightAssertions.setDefaultAssertionTimeout((double) Cli.PATIENCE.toMillis());
  }

  public Page open(String url) {
    return open(url, new Browser.NewPageOptions());
  }

  Page open(String url, Browser.NewPageOptions device) {
    Page page = browser.newPage(device);
    opened.add(page);
    page.setDefaultTimeout((double) Cli.PATIENCE.toMillis());
    page.onPageError(problems::add);
    page.onConsoleMessage(
        message -> {
          // The browser's own note of a request that failed, which the page has to cope with.
          if (!message.text().startsWith("Failed to load resource")
              || !message.location().contains("api/live")) {
            problems.add(message.text());
          }
        });
    page.onRequest(
        request -> {
          if (!request.url().matches("(file://|http://([^/]*@)?127\\.0\\.0\\.1:).*")) {
            problems.add("asked for " + request.url());
          }
        });
    page.navigate(url);
    return page;
  }

  public static Locator card(Page page, String title) {
    return page.locator(".card:has(> h2:text-is('" + title + "'))");
  }

  @Override
  public void afterEach(ExtensionContext context) {
    opened.forEach(Page::close);
    Assertions.assertThat(problems).isEmpty();
  }
}
