package dev.accrue.compiler.diagnostic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DiagnosticTest {
  @Test
  void secretsAreFoundByTheirSettingsNameOrTheirPlaceInAValue() {
    Secrets.addFrom(
        Map.of(
            "keyfile_json",
            Map.of("private_key", "first-1", "token_uri", "shown-1"),
            "basic",
            Map.of("auth.user.info", "ada:second-2"),
            "url",
            "https://ada:third/3@registry",
            "attach",
            List.of(Map.of("path", "dbname=shown-2 password=fourth-4 user=ada")),
            "sasl.jaas.config",
            "Module required password=\"fifth 5\";",
            "password",
            "postgres"));
    assertThat(
            new AccrueException(
                ErrorCode.WAREHOUSE,
                "first-1 second-2 third/3 fourth-4 fifth 5 shown-1 shown-2 postgres"))
        .hasMessage("***** ***** ***** ***** ***** shown-1 shown-2 postgres");
  }

  @Test
  void anExcerptIsOneLineWithBothEndsAndWholeCharacters() {
    for (String padding : List.of("", "a")) {
      String line =
          Excerpt.line("'\n\033" + padding + "😀".repeat(5000) + padding + "' is no date");
      assertThat(line).hasSizeLessThanOrEqualTo(240).startsWith("'  ").endsWith("' is no date");
      assertThat(new String(line.getBytes(UTF_8), UTF_8)).isEqualTo(line);
    }
  }
}
