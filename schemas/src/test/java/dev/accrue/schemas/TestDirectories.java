package dev.accrue.schemas;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.kafka.common.utils.Utils;

/** Directories and servers that last as long as the JVM, and go in reverse order. */
public final class TestDirectories {
  private static final Deque<AutoCloseable> OPEN = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> OPEN.forEach(open -> Utils.closeQuietly(open, "a test fixture"))));
  }

  private TestDirectories() {}

  public static Path create(String prefix) {
    try {
      Path directory = Files.createTempDirectory(prefix);
      closeAtExit(() -> Utils.delete(directory.toFile()));
      return directory;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void closeAtExit(AutoCloseable open) {
    OPEN.addFirst(open);
  }

  /** Writes a file, and the folders that lead to it. */
  public static void write(Path file, String text) {
    try {
      Files.createDirectories(file.getParent());
      Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
