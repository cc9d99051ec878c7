package dev.accrue.cli.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.cli.Main;
import dev.accrue.schemas.TestKafka;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** One copy of the project with its own state, on which {@code accrue stream} runs as a process. */
final class Machine implements AutoCloseable {
  final Cli cli;

  private final Path directory;
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();
  private Process process;
  private FutureTask<Long> copier;

  Machine(Path directory) throws IOException {
    this.directory = Files.createDirectories(directory);
    cli = Cli.in(directory);
  }

  Machine start() throws IOException {
    output.reset();
    process = Jvm.running(directory, Main.class.getName(), "stream").start();
    InputStream printed = process.getInputStream();
    copier = new FutureTask<>(() -> printed.transferTo(output));
    new Thread(copier, "output of " + directory.getFileName()).start();
    return this;
  }

  /** What the running or last stream has printed. */
  String output() {
    return output.toString(UTF_8);
  }

  boolean hasEndedByItself() {
    return process != null && !process.isAlive();
  }

  void assertNotEndedByItself() {
    assertThat(hasEndedByItself()).as("%s ended: %s", this, output()).isFalse();
  }

  /** Waits for the stream to stop, and returns its exit code. */
  int awaitEnd() throws InterruptedException {
    assertThat(process.waitFor(Scenario.PATIENCE.toSeconds(), TimeUnit.SECONDS))
        .as("%s goes on: %s", this, output())
        .isTrue();
    TestKafka.await(copier);
    keepOutput();
    int code = process.exitValue();
    process = null;
    return code;
  }

  void kill() throws IOException, InterruptedException {
    assertNotEndedByItself();
    signal("KILL");
    awaitEnd();
  }

  void stop() throws IOException, InterruptedException {
    assertNotEndedByItself();
    signal("TERM");
    awaitEnd();
  }

  void pause() throws IOException, InterruptedException {
    signal("STOP");
  }

  void wake() throws IOException, InterruptedException {
    signal("CONT");
  }

  /** From now on each write to a file fails, as on a full disk. It needs Linux's prlimit. */
  void fillDisk() throws IOException, InterruptedException {
    run("prlimit", "--pid", Long.toString(process.pid()), "--fsize=0:");
  }

  void makeRoom() throws IOException, InterruptedException {
    run("prlimit", "--pid", Long.toString(process.pid()), "--fsize=unlimited:");
  }

  Path state() {
    return directory.resolve(".accrue");
  }

  void wipeState() throws IOException {
    Utils.delete(state().toFile());
  }

  /** Overwrites a stretch in the middle of each of the stores' files, or cuts the file short. */
  int corruptState(Random random) throws IOException {
    List<Path> files;
    // A process that is killed just after a wipe has not made the directory again.
    try (Stream<Path> all = Files.walk(Files.createDirectories(state()))) {
      files =
          all.filter(Files::isRegularFile)
              .filter(file -> file.toString().contains("/stores/"))
              .sorted()
              .toList();
    }
    for (Path file : files) {
      byte[] bytes = Files.readAllBytes(file);
      for (int at = bytes.length / 2; at < Math.min(bytes.length, bytes.length / 2 + 16); at++) {
        bytes[at] = (byte) random.nextInt();
      }
      Files.write(file, random.nextInt(4) == 0 ? Arrays.copyOf(bytes, bytes.length / 2) : bytes);
    }
    return files.size();
  }

  /** For whoever looks into a failed scenario. */
  private void keepOutput() {
    try {
      Files.write(directory.resolveSibling(this + ".out"), output.toByteArray(), CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void signal(String name) throws IOException, InterruptedException {
    run("sh", "-c", "kill -" + name + " " + process.pid());
  }

  private static void run(String... command) throws IOException, InterruptedException {
    assertThat(new ProcessBuilder(command).start().waitFor())
        .as(List.of(command).toString())
        .isZero();
  }

  @Override
  public void close() {
    if (process != null) {
      TestKafka.await(process.destroyForcibly().onExit());
      keepOutput();
      process = null;
    }
  }

  @Override
  public String toString() {
    return directory.getFileName().toString();
  }
}
