package dev.accrue.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.accrue.cli.command.Commands;
import dev.accrue.cli.host.Invocation;
import dev.accrue.schemas.TestDirectories;
import dev.accrue.schemas.TestKafka;
import dev.accrue.schemas.TestRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;

/** Runs commands in this JVM, as a user in some directory would. */
public final class Cli {
  /** The repository; tests run in their module's directory. */
  public static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  /** Long enough for any machine; no test measures time. */
  public static final Duration PATIENCE = Duration.ofMinutes(4);

  private final Path directory;
  private final Map<String, String> environment = new HashMap<>();

  public record Result(int code, String out, String err) {
    public JsonNode json() {
      try {
        return JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build()
            .readTree(out);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private Cli(Path directory) {
    this.directory = directory;
  }

  public static Cli in(Path directory) {
    return new Cli(directory);
  }

  /** A user in a project named {@code test} that has no models yet. */
  public static Cli inNewProject(Path directory) {
    return in(directory).write("dbt_project.yml", "name: test\nprofile: test\n");
  }

  /** Spares the project a broker and a registry of its own, which take seconds to start. */
  public Cli onSharedKafka() throws IOException {
    Path file = directory.resolve("accrue.yml");
    return write(
        "accrue.yml",
        (Files.exists(file) ? Files.readString(file) : "")
            + ("kafka: {bootstrap.servers: '" + TestKafka.shared().bootstrapServers() + "'}\n")
            + ("schema_registry: {url: '" + TestRegistry.shared().url() + "'}\n"));
  }

  public Cli with(String variable, String value) {
    environment.put(variable, value);
    return this;
  }

  public Cli write(String file, String text) {
    TestDirectories.write(directory.resolve(file), text);
    return this;
  }

  public Result run(String... arguments) {
    return start(arguments).await();
  }

  /** Runs a command that must succeed. */
  public Result ok(String... arguments) {
    Result result = run(arguments);
    assertThat(result.code()).as(result.out() + result.err()).isZero();
    return result;
  }

  /** A query's rows as lines of CSV. */
  public List<String> rows(String sql) {
    return ok("query", sql, "--format", "csv").out().lines().skip(1).toList();
  }

  public Running start(String... arguments) {
    return new Running(new Invocation(List.of(arguments), directory, environment, false));
  }

  /** A command on a thread of its own. Closing it presses Ctrl-C. */
  public static final class Running implements AutoCloseable {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final FutureTask<Integer> code;
    private final Thread thread;

    private Running(Invocation invocation) {
      code = new FutureTask<>(() -> Commands.run(invocation, out, err));
      thread = new Thread(code, "command");
      thread.start();
    }

    /** Waits until standard error holds a match, and returns that. */
    public String awaitErr(String pattern) {
      Awaitility.await().atMost(PATIENCE).until(() -> code.isDone() || matcher(pattern).find());
      Matcher found = matcher(pattern);
      assertThat(found.find()).as("'%s' in: %s", pattern, err.toString(UTF_8)).isTrue();
      return found.group();
    }

    private Matcher matcher(String pattern) {
      return Pattern.compile(pattern).matcher(err.toString(UTF_8));
    }

    public Result await() {
      try {
        int exit = code.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        return new Result(exit, out.toString(UTF_8), err.toString(UTF_8));
      } catch (Exception e) {
        thread.interrupt();
        throw new AssertionError("the command didn't end: " + err.toString(UTF_8), e);
      }
    }

    public Result stop() {
      thread.interrupt();
      return await();
    }

    @Override
    public void close() {
      stop();
    }
  }
}
