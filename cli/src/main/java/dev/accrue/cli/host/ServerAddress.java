package dev.accrue.cli.host;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Where a command server is and how each side proves itself. The host has a token too: a killed
 * host leaves its file behind, and whoever gets the port next must not be sent a user's
 * environment.
 */
record ServerAddress(int port, String clientToken, String hostToken) {
  private static final String FORMAT = "accrue door 1";

  static ServerAddress random(int port) {
    return new ServerAddress(port, token(), token());
  }

  private static String token() {
    byte[] bytes = new byte[32];
    new SecureRandom().nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }

  static Path file(Path projectDirectory) {
    return projectDirectory.resolve(Workspace.STATE_DIRECTORY).resolve("door");
  }

  /** Nothing if there is no server, or none that this user and this version can use. */
  static Optional<ServerAddress> read(Path file) {
    try {
      List<String> lines = Files.readAllLines(file, US_ASCII);
      return lines.size() == 4 && lines.get(0).equals(FORMAT)
          ? Optional.of(
              new ServerAddress(Integer.parseInt(lines.get(1)), lines.get(2), lines.get(3)))
          : Optional.empty();
    } catch (IOException | NumberFormatException e) {
      return Optional.empty();
    }
  }

  void write(Path file) throws IOException {
    // A temporary file is readable by its owner alone from the moment that it exists.
    Path draft = Files.createTempFile(file.getParent(), "door", null);
    Files.write(draft, List.of(FORMAT, Integer.toString(port), clientToken, hostToken), US_ASCII);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public String toString() {
    return "the command server at port " + port;
  }
}
