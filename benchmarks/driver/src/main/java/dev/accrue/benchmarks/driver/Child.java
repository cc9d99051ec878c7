package dev.accrue.benchmarks.driver;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A process that the driver started, with what it has cost. Linux only. */
final class Child implements AutoCloseable {
  /** From the start of the process to its end. */
  record Cost(double seconds, double cpuSeconds, long peakBytes) {}

  private static final Duration LIMIT = Duration.ofMinutes(30);

  private final Process process;
  private final Path log;
  private final long startNanos = System.nanoTime();

  Child(ProcessBuilder command, Path log) throws IOException {
    this.log = log;
    process = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  static ProcessBuilder java(
      List<String> options, String classPath, String main, List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseParallelGC", "-Djava.net.preferIPv4Stack=true"));
    command.addAll(options);
    command.addAll(List.of("-cp", classPath, main));
    command.addAll(arguments);
    return new ProcessBuilder(command);
  }

  void requireAlive() throws IOException {
    if (!process.isAlive()) {
      throw failed("ended early");
    }
  }

  Cost await() throws IOException, InterruptedException {
    Duration cpu = Duration.ZERO;
    long peakBytes = 0;
    while (!process.waitFor(50, TimeUnit.MILLISECONDS)) {
      cpu = process.info().totalCpuDuration().orElse(cpu);
      peakBytes = Math.max(peakBytes, peakBytes());
      if (System.nanoTime() - startNanos > LIMIT.toNanos()) {
        throw failed("took over " + LIMIT.toMinutes() + " minutes");
      }
    }
    if (process.exitValue() != 0) {
      throw failed("ended with status " + process.exitValue());
    }
    return new Cost((System.nanoTime() - startNanos) / 1e9, cpu.toMillis() / 1e3, peakBytes);
  }

  private long peakBytes() {
    try {
      return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
          .filter(line -> line.startsWith("VmHWM:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
          .sum();
    } catch (IOException hasJustEnded) {
      return 0;
    }
  }

  private IllegalStateException failed(String how) throws IOException {
    List<String> lines = Files.readAllLines(log);
    List<String> last = lines.subList(Math.max(0, lines.size() - 40), lines.size());
    return new IllegalStateException("a process " + how + ":\n" + String.join("\n", last));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  /** Waits until the process has written the text to its log. */
  void awaitOutput(Path log, String text) throws IOException, InterruptedException {
    while (!Files.readString(log).contains(text)) {
      requireAlive();
      Thread.sleep(50);
    }
  }
}
