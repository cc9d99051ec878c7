package dev.accrue.warehouse.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import java.time.LocalDate;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LedgerContractTest extends Contract {
  @Test
  void entryMovesOnlyFromWhereItIs() {
    String state = "{\"plan\": \"it's \\\"quoted\\\" \\n\n 😀 ?\"}";
    assertThat(ledger.read("a")).isEmpty();
    assertThat(warehouse.list(schema)).isEmpty();

    Ledger.Entry first = ledger.create("a", "one");
    assertThat(ledger.create("a", "other")).isEqualTo(first);
    Ledger.Entry second = ledger.move(first, state).orElseThrow();

    assertThat(second).isEqualTo(new Ledger.Entry("a", first.revision() + 1, state));
    assertThat(ledger.move(first, "stale")).isEmpty();
    assertThat(ledger.read("a")).contains(second);
    assertThat(warehouse.query(ledger.select("a")).rows())
        .containsExactly(row("a", second.revision(), state));
  }

  @Test
  void deletedEntryStaysFencedWhenItIsMadeAgain() {
    Ledger.Entry old = ledger.create("a", "old");
    ledger.delete("a");

    assertThat(ledger.read("a")).isEmpty();
    assertThat(ledger.move(old, "stale")).isEmpty();
    ledger.create("a", "new");
    assertThat(ledger.move(old, "stale")).isEmpty();
  }

  @Test
  void identityLastsUntilTheControlSchemaIsMadeAgain() {
    String first = warehouse.identity(schema);
    ledger.create("a", "");
    warehouse.close();
    warehouse = open();
    assertThat(warehouse.identity(schema)).isEqualTo(first);

    warehouse.execute("drop schema " + dialect.quote(schema) + " cascade");
    assertThat(warehouse.identity(schema)).isNotEqualTo(first);
  }

  @Test
  void ofRacingWritersOneCreatesAndOneMoves() {
    List<Ledger.Entry> created = race(i -> warehouse.ledger(schema).create("a", "by " + i));
    assertThat(new HashSet<>(created)).hasSize(1);

    List<Optional<Ledger.Entry>> moved = race(i -> ledger.move(created.get(0), "by " + i));
    assertThat(moved).filteredOn(Optional::isPresent).containsExactly(ledger.read("a"));
  }

  @Test
  void swapPutsShadowsInPlaceAndKeepsViews() {
    write(new Destination.Appended(create("same", Layout.NONE, ID)), List.of(row(1L)));
    write(new Destination.Appended(create("wider", Layout.NONE, ID)), List.of(row(1L)));
    warehouse.replace(name("above"), new Definition.View("select id from " + sql("wider"), false));
    Layout byDay = partitioned(DAY, Layout.Granularity.DAY, true);
    LocalDate day = LocalDate.of(2024, 1, 1);
    List<Ledger.Swap> swaps =
        List.of(
            shadow("same", Layout.NONE, row(2L), ID),
            shadow("wider", byDay, row(3L, day), ID, DAY),
            shadow("fresh", Layout.NONE, row(4L), ID));
    Ledger.Entry stale = ledger.create("swap", "");
    Ledger.Entry entry = ledger.move(stale, "ready").orElseThrow();

    assertThat(ledger.swap(swaps, stale, "swapped")).isEmpty();
    assertThat(rows("wider")).containsExactly(row(1L));
    assertThat(ledger.swap(swaps, entry, "swapped")).contains(entry.next("swapped"));

    assertThat(rows("same")).containsExactly(row(2L));
    assertThat(rows(swaps.get(1).table())).containsExactly(row(3L, day));
    assertThat(rows("fresh")).containsExactly(row(4L));
    assertThat(warehouse.describe(name("above")).orElseThrow().columns()).containsExactly(ID);
    assertThat(warehouse.list(schema)).noneMatch(table -> table.name().endsWith("_shadow"));
  }

  private Ledger.Swap shadow(String table, Layout layout, List<Object> row, Column... columns) {
    TableSpec shadow = create(table + "_shadow", layout, columns);
    write(new Destination.Appended(shadow), List.of(row));
    return new Ledger.Swap(shadow.name(), shadow.named(name(table)));
  }

  private static <T> List<T> race(Function<Integer, T> runner) {
    return IntStream.range(0, 4)
        .mapToObj(
            i ->
                CompletableFuture.supplyAsync(
                    () -> runner.apply(i), task -> new Thread(task).start()))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }
}
