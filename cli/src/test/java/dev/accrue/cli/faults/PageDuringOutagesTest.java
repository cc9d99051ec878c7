package dev.accrue.cli.faults;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import dev.accrue.cli.web.Tab;
import dev.accrue.schemas.TestSource;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The page names the service that is down, and shows no figure that it can't know. */
@Slow
class PageDuringOutagesTest extends Scenario {
  @RegisterExtension final Tab tab = new Tab();

  @Test
  void eachOutageAndItsEndShow() throws Exception {
    traffic.send(100);
    Machine machine = machine().start();
    awaitStreaming();
    Page page =
        tab.open(
            Pattern.compile("http://\\S+/")
                .matcher(machine.output())
                .results()
                .findFirst()
                .orElseThrow()
                .group());
    Locator tables = Tab.card(page, "Tables");
    assertThat(tables).containsText("up to date");

    cluster.toWarehouse.cut();
    assertNamed(page, "PostgreSQL");
    page.reload();
    assertThat(page.locator("#freshness")).hasText("–");
    assertThat(tables).containsText("Not known at the moment");
    assertMended(page, cluster.toWarehouse);

    cluster.toBroker.cut();
    assertNamed(page, "Kafka");
    assertThat(tables).not().containsText("up to date");
    assertMended(page, cluster.toBroker);

    cluster.toRegistry.cut();
    traffic.switchTo(
        Traffic.format(
            TestSource.event(Payment.FIELDS + ",{'name':'more','type':'null'}"), Payment::values));
    traffic.send(100);
    assertNamed(page, "schema registry");
    assertThat(tables).containsText("behind");
    assertMended(page, cluster.toRegistry);
  }

  private static void assertNamed(Page page, String service) {
    assertThat(
            page.locator(".trouble")
                .filter(new Locator.FilterOptions().setHasText(service))
                .first())
        .isVisible();
    assertThat(page.locator("#state")).hasText("needs attention");
  }

  private static void assertMended(Page page, Relay relay) throws Exception {
    relay.mend();
    assertThat(page.locator(".trouble")).hasCount(0);
    assertThat(Tab.card(page, "Tables")).containsText("up to date");
  }
}
