package dev.accrue.engine.released;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Ledger;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** The released project, with the ledger that its last run left. See the fixtures' README. */
final class Released implements AutoCloseable {
  static final String SOURCE = "19967fb33d37f346";
  static final String BY_SHOP = "f1416c29_a29f8b";
  static final String FORMER_BY_SHOP = "664d473d_27cda2";
  static final String BY_ITEM = "530c4a97_960a4d";

  private static final Path FIXTURES = Path.of("src/test/resources/released");

  private final TestWorkspace project;
  private final Workspace workspace;
  private final Ledger ledger;
  private final List<JsonNode> entries = new ArrayList<>();

  Released(Path directory) throws IOException {
    copy("project", directory);
    project = TestWorkspace.in(directory);
    workspace = project.workspace();
    ledger = workspace.warehouse().ledger(workspace.controlSchema());
    ObjectMapper json = new ObjectMapper();
    for (String line : lines("ledger.jsonl")) {
      entries.add(json.readTree(line));
    }
    entries.stream().filter(entry -> entry.get("final").asBoolean()).forEach(this::store);
  }

  Workspace workspace() {
    return workspace;
  }

  Control control() {
    return workspace.control();
  }

  Generation generation(String id) {
    return control().read().generations().stream()
        .map(standing -> standing.generation())
        .filter(generation -> generation.id().equals(id))
        .findFirst()
        .orElseThrow();
  }

  /** Puts an entry back as it was at an earlier moment. */
  void rewind(String name, int revision) {
    ledger.delete(name);
    store(
        entries.stream()
            .filter(e -> e.get("name").asText().equals(name))
            .filter(e -> e.get("revision").asInt() == revision)
            .findFirst()
            .orElseThrow());
  }

  private void store(JsonNode entry) {
    ledger.create(entry.get("name").asText(), entry.get("state").asText());
  }

  static List<byte[]> records(String name) {
    return lines(name + ".hex").stream().map(HexFormat.of()::parseHex).toList();
  }

  static List<String> lines(String file) {
    try {
      return Files.readAllLines(FIXTURES.resolve(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void copy(String folder, Path to) throws IOException {
    Path from = FIXTURES.resolve(folder);
    try (Stream<Path> files = Files.walk(from)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path copy = to.resolve(from.relativize(file).toString());
        Files.createDirectories(copy.getParent());
        Files.copy(file, copy);
      }
    }
  }

  @Override
  public void close() {
    project.close();
  }
}
