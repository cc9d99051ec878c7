package dev.accrue.engine.stream;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.UUID;

/**
 * An instance's own directory for stores, and the id that Kafka knows it by. A restart takes the
 * same one again, and so needs no rebalance; a second instance on the machine takes the next.
 */
final class InstanceDirectory implements AutoCloseable {
  private final Path directory;
  private final FileChannel lock;
  private final String instanceId;

  private InstanceDirectory(Path directory, FileChannel lock) throws IOException {
    this.directory = directory;
    this.lock = lock;
    Path idFile = directory.resolve("instance-id");
    if (!Files.exists(idFile) || Files.size(idFile) == 0) {
      Files.writeString(idFile, UUID.randomUUID().toString());
    }
    instanceId = UUID.nameUUIDFromBytes(Files.readAllBytes(idFile)).toString();
    Files.createDirectories(stores());
  }

  static InstanceDirectory take(Path stateDirectory, String deploymentName) {
    Path all = stateDirectory.resolve("stream").resolve(deploymentName);
    try {
      for (int number = 0; ; number++) {
        Path directory = Files.createDirectories(all.resolve(Integer.toString(number)));
        FileChannel lock =
            FileChannel.open(
                directory.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (tryLock(lock)) {
          return new InstanceDirectory(directory, lock);
        }
        lock.close();
      }
    } catch (IOException e) {
      throw new AccrueException(
          ErrorCode.FILE, "can't keep state in " + all + ": " + e.getMessage(), e);
    }
  }

  private static boolean tryLock(FileChannel channel) throws IOException {
    try {
      return channel.tryLock() != null;
    } catch (OverlappingFileLockException heldInThisProcess) {
      return false;
    }
  }

  String instanceId() {
    return instanceId;
  }

  Path stores() {
    return directory.resolve("stores");
  }

  /** Deletes the stores of all other applications. */
  void keepOnly(Set<String> applicationIds) {
    try {
      for (Path store : MoreFiles.listFiles(stores())) {
        if (!applicationIds.contains(store.getFileName().toString())) {
          MoreFiles.deleteRecursively(store, RecursiveDeleteOption.ALLOW_INSECURE);
        }
      }
    } catch (IOException e) {
      throw new AccrueException(
          ErrorCode.FILE, "can't delete old stores in " + stores() + ": " + e.getMessage(), e);
    }
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
