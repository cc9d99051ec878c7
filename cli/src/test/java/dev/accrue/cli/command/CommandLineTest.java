package dev.accrue.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class CommandLineTest {
  private static final String VALUES =
      """
      -- a comment first
      select 9007199254740993 as id, cast('12345678901234567890.10' as decimal(30, 2)) as amount,
        timestamptz '2024-03-01 23:30:00-02' as seen, date '2024-03-01' as day,
        'a,"b"' || chr(10) || chr(27) as text, '' as empty, cast(null as int) as id, [1, 2] as list
      """;

  @TempDir Path directory;

  @Test
  void queryKeepsEveryDigitAndEveryColumnAsJson() {
    assertThat(Cli.inNewProject(directory).ok("query", VALUES, "--format", "json").out())
        .isEqualTo(
            """
            [
              {"id":9007199254740993,"amount":12345678901234567890.10,"seen":"2024-03-02T01:30:00Z",\
            "day":"2024-03-01","text":"a,\\"b\\"\\n\\u001B","empty":"","id_1":null,"list":[1,2]}
            ]
            """);
  }

  @Test
  void queryTellsNullFromEmptyAsCsv() {
    assertThat(Cli.inNewProject(directory).ok("query", VALUES, "--format=CSV").out())
        .endsWith(
            "\n9007199254740993,12345678901234567890.10,2024-03-02T01:30:00Z,2024-03-01,\"a,\"\"b\"\"\n\033\",\"\",,\"[1,2]\"\n");
  }

  @Test
  void queryAlignsATableAndSpellsOutControlCharacters() {
    String sql = "select * from (values ('a' || chr(27), 5), (null, 1000)) as t(name, n)";
    assertThat(Cli.inNewProject(directory).ok("query", sql).out())
        .isEqualTo(
            """
            name      n
            -----  ----
            a\\x1b     5
            NULL   1000
            """);
  }

  @Test
  void emptyResultIsAnEmptyArray() {
    assertThat(
            Cli.inNewProject(directory)
                .ok("query", "select 1 where false", "--format", "json")
                .out())
        .isEqualTo("[]\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      qeury                        | did you mean 'query'?
      status,--frmat               | did you mean '--format'?
      query                        | Missing required parameter: 'SQL'
      query,create table t (a int) | SELECT
      query,select nothing         | nothing
      status,--project-dir,nowhere | dbt_project.yml
      status,--target,prod         | prod
      stream                       | no streamed source
      stream,--host,0.0.0.0        | needs a token
      docs,serve                   | run 'accrue docs generate' first
      demo,--project-dir,.         | isn't empty
      demo,nothing                 | use one of changes, climate, likes
      """)
  void badInputGetsItsCauseAndNoStackTrace(String arguments, String cause) {
    Cli.Result result = Cli.inNewProject(directory).run(arguments.split(",", -1));

    assertThat(result.code()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err())
        .startsWith("error: ")
        .contains(cause)
        .doesNotContain("Exception", "\tat ");
    assertThat(directory.resolve("nowhere")).doesNotExist();
  }

  @Test
  void findsTheProjectAboveTheWorkingDirectory() {
    Cli.inNewProject(directory).write("models/one.sql", "select 1 as n").ok("run");
    assertThat(Cli.in(directory.resolve("models")).rows("select n from {{ ref('one') }}"))
        .containsExactly("1");
  }

  @Test
  void commandsThatStartAtOnceTakeTurns() {
    Cli cli =
        Cli.inNewProject(directory)
            .write("models/runs.sql", "{{ config(materialized='incremental') }} select 1 as n");
    List<Cli.Running> runs = IntStream.range(0, 4).mapToObj(i -> cli.start("run")).toList();

    assertThat(runs).allSatisfy(run -> assertThat(run.await().code()).isZero());
    assertThat(cli.rows("select count(*) from {{ ref('runs') }}")).containsExactly("4");
  }

  @Test
  void jsonLogsAreOneObjectALine() {
    Cli.Result result =
        Cli.inNewProject(directory).with("ACCRUE_LOG_FORMAT", "json").run("stream", "--until-idle");

    assertThat(result.err().lines())
        .singleElement()
        .asString()
        .matches(
            "\\{\"time\":\"[-0-9T:.]+Z\",\"level\":\"ERROR\",\"logger\":\"accrue\",\"message\":\".*no streamed source.*\"}");
  }

  @Test
  void debugGoesOnAfterAFailureAndKeepsThePasswordToItself() throws IOException {
    int port;
    try (ServerSocket closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = closed.getLocalPort();
    }
    Cli.Result result =
        Cli.inNewProject(directory)
            .onSharedKafka()
            .write(
                "profiles.yml",
                """
                test:
                  target: prod
                  outputs:
                    prod: {type: postgres, host: 127.0.0.1, port: %s, user: me, password: hunter2, dbname: db, schema: s}
                """
                    .formatted(port))
            .write(
                "models/sources.yml",
                """
                sources:
                  - name: app
                    tables:
                      - name: clicks
                        meta: {accrue: {topic: never-made, format: json}}
                        columns: [{name: id, data_type: bigint}]
                """)
            .run("debug");

    assertThat(result.code()).isEqualTo(1);
    assertThat(result.out())
        .containsPattern("FAILED +warehouse .*\n +fix: ")
        .containsPattern("ok +kafka .*never-made doesn't exist yet");
    assertThat(
            result.out()
                + result.err()
                + Files.readString(directory.resolve(".accrue/logs/accrue.log")))
        .doesNotContain("hunter2");
  }

  @Test
  void everyCommandHasAnExampleIsCompletedAndIsInTheManual() throws IOException {
    Cli cli = Cli.in(directory);
    String completion = cli.ok("completion").out();
    String manual = Files.readString(Cli.ROOT.resolve("docs/commands.md"));

    assertThat(leaves(Commands.parser(new RootCommand(), List.of())))
        .hasSizeGreaterThan(15)
        .allSatisfy(
            command -> {
              String name = command.getCommandSpec().qualifiedName();
              String help =
                  cli.ok((name.substring("accrue ".length()) + " --help").split(" ", -1)).out();
              assertThat(help.substring(help.indexOf("Examples:"))).contains(name);
              assertThat(completion)
                  .contains("_picocli_" + name.replace(' ', '_').replace("-", ""));
              assertThat(manual).contains("`" + name.substring("accrue ".length()));
              assertThat(command.getCommandSpec().options())
                  .allSatisfy(option -> assertThat(manual).contains(option.longestName()));
            });
  }

  private static Stream<CommandLine> leaves(CommandLine command) {
    return command.getSubcommands().isEmpty()
        ? Stream.of(command)
        : command.getSubcommands().values().stream().flatMap(CommandLineTest::leaves);
  }
}
