package dev.accrue.warehouse.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.services.bigquery.model.Binding;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A swap that changes a table's columns and clustering, disturbed before each of its requests. */
class TableSwapTest extends OnStandIn {
  private static final Layout CLUSTERED =
      new Layout(null, false, List.of("n"), null, List.of(), false);
  private static final List<Binding> GRANTS =
      List.of(new Binding().setRole("roles/bigquery.dataViewer").setMembers(List.of("allUsers")));

  @Test
  void pausedSwapNeverReplacesItsSuccessorsTable() {
    try (Warehouse other = open(Map.of())) {
      Ledger successor = other.ledger(BigQueryStandIn.DATASET);
      AtomicInteger untilPause = new AtomicInteger();
      for (int step = 1; untilPause.get() <= 0; step++) {
        String table = "t" + step;
        fill(table, Layout.NONE, 1);
        Ledger.Swap stale = shadow(table, CLUSTERED, 2);
        Ledger.Swap newer = shadow(table, Layout.NONE, 3);
        Ledger.Entry staleEntry = ledger.create("stale_" + step, "swapping");
        Ledger.Entry newerEntry = ledger.create("newer_" + step, "swapping");
        Runnable takeOver =
            () -> {
              successor.move(successor.read(staleEntry.name()).orElseThrow(), "retired");
              assertThat(successor.swap(List.of(newer), newerEntry, "serving")).isPresent();
            };
        before(step, untilPause, takeOver);
        ledger.swap(List.of(stale), staleEntry, "serving");
        standIn.beforeEachRequest(() -> {});

        long expected = untilPause.get() <= 0 ? 3 : 2;
        assertThat(rows(table)).as("step %s", step).containsExactly(List.of(expected));
      }
    }
  }

  @Test
  void crashedSwapIsCompletedWithItsGrants() {
    AtomicInteger untilCrash = new AtomicInteger();
    for (int step = 1; untilCrash.get() <= 0; step++) {
      String table = "t" + step;
      fill(table, Layout.NONE, 1);
      standIn.table(name(table)).policy.setBindings(GRANTS);
      List<Ledger.Swap> swaps = List.of(shadow(table, CLUSTERED, 2));
      Ledger.Entry from = ledger.create("entry_" + step, "swapping");
      untilCrash.set(step);
      standIn.beforeEachRequest(
          () -> {
            if (untilCrash.decrementAndGet() <= 0) {
              throw Refusal.invalid("the process is gone");
            }
          });
      try {
        ledger.swap(swaps, from, "serving");
      } catch (AccrueException crash) {
        assertThat(crash).hasMessageContaining("the process is gone");
      }
      standIn.beforeEachRequest(() -> {});
      ledger.swap(swaps, from, "serving");

      assertThat(ledger.read(from.name())).contains(from.next("serving"));
      assertThat(rows(table)).as("step %s", step).containsExactly(List.of(2L));
      assertThat(standIn.table(name(table)).clustering).containsExactly("n");
      assertThat(standIn.table(name(table)).policy.getBindings())
          .as("step %s", step)
          .isEqualTo(GRANTS);
    }
  }

  private void before(int request, AtomicInteger countdown, Runnable action) {
    countdown.set(request);
    standIn.beforeEachRequest(
        () -> {
          if (countdown.decrementAndGet() == 0) {
            action.run();
          }
        });
  }

  private Ledger.Swap shadow(String table, Layout layout, int value) {
    TableSpec shadow = fill(table + "_shadow_" + value, layout, value);
    return new Ledger.Swap(shadow.name(), shadow.named(name(table)));
  }

  private TableSpec fill(String table, Layout layout, int value) {
    TableSpec spec = new TableSpec(name(table), List.of(new Column("n", SqlType.INT64)), layout);
    warehouse.create(spec);
    warehouse.execute("insert into " + spec.name() + " values (" + value + ")");
    return spec;
  }
}
