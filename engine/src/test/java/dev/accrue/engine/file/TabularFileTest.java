package dev.accrue.engine.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.type.SqlType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TabularFileTest {
  private static final List<SqlType> TYPES =
      List.of(SqlType.DATE, SqlType.STRING, SqlType.decimal(8, 2));

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "day,shop,price\n2024-03-04,\"a, b\",1234.50\n2024-03-25,c,\n",
        "\uFEFFday,shop,price\r\n2024-03-04,\"a, b\",1234.50\r\n2024-03-25,c,NA",
        "day;shop;price\n04.03.2024;a, b;1.234,50\n25.03.2024;c;\n",
        "sep=;\nday;shop;price\n04/03/2024;a, b;1234,5\n25/03/2024;c;\n",
        "day\tshop\tprice\n3/4/2024\ta, b\t1,234.50\n3/25/2024\tc\t\n",
        "day|shop|price\n4 March 2024|a, b|1 234.5\n2024/03/25|c|null\n",
        "Sales, by shop\n\nday,shop,price\n2024-03-04,\"a, b\",1234.50\n\n,,\n2024-03-25,c,\n\n",
        "Sales,,\n,,\nday,shop,price\n2024-03-04,\"a, b\",1234.50\n# a note\n2024-03-25,c,\n",
        "day, shop, price\n2024-03-04, \"a, b\", 1234.50\n2024-03-25, c, \n",
        "day,,shop,price,\n2024-03-04,,\"a, b\",1234.50,\n2024-03-25,,c,,\n",
        ",day,shop,price\n0,2024-03-04,\"a, b\",1234.50\n1,2024-03-25,c,\n",
        "\"day\",\"shop\",\"price\"\r\"2024-03-04\",\"a, b\",\"1234.50\"\r\"2024-03-25\",\"c\",\"\"\r"
      })
  void sameTableHoweverItWasSaved(String text) throws IOException {
    String expected = "[day, shop, price] 2024-03-04 a, b 1234.50 2024-03-25 c null";
    assertThat(read(text, List.of())).isEqualTo(expected);
    assertThat(read(text, List.of("day", "shop", "price"))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "2024-03-04,\"two/lines\",1//2024-03-05,a,x | sales.csv:5: column 'price': 'x'",
        "2024-03-04,a,1/2024-03-04,a, b,1 | sales.csv:3: the row has 4 cells",
        "2024-03-04,a,1/2024-03-04,a | sales.csv:3: the row has 2 cells",
        "2024-03-04,a,1/2024-03-04,\"a,1/2024-03-04,a,1 | sales.csv:3: a quote is never closed",
        "03-04-2024,a,1 | sales.csv:2: column 'day': '03-04-2024' is ambiguous",
        "13-04-2024,a,1/04-13-2024,a,1 | mixes day-first and month-first",
        "2024-03-04,a,\"1,230\" | sales.csv:2: column 'price': '1,230' is ambiguous"
      })
  void faultIsNamedWithItsLine(String rows, String message) {
    assertThatThrownBy(() -> read("day,shop,price\n" + rows.replace('/', '\n'), List.of()))
        .hasMessageContaining(message);
  }

  @Test
  void pointGroupsThousandsWhereTheColumnHasDecimalCommas() throws IOException {
    assertThat(read("day;shop;price\n;a;1.250\n;b;0,5\n", List.of()))
        .endsWith("a 1250.00 null b 0.50");
    assertThat(read("day;shop;price\n;a;1.250\n;b;0.5\n", List.of()))
        .endsWith("a 1.25 null b 0.50");
  }

  @Test
  void singleColumnKeepsItsSeparators() throws IOException {
    Path file = Files.writeString(directory.resolve("a.csv"), "note\na;b\nc|d\n\"\"\"\"\n");
    try (TabularFile table = TabularFile.open(file, "a.csv", null, List.of("note"))) {
      assertThat(table.header()).containsExactly("note");
      assertThat(table.next()).isTrue();
      assertThat(table.text(0)).isEqualTo("a;b");
    }
  }

  @Test
  void otherEncodingIsRefusedAtItsLine() throws IOException {
    Path file = Files.writeString(directory.resolve("a.csv"), "a,b\n1,x\n2,café\n", ISO_8859_1);
    assertThatThrownBy(() -> TabularFile.open(file, "a.csv", null, List.of()))
        .hasMessageContaining("a.csv:3: the file is not UTF-8");
  }

  private String read(String text, List<String> expected) throws IOException {
    Path file = Files.writeString(directory.resolve("sales.csv"), text);
    try (TabularFile table = TabularFile.open(file, "sales.csv", null, expected)) {
      List<String> values = new ArrayList<>(List.of(table.header().toString()));
      while (table.next()) {
        for (int column = 0; column < TYPES.size(); column++) {
          values.add(String.valueOf(table.value(column, TYPES.get(column))));
        }
      }
      return String.join(" ", values);
    }
  }
}
