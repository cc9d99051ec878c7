package dev.accrue.warehouse.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.TableInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TablesContractTest extends Contract {
  @Test
  void identityLastsUntilTheTableIsMadeAgain() {
    assertThat(warehouse.describe(name("weekly-table"))).isEmpty();
    TableSpec table = create("weekly-table", Layout.NONE, ID, DAY);
    TableInfo first = warehouse.describe(table.name()).orElseThrow();
    assertThat(first.kind()).isEqualTo(TableInfo.Kind.TABLE);
    assertThat(first.columns()).containsExactly(ID, DAY);
    assertThat(warehouse.list(schema)).containsExactly(table.name());

    warehouse.create(table);
    warehouse.execute("alter table " + sql("weekly-table") + " add column total bigint");
    warehouse.execute("insert into " + sql("weekly-table") + " (total) values (1)");
    warehouse.close();
    warehouse = open();
    assertThat(warehouse.describe(table.name()).orElseThrow().identity())
        .isEqualTo(first.identity());
    assertThat(rows(table)).containsExactly(row(null, null, 1L));

    warehouse.drop(table.name());
    warehouse.drop(table.name());
    warehouse.create(table);
    assertThat(warehouse.describe(table.name()).orElseThrow().identity())
        .isNotEqualTo(first.identity());
  }

  @Test
  void nameCanBecomeAnyKindWhileViewsAboveItSurvive() {
    write(new Destination.Appended(create("source", Layout.NONE, ID)), List.of(row(1L)));
    warehouse.replace(name("model"), new Definition.Table(plus(0), Layout.NONE));
    warehouse.execute("create view " + sql("above") + " as select id from " + sql("model"));
    warehouse.execute(
        "create view "
            + sql("top")
            + " as select a.id from "
            + sql("above")
            + " as a cross join "
            + sql("model")
            + " as m");
    List<Definition> kinds =
        List.of(
            new Definition.Table(plus(1), Layout.NONE),
            new Definition.View(plus(2), false),
            new Definition.View(plus(3), true),
            new Definition.MaterializedView(plus(4), Layout.NONE, Map.of()),
            new Definition.Table(plus(5), Layout.NONE));

    for (int i = 0; i < kinds.size(); i++) {
      warehouse.replace(name("model"), kinds.get(i));
      assertThat(rows("top")).containsExactly(row(2L + i));
    }
    assertThat(warehouse.list(schema)).noneMatch(table -> table.name().contains("__accrue"));
  }

  @Test
  void failedReplacementLeavesTheOldTable() {
    write(new Destination.Appended(create("source", Layout.NONE, ID)), List.of(row(1L)));
    assertThat(warehouse.replace(name("model"), new Definition.Table(plus(1), Layout.NONE)).rows())
        .isEqualTo(1);

    String broken = "select nonsense from " + sql("source");
    for (Definition definition :
        List.of(new Definition.Table(broken, Layout.NONE), new Definition.View(broken, false))) {
      assertThatThrownBy(() -> warehouse.replace(name("model"), definition))
          .isExactlyInstanceOf(AccrueException.class)
          .hasMessageContaining("nonsense");
      assertThat(rows("model")).containsExactly(row(2L));
    }
  }

  @Test
  void tableCanBeRebuiltFromItself() {
    write(new Destination.Appended(create("source", Layout.NONE, ID)), List.of(row(1L)));

    warehouse.replace(name("source"), new Definition.Table(plus(1), Layout.NONE));

    assertThat(rows("source")).containsExactly(row(2L));
  }

  @Test
  void refreshBringsAMaterializedViewUpToDate() {
    create("source", Layout.NONE, ID);
    var view = new Definition.MaterializedView(plus(1), Layout.NONE, Map.of());
    warehouse.replace(name("model"), view);
    warehouse.execute("insert into " + sql("source") + " values (1)");

    warehouse.refresh(name("model"), view);

    assertThat(rows("model")).containsExactly(row(2L));
  }

  @Test
  void transactionIsAllOrNothing() {
    create("source", Layout.NONE, ID);
    String insert = "insert into " + sql("source") + " values (1), (2) -- a comment";

    assertThatThrownBy(
            () ->
                warehouse.transact(
                    List.of(insert, "delete from " + sql("missing") + " where true")))
        .isExactlyInstanceOf(AccrueException.class);
    assertThat(rows("source")).isEmpty();
    assertThat(warehouse.transact(List.of(insert, insert)).rows()).isEqualTo(4);
  }

  @Test
  void readOnlyQueryReadsButNeverWrites() {
    write(new Destination.Appended(create("source", Layout.NONE, ID)), List.of(row(1L)));
    String delete = "delete from " + sql("source") + " where true";
    List<Batch> read = new ArrayList<>();

    warehouse.queryReadOnly(
        "-- a; comment\nwith t as (select id, ';' as s from "
            + sql("source")
            + ") select * from t;\n",
        read::add);
    for (String writes :
        List.of(
            delete,
            "select 1; commit; " + delete,
            "select 1); commit; " + delete + "; (select 1",
            "drop table " + sql("source"),
            "with d as (" + delete + " returning id) select * from d")) {
      assertThatThrownBy(() -> warehouse.queryReadOnly(writes, read::add))
          .isExactlyInstanceOf(AccrueException.class);
    }

    assertThat(read).singleElement().extracting(Batch::rows).isEqualTo(List.of(row(1L, ";")));
    assertThat(rows("source")).containsExactly(row(1L));
  }

  private String plus(int amount) {
    return "select id + " + amount + " as id from " + sql("source") + " -- ends in a comment";
  }
}
