package dev.accrue.engine.run;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Invocation;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.python.Values;
import dev.accrue.engine.materialize.ModelRunner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** The files under {@code target/}. Only {@code compiled/} and {@code run/} are shared with dbt. */
record Artifacts(Project project, Invocation invocation) {
  private static final int FORMAT_VERSION = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

  /** One node's SQL, gathered while it runs. */
  final class Script implements ModelRunner.Log {
    private final Node node;
    private final StringJoiner statements = new StringJoiner(";\n\n", "", ";\n").setEmptyValue("");
    private String compiled = "";

    private Script(Node node) {
      this.node = node;
    }

    @Override
    public void compiled(String select) {
      compiled = select;
    }

    @Override
    public void statement(String sql) {
      // Of a long run of microbatches, the first are enough to read.
      if (statements.length() < 1_000_000) {
        statements.add(sql);
      }
    }

    void write() {
      if (!compiled.isEmpty()) {
        writeFile(path(project, "compiled", node), compiled + "\n");
      }
      if (statements.length() > 0 && node.kind() != Node.Kind.SEED) {
        writeFile(path(project, "run", node), statements.toString());
      }
    }
  }

  Script script(Node node) {
    return new Script(node);
  }

  /**
   * As dbt lays them out: a snapshot, or a test from a YAML file, goes in a folder of that file's
   * name.
   */
  static Path path(Project project, String folder, Node node) {
    Path file =
        project
            .targetDirectory()
            .resolve(folder)
            .resolve(node.packageName())
            .resolve(project.pathInPackage(node).replace("../", ""));
    boolean sharesFile =
        node.check() != null
            || node.kind() == Node.Kind.UNIT_TEST
            || node.kind() == Node.Kind.SNAPSHOT;
    return !sharesFile
        ? file
        : file.resolve(fileName(node.config().values().text("alias", node.name())) + ".sql");
  }

  static String fileName(String name) {
    return name.replaceAll("[/\\\\:]", "_");
  }

  Path own() {
    return project.targetDirectory().resolve("accrue");
  }

  void writeManifest() {
    Map<Object, Object> nodes = Values.dict();
    Map<Object, Object> sources = Values.dict();
    Map<Object, Object> parents = Values.dict();
    Map<Object, Object> children = Values.dict();
    for (Node node : project.nodes()) {
      (node.kind() == Node.Kind.SOURCE ? sources : nodes).put(node.id(), project.describe(node));
      parents.put(node.id(), node.parents());
      children.put(node.id(), Lists.transform(project.children(node), Node::id));
    }
    writeJson(
        "manifest.json",
        Map.of("nodes", nodes, "sources", sources, "parent_map", parents, "child_map", children));
  }

  void writeResults(String file, List<Outcome> outcomes) {
    double seconds = Duration.between(invocation.startedAt(), Instant.now()).toMillis() / 1000.0;
    writeJson(
        file,
        Map.of("results", Lists.transform(outcomes, Artifacts::describe), "elapsed_time", seconds));
  }

  static Map<Object, Object> describe(Outcome outcome) {
    boolean isTest = outcome.node().kind().isTest();
    return Values.dict(
        "unique_id",
        outcome.node().id(),
        "status",
        outcome.status().toString(),
        "message",
        outcome.problem() != null ? outcome.problem().toString() : outcome.message(),
        "execution_time",
        outcome.took().toMillis() / 1000.0,
        "failures",
        isTest ? outcome.rows() : null,
        "adapter_response",
        isTest
            ? Map.of()
            : Values.dict("rows_affected", outcome.rows(), "bytes_billed", outcome.bytesBilled()));
  }

  private void writeJson(String file, Map<String, Object> content) {
    Map<Object, Object> document =
        Values.dict(
            "metadata",
            Values.dict(
                "format_version", FORMAT_VERSION,
                "command", invocation.command(),
                "invocation_id", invocation.id().toString(),
                "generated_at", Instant.now().toString(),
                "project_name", project.name(),
                "target", project.target().name(),
                "adapter_type", project.target().dialect().adapterType()));
    document.putAll(new TreeMap<>(content));
    try {
      writeFile(own().resolve(file), JSON.writeValueAsString(Values.plain(document)) + "\n");
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void writeFile(Path path, String text) {
    try {
      Path folder = path.resolveSibling("");
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      Files.write(path, text.getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new AccrueException(ErrorCode.FILE, "can't write " + path + ": " + e, e);
    }
  }
}
