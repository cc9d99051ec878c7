package dev.accrue.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.broker.EmbeddedBroker;
import dev.accrue.compiler.StartsServers;
import dev.accrue.compiler.TestPostgres;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Types the manual's commands into a shell, with the distribution's script on the PATH: real
 * processes, embedded services and signals. Each line that the manual shows must start a line of
 * the command's output. A block of code that begins with a file's name in a comment is that file.
 */
@StartsServers
class GuidesTest {
  private static final String NEXT = "--- next command";
  private static final Pattern BLOCK = Pattern.compile("(?s)```(\\w+)\n(.*?)```");
  private static final Pattern FILE = Pattern.compile("(?s)(?:#|--) (\\S+\\.\\w+)\n(.*)");

  private record Step(String command, List<String> shown) {}

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "getting-started.md",
        "guides/from-dbt.md",
        "guides/why-not-streaming.md",
        "guides/sizing.md",
        "guides/upgrading.md"
      })
  void commandsDoWhatThePageSays(String page) throws Exception {
    follow(page, Map.of());
  }

  @Test
  void firstDeploymentWorksOnKafkaAndPostgres() throws Exception {
    TestPostgres postgres = TestPostgres.shared();
    try (EmbeddedBroker broker = EmbeddedBroker.start(directory.resolve("kafka"));
        Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()))) {
      admin.createTopics(List.of(new NewTopic("orders", 2, (short) 1))).all().get();
      follow(
          "guides/deploy.md",
          Map.of(
              "KAFKA_BROKERS",
              broker.bootstrapServers(),
              "PGHOST",
              "127.0.0.1",
              "PGPORT",
              String.valueOf(postgres.port()),
              "PGDATABASE",
              postgres.newDatabase(),
              "PGUSER",
              TestPostgres.USER,
              "DBT_ENV_SECRET_PASSWORD",
              "not-checked"));
    }
  }

  private void follow(String page, Map<String, String> variables) throws Exception {
    List<Step> steps = steps(Files.readString(Cli.ROOT.resolve("docs").resolve(page)));
    assertThat(steps).hasSizeGreaterThan(4);
    String script =
        steps.stream()
            .map(step -> "echo '" + NEXT + "'\n" + checked(step.command()))
            .collect(joining("\n"));
    Path output = directory.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-c", script)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("DBT_") || name.startsWith("ACCRUE_"));
    builder.environment().merge("PATH", install().toString(), (old, own) -> own + ":" + old);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("JAVA_OPTS", "-XX:TieredStopAtLevel=1");
    builder.environment().put("HOME", directory.toString());
    builder.environment().putAll(variables);

    Process shell = builder.start();
    try {
      assertThat(shell.waitFor(2 * Cli.PATIENCE.toSeconds(), TimeUnit.SECONDS))
          .as(Files.readString(output))
          .isTrue();
    } finally {
      shell.descendants().forEach(ProcessHandle::destroyForcibly);
      shell.destroyForcibly();
    }

    String printed = Files.readString(output);
    assertThat(printed).doesNotContain("exit code", "error", "warning", "\tat ");
    String[] outputs = printed.split(NEXT + "\n", -1);
    for (int i = 0; i < steps.size(); i++) {
      for (String line : steps.get(i).shown()) {
        assertThat(outputs[i + 1])
            .as(steps.get(i).command())
            .containsPattern("(?m)^" + Pattern.quote(line));
      }
    }
  }

  /** The shell goes on after a failure, so that it still stops the stream. */
  private static String checked(String command) {
    return command.endsWith("&") ? command : command + " || echo \"exit code $?\"";
  }

  private List<Step> steps(String page) throws IOException {
    List<Step> steps = new ArrayList<>();
    for (MatchResult block : BLOCK.matcher(page).results().toList()) {
      Matcher file = FILE.matcher(block.group(2));
      if (file.matches()) {
        Path text = Files.writeString(directory.resolve("file-" + steps.size()), file.group(2));
        steps.add(new Step("cp '" + text + "' " + file.group(1), List.of()));
      } else if (block.group(1).equals("console")) {
        for (String line : block.group(2).lines().toList()) {
          if (line.startsWith("$ ")) {
            steps.add(new Step(line.substring(2), new ArrayList<>()));
          } else {
            steps.get(steps.size() - 1).shown().add(line);
          }
        }
      }
    }
    return steps;
  }

  /** Lays out an installation whose one jar points at the classes under test. */
  private Path install() throws IOException {
    Path bin = Files.createDirectories(directory.resolve("home/bin"));
    for (String file : List.of("accrue", "streaming.options")) {
      Files.copy(Path.of("src/main/dist/bin", file), bin.resolve(file));
    }
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest
        .getMainAttributes()
        .put(
            Attributes.Name.CLASS_PATH,
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .map(entry -> Path.of(entry).toUri().toString())
                .collect(joining(" ")));
    Path jar = Files.createDirectories(directory.resolve("home/lib")).resolve("accrue.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    return bin;
  }
}
