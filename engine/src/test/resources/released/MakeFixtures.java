package dev.accrue.engine.released;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.stream.Intercepted;
import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.schemas.TestKafka;
import dev.accrue.topology.Pipeline;
import dev.accrue.topology.state.MemoryBudget;
import dev.accrue.topology.state.ReducerStore;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes the fixtures. It is run on the released commit, and need not compile on a later one. */
class MakeFixtures {
  private static final Path OUT = Path.of("src/test/resources/released");

  @Test
  void make(@TempDir Path directory) throws Exception {
    List<byte[]> events =
        Files.readAllLines(OUT.resolve("events.jsonl")).stream()
            .map(e -> e.getBytes(UTF_8))
            .toList();
    Path files = OUT.resolve("project");
    Map<String, Ledger.Entry> entries = new ConcurrentSkipListMap<>();
    try (TestWorkspace project = TestWorkspace.in(directory);
        Stream<Path> walk = Files.walk(files)) {
      for (Path file : walk.filter(Files::isRegularFile).toList()) {
        project.write(files.relativize(file).toString(), Files.readString(file));
      }
      project.wrapWarehouse(
          Intercepted.by(
              (method, arguments, proceed) -> {
                Object result = proceed.call();
                Object value = result instanceof Optional<?> some ? some.orElse(null) : result;
                value = value instanceof Writer.Committed commit ? commit.entry() : value;
                if (value instanceof Ledger.Entry entry) {
                  entries.put(entry.name() + "/" + (1000 + entry.revision()), entry);
                }
                return result;
              }));
      String topic = TestKafka.shared().createTopic("sales", 2);
      // An earlier version of a model, whose generation is then retired.
      TestKafka.shared().send(topic, 0, events.subList(0, 4));
      catchUp(project.workspace("{except: jam}"));
      catchUp(project.workspace());
      TestKafka.shared().send(topic, 1, events.subList(4, 8));
      catchUp(project.workspace());
      List<String> lines = new ArrayList<>();
      for (Ledger.Entry entry : entries.values()) {
        boolean last =
            project
                .workspace()
                .warehouse()
                .ledger(project.workspace().controlSchema())
                .read(entry.name())
                .equals(Optional.of(entry));
        lines.add(
            new ObjectMapper()
                .writeValueAsString(
                    new TreeMap<>(
                        Map.of(
                            "name",
                            entry.name(),
                            "revision",
                            entry.revision(),
                            "state",
                            entry.state(),
                            "final",
                            last))));
      }
      Files.write(OUT.resolve("ledger.jsonl"), lines);
      records(project.workspace(), events, directory.resolve("stores"));
    }
  }

  private static void catchUp(Workspace workspace) {
    try (StreamService stream = StreamService.start(workspace, StreamOptions.DEFAULT)) {
      stream.awaitIdle();
    }
  }

  private static void records(Workspace workspace, List<byte[]> events, Path stores)
      throws Exception {
    Family family =
        workspace.compiled().families().stream()
            .filter(f -> f.models().contains("by_shop"))
            .findFirst()
            .orElseThrow();
    var decoder =
        EventDecoders.create(
            workspace.compiled().source(family.source()),
            family.inputs(),
            () -> null,
            Dialect.DUCKDB);
    // With a budget of one byte, each commit goes to disk.
    try (Pipeline pipeline = new Pipeline(family, 2, stores, 1, decoder)) {
      pipeline.send(0, events.subList(0, 2));
      pipeline.send(0, events.subList(2, 4));
      pipeline.send(1, events.subList(4, 8));
      pipeline.commit();
      // One commit lists reducer 0's records, then reducer 1's.
      List<byte[]> packs = pipeline.packs();
      for (int reducer = 0; reducer < 2; reducer++) {
        write("packs-" + reducer, packs.subList(reducer * 3, reducer * 3 + 3));
        write("changelog-" + reducer, pipeline.store(reducer).log());
      }
      write("changes", pipeline.changes());
    }
    for (int reducer = 0; reducer < 2; reducer++) {
      Path from = stores.resolve("r" + reducer);
      Path to = Files.createDirectories(OUT.resolve("rocksdb-" + reducer));
      // Opening it again is what a restart does.
      new ReducerStore(from, new MemoryBudget(1), (key, value) -> {}).close();
      try (Stream<Path> files = Files.list(from)) {
        for (Path file :
            files
                .filter(f -> !f.getFileName().toString().matches("LOG.*|LOCK|OPTIONS.*"))
                .toList()) {
          Files.copy(file, to.resolve(file.getFileName()));
        }
      }
    }
  }

  private static void write(String name, List<byte[]> records) throws Exception {
    Files.write(
        OUT.resolve(name + ".hex"), records.stream().map(HexFormat.of()::formatHex).toList());
  }
}
