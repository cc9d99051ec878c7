package dev.accrue.cli.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.schemas.TestDirectories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each password has a piece "zq", too short to be masked, so the message itself must omit it. */
class SecretsTest {
  @TempDir Path directory;

  @BeforeEach
  void project() {
    write("dbt_project.yml", "name: test\nprofile: test\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          schema_registry: {url: 'http://ada:zq/zq@127.0.0.1:1'} => basic.auth.user.info
          schema_registry: {url: 'http://localhost:1/zq@127.0.0.1:1'} => basic.auth.user.info
          schema_registry: {url: 'http://ada:zq#zq@127.0.0.1:1'} => basic.auth.user.info
          schema_registry: {url: 'http://ada:zq,zq@127.0.0.1:1'} => basic.auth.user.info
          schema_registry: {url: 'http://127.0.0.1:1', bearer.auth.token: zq,zq} => needs quotes
          schema_registry: {bearer.auth.token: *zq } => starts with *
          schema_registry: {bearer.auth.token: !!zq } => single quotes
          schema_registry: {bearer.auth.token: !zq!zq } => single quotes
          schema_registry: {bearer.auth.token: "a\\xzq"} => single quotes
          """)
  void aMalformedRegistrySettingIsNotQuoted(String settings, String message) throws IOException {
    write(
        "models/sources.yml",
        "sources: [{name: s, tables: [{name: t, config: {meta: {accrue: {topic: t}}}}]}]");
    write("models/m.sql", "select * from {{ source('s', 't') }}");
    write("accrue.yml", settings);
    assertFailsWithout("zq", message, "explain");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          sasl.jaas.config: 'a.Module required username=ada password=one zq;' => JAAS
          sasl.jaas.config: 'a.Module required password="one"zq";' => JAAS
          consumer.sasl.jaas.config: 'ada zq;' => JAAS
          admin.bootstrap.servers: 'ada:zq@127.0.0.1' => no user name or password
          """)
  void malformedKafkaCredentialsAreNotQuoted(String setting, String message) throws IOException {
    write(
        "models/sources.yml",
        "sources: [{name: s, tables: [{name: t, columns: [{name: n, data_type: int}], config: {meta: {accrue: {topic: t, format: json}}}}]}]");
    write(
        "accrue.yml",
        "kafka: {bootstrap.servers: '127.0.0.1:1', security.protocol: SASL_PLAINTEXT, sasl.mechanism: PLAIN, "
            + setting
            + "}");
    assertFailsWithout("zq", message, "debug");
  }

  @Test
  void aSecretThatTheWarehouseEchoesIsMasked() throws IOException {
    write(
        "profiles.yml",
        "test: {outputs: {dev: {type: duckdb, path: w.duckdb, password: 'Tr0ub4dor&3'}}}");
    write(
        "models/m.sql",
        "{{ config(materialized='table') }} select cast('Tr0ub' || '4dor&3' as int) as n");
    assertFailsWithout("Tr0ub4dor", "*****", "run");
    assertThat(directory.resolve("target/accrue/run_results.json")).content().contains("*****");
  }

  @Test
  void aHugeValueInAnErrorIsShortened() throws IOException {
    write(
        "models/m.sql",
        "{{ config(materialized='table') }} select cast(repeat('row' || chr(10), 500) || repeat('x', 90000) as int) as n");
    Cli.Result result = assertFailsWithout("x".repeat(500), "Could not convert", "run");
    assertThat(result.out() + result.err()).hasSizeLessThan(2500);
  }

  private Cli.Result assertFailsWithout(String secret, String message, String command)
      throws IOException {
    Cli.Result result = Cli.in(directory).run(command, "--debug");
    assertThat(result.code()).isNotZero();
    String printed = (result.out() + result.err()).replace(directory.toString(), "");
    assertThat(printed).contains(message).doesNotContain(secret);
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.filter(f -> f.toString().matches(".*\\.(log|json)")).toList()) {
        assertThat(Files.readString(file, ISO_8859_1)).as("%s", file).doesNotContain(secret);
      }
    }
    return result;
  }

  private void write(String file, String text) {
    TestDirectories.write(directory.resolve(file), text);
  }
}
