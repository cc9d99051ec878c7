package dev.accrue.engine.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.run.DbtProject.Setting;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SeedTest {
  @TempDir Path dir;

  @ParameterizedTest
  @EnumSource(names = {"DUCKDB", "POSTGRES"})
  void eachColumnTakesTheFirstTypeThatFitsAllOfIt(Setting setting) {
    try (DbtProject project = new DbtProject(dir, setting)) {
      project
          .write(
              "seeds/p.yml",
              "seeds: [{name: s, config: {column_types: {ZIP: text, net: 'decimal(6,2)'}}}]")
          .write(
              "seeds/s.csv",
              """
              n,big,id,x,d,t,ok,ip,country,zip,net
              007,1,1,1,2024-02-29,2024-02-29 00:00:00,TRUE,192.168.100.200,NA,01234,1.4999999999999998
              NULL,3000000000,123456789012345678901,2.5,,2024-03-01 01:02:03,false,10.100.100.100,null,,
              """)
          .build();
      assertThat(project.rows("s"))
          .containsExactly(
              "7,1,1,1.0,2024-02-29,2024-02-29T00:00,true,192.168.100.200,NA,01234,1.50",
              "null,3000000000,123456789012345678901,2.5,null,2024-03-01T01:02:03,false,10.100.100.100,null,null,null");
    }
  }

  @Test
  void aFileThatDbtLoadsGivesDbtsRows() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project
          .write("seeds/empty_cells.csv", "a,b\n1,2\n,\n3\n\n5,6\n")
          .write("seeds/header_again.csv", "a,b\nx,y\na,b\n#c,d\n")
          .write("seeds/bars.csv", "tags\na|b\nc|d\n")
          .write("seeds/unnamed.csv", ",n,n\n0,1,2\n")
          .write("seeds/spaced.csv", "a, b\nx, y\n")
          .build();

      assertThat(project.rows("empty_cells"))
          .containsExactly("1,2", "null,null", "3,null", "null,null", "5,6");
      assertThat(project.rows("header_again")).containsExactly("x,y", "a,b", "#c,d");
      assertThat(project.query("select tags from {{ ref('bars') }}")).containsExactly("a|b", "c|d");
      assertThat(project.query("select n_2, n, a from {{ ref('unnamed') }}"))
          .containsExactly("2,1,0");
      assertThat(project.rows("spaced")).containsExactly("x, y");
      assertThat(project.said())
          .contains("seeds/empty_cells.csv:3", "the one column 'tags'", "[a, n, n_2]");
    }
  }

  @Test
  void aFileThatDbtLoadsGetsDbtsTypes() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project
          .write(
              "seeds/s.csv",
              """
              whole,money,share,iso,mixed,us,comma,missing
              1.0,"$1,200.50",5%,2024-03-01T10:00:00.5+02:00,2024-03-01,03/25/2024,"1,5",NA
              2e1,-€3,10%,20240301T10Z,2024-03-01 10:00:00,03/26/2024,"2,5",1
              """)
          .build();

      assertThat(project.rows("s"))
          .containsExactly(
              "1,1200.5,5,2024-03-01T08:00:00.500,2024-03-01,03/25/2024,15,NA",
              "20,-3.0,10,2024-03-01T10:00,2024-03-01 10:00:00,03/26/2024,25,1");
      assertThat(project.said())
          .contains("column 'us' is loaded as text", "'1,5' is loaded as a number")
          .doesNotContain("'money'");
    }
  }

  @Test
  void aSpreadsheetsExportLoadsLikeTheCleanFile() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project
          .write("seeds/clean.csv", "day,price,name\n2024-01-31,1234.5,\"a;b\"\n2024-02-01,2,c\n")
          .write(
              "seeds/saved.CSV",
              "\uFEFFPrices\r\n\r\nday;price;name\r\n31.01.2024;1.234,5;\"a;b\"\r\n;;\r\n01.02.2024;2;c\r\n")
          .write("seeds/unclear.csv", "day\n03/04/2024\n")
          .write("seeds/bare.csv", "a,b\n")
          .build();
      assertThat(project.rows("saved"))
          .containsExactly("2024-01-31,1234.5,a;b", "2024-02-01,2.0,c")
          .isEqualTo(project.rows("clean"));
      assertThat(project.rows("unclear")).containsExactly("03/04/2024");
      assertThat(project.said()).contains("loaded as text", "seeds/unclear.csv:2");
      assertThat(project.rows("bare")).isEmpty();
    }
  }

  @Test
  void theCellThatMakesAColumnTextIsNamed() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project.write("seeds/s.csv", "name,price\na,1.5\nb,(2.25)\n").build();

      assertThat(project.rows("s")).containsExactly("a,1.5", "b,(2.25)");
      assertThat(project.said())
          .contains("column 'price'", "seeds/s.csv:3")
          .doesNotContain("'name'");
    }
  }

  @Test
  void monthNamesAndTypographicNumbersKeepTheirTypes() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project
          .write(
              "seeds/s.csv",
              """
              day;moment;price;n;phone;name
              4 Mar 2024;March 4, 2024 10:30;1 234,50;\u22127;555 123 456;4 Marbles 2024
              05-APR-2024;Apr 5 2024;\u22122,25;1\u202f000;555 123 457;5 Junipers 2024
              """)
          .build();

      assertThat(project.rows("s"))
          .containsExactly(
              "2024-03-04,2024-03-04T10:30,1234.5,-7,555 123 456,4 Marbles 2024",
              "2024-04-05,2024-04-05T00:00,-2.25,1000,555 123 457,5 Junipers 2024");
    }
  }

  @Test
  void whatAKilledLoadLeftIsRemovedByTheNext() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      Workspace workspace = project.write("seeds/s.csv", "n\n1").workspace();
      Warehouse warehouse = workspace.warehouse();
      Ledger ledger = warehouse.ledger(workspace.controlSchema());
      TableName seed = workspace.project().node("s").table();
      for (String name : List.of("s__accrue_0123456789ab", "other__accrue_ba9876543210")) {
        warehouse.create(
            new TableSpec(
                seed.sibling(name), warehouse.query("select 1 as n").columns(), Layout.NONE));
      }
      ledger.create("seed_0123456789ab", "");
      ledger.create("seed_ba9876543210", "");

      project.build();

      assertThat(warehouse.list(seed.schema()))
          .extracting(TableName::name)
          .containsExactlyInAnyOrder("s", "other__accrue_ba9876543210");
      assertThat(ledger.read("seed_0123456789ab")).isEmpty();
      assertThat(ledger.read("seed_ba9876543210")).isPresent();
    }
  }

  @Test
  void aBadRowIsNamedAndLeavesTheOldTable() {
    try (DbtProject project = new DbtProject(dir, Setting.DUCKDB)) {
      project
          .write("seeds/p.yml", "seeds: [{name: s, config: {column_types: {n: int}}}]")
          .write("seeds/s.csv", "n\n1")
          .build();
      assertThat(project.write("seeds/s.csv", "n\n2\nmany").failureOf("s"))
          .startsWith("seeds/s.csv:3: column 'n'");
      assertThat(project.rows("s")).containsExactly("1");
      Workspace workspace = project.workspace();
      assertThat(workspace.warehouse().list(workspace.project().target().schema())).hasSize(1);
    }
  }
}
