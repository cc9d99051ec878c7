package dev.accrue.cli.faults;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Processes on the tests' class path, tuned to start cheaply, since most are soon killed. */
final class Jvm {
  private Jvm() {}

  static ProcessBuilder running(Path directory, String mainClass, String... arguments) {
    List<String> java =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            // A small heap, so that a stream that piles up events during an outage fails.
            "-Xmx384m",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Duser.timezone=Pacific/Chatham",
            // Native libraries are unpacked there, and a killed process leaves them behind.
            "-Djava.io.tmpdir=" + directory.getParent(),
            "-cp",
            System.getProperty("java.class.path"),
            mainClass);
    return new ProcessBuilder(Stream.concat(java.stream(), Stream.of(arguments)).toList())
        .directory(directory.toFile())
        .redirectErrorStream(true);
  }
}
