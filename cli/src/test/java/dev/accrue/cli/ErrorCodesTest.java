package dev.accrue.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.diagnostic.ErrorCode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorCodesTest {
  @TempDir Path directory;

  @Test
  void manualListsEachCodeOnce() throws Exception {
    assertThat(
            Pattern.compile("(?m)^\\| (A\\d+) \\|")
                .matcher(Files.readString(Cli.ROOT.resolve("docs/errors.md")))
                .results()
                .map(row -> row.group(1)))
        .doesNotHaveDuplicates()
        .containsExactlyElementsOf(Stream.of(ErrorCode.values()).map(ErrorCode::id).toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "select {{ 1 + | A201",
        "select {{ var('none') }} | A202",
        "select * from {{ ref('none') }} | A102",
        "select 1 from from | A602"
      })
  void errorEndsWithTheCodeOfItsKind(String sql, String code) {
    Cli cli = Cli.inNewProject(directory).write("models/m.sql", sql);
    assertThat(cli.run("run").err()).contains("models/m.sql", "= code: " + code);
    assertThat(cli.run("run", "--log-format", "json").err()).contains("\"code\":\"" + code);
  }

  @Test
  void unknownOptionHasACode() {
    assertThat(Cli.in(directory).run("run", "--nonsense").err()).contains("= code: A101");
  }
}
