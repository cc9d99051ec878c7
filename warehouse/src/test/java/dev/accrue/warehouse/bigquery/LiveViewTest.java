package dev.accrue.warehouse.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Layout;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Writer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class LiveViewTest extends OnStandIn {
  @Test
  void showsRevealedRowsOverTheTableAtNoCharge() {
    try (Writer writer = writer(totals)) {
      stageTotal(writer, 1L, 1);
      stageTotal(writer, 2L, 1);
      stageTotal(writer, 3L, 1);
      stageTotal(writer, null, 1);
      commit(writer);
      long billed = standIn.bytesBilled();

      stageTotal(writer, 1L, 2);
      stageTotal(writer, 2L, 0);
      writer.reveal(entry);
      stageTotal(writer, 1L, 3);
      stageTotal(writer, null, 4);
      writer.reveal(entry);

      assertThat(standIn.bytesBilled()).isEqualTo(billed);
      assertThat(rows("totals_live"))
          .containsExactlyInAnyOrder(List.of(1L, 3L), List.of(3L, 1L), Arrays.asList(null, 4L));
      assertThat(rows("totals")).hasSize(4).allMatch(row -> row.get(1).equals(1L));
    }
  }

  @Test
  void staleWritersRowsNeverShow() {
    Ledger.Entry start = entry;
    try (Writer stale = writer(totals);
        Writer current = writer(totals)) {
      stageTotal(stale, 1L, 1);
      stale.reveal(start);
      for (long likes : List.of(5L, 6L)) {
        stageTotal(current, 1L, likes);
        current.reveal(entry);
        commit(current);
        stageTotal(stale, 1L, likes - 3);
        stale.reveal(start);

        assertThat(rows("totals_live")).containsExactly(List.of(1L, likes));
      }
      assertThat(stale.commit(start, "", List.of())).isEmpty();
      assertThat(rows("totals")).containsExactly(List.of(1L, 6L));
    }
  }

  @Test
  void restartedWriterThatIsStillCatchingUpTakesNothingBack() {
    try (Writer crashed = writer(totals)) {
      stageTotal(crashed, 1L, 9);
      crashed.reveal(entry);
    }
    entry = ledger.move(entry, "taken over").orElseThrow();
    try (Writer restarted = writer(totals)) {
      restarted.reveal(entry);
      stageTotal(restarted, 1L, 4);
      commit(restarted);
    }

    assertThat(rows("totals")).containsExactly(List.of(1L, 4L));
    assertThat(rows("totals_live")).containsExactly(List.of(1L, 9L));
  }

  @Test
  void swapDropsTheOverlayAndDeletingTheEntryLeavesNoStaging() {
    try (Writer old = writer(totals)) {
      stageTotal(old, 1L, 9);
      old.reveal(entry);
    }
    warehouse.replace(
        name("shadow"), new Definition.Table("select 1 as user_id, 20 as likes", Layout.NONE));

    assertThat(
            ledger.swap(
                List.of(new Ledger.Swap(name("shadow"), totals.table())),
                ledger.create("next", ""),
                ""))
        .isPresent();
    assertThat(rows("totals_live")).containsExactly(List.of(1L, 20L));

    ledger.delete("test");
    ledger.delete("next");
    assertThat(warehouse.list(BigQueryStandIn.DATASET))
        .containsExactlyInAnyOrder(
            name("totals"), name("totals_live"), name("_accrue_ledger_v1_swap_job"));
  }

  @Test
  void viewOutlivesItsStagingTable() {
    try (Writer writer = writer(totals)) {
      stageTotal(writer, 1L, 9);
      writer.reveal(entry);
      commit(writer);
    }

    ledger.delete("test");

    assertThat(rows("totals_live")).containsExactly(List.of(1L, 9L));
  }

  @Test
  void usersOwnViewOfThatNameIsLeftAlone() {
    warehouse.replace(name("totals_live"), new Definition.View("select 42 as mine", false));

    try (Writer writer = writer(totals)) {
      stageTotal(writer, 1L, 1);
      writer.reveal(entry);
    }

    assertThat(rows("totals_live")).containsExactly(List.of(42L));
  }
}
