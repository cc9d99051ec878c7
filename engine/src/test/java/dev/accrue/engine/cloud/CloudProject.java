package dev.accrue.engine.cloud;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.project.Selection;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.produce.FileProducer;
import dev.accrue.engine.run.Outcome;
import dev.accrue.engine.run.RunRequest;
import dev.accrue.engine.run.Runner;
import dev.accrue.engine.stream.StreamOptions;
import dev.accrue.engine.stream.StreamService;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.schemas.TestKafka;
import dev.accrue.warehouse.bigquery.BigQueryStandIn;
import dev.accrue.warehouse.redshift.RedshiftStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A project from the test resources, or else the examples, with a stand-in for its warehouse. */
final class CloudProject implements AutoCloseable {
  static final Path RESOURCES = Path.of("src/test/resources");
  private static final Path EXAMPLES = Path.of("../examples");

  final TestWorkspace files;
  final BigQueryStandIn bigQuery;
  final RedshiftStandIn redshift;

  CloudProject(String name, Dialect target, Path directory) throws IOException {
    files = TestWorkspace.in(directory);
    Path own = RESOURCES.resolve("projects").resolve(name);
    Path original = Files.exists(own) ? own : EXAMPLES.resolve(name);
    try (Stream<Path> paths = Files.walk(original)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        files.write(original.relativize(file).toString(), Files.readString(file));
      }
    }
    bigQuery = target == Dialect.BIGQUERY ? new BigQueryStandIn() : null;
    redshift = target == Dialect.REDSHIFT ? new RedshiftStandIn() : null;
    Object output = bigQuery != null ? bigQuery.profile() : redshift.profile();
    var profiles = Map.of(name, Map.of("target", "cloud", "outputs", Map.of("cloud", output)));
    files.write("profiles.yml", new ObjectMapper().writeValueAsString(profiles));
  }

  /** Gives the source a topic of this test's own, and has the stream publish often. */
  void useTopic(String topic) throws IOException {
    Path sources = files.directory().resolve("models/sources.yml");
    String own = TestKafka.shared().createTopic(topic, 2);
    Files.writeString(
        sources, Files.readString(sources).replace("topic: " + topic, "topic: " + own));
    configure("accrue.yml", "publish_interval: 200ms");
  }

  void configure(String file, String setting) throws IOException {
    Files.writeString(files.directory().resolve(file), setting + "\n", StandardOpenOption.APPEND);
  }

  void produce(String source, String csv) throws IOException {
    files.write("events.csv", csv);
    FileProducer.send(
        files.workspace(), source, files.directory().resolve("events.csv"), "events.csv");
  }

  StreamService stream() {
    return StreamService.start(files.workspace(), StreamOptions.DEFAULT);
  }

  void catchUp() {
    try (StreamService stream = stream()) {
      stream.awaitIdle();
    }
  }

  void run(RunRequest.Task task, boolean fullRefresh) throws InterruptedException {
    List<Outcome> outcomes = new CopyOnWriteArrayList<>();
    boolean passed =
        new Runner(files.workspace(), RunRequest.of(task, Selection.ALL, fullRefresh))
            .run(outcomes::add);
    assertThat(passed).as("%s", outcomes).isTrue();
  }

  /** The rows of a model's table, or with a suffix those of the view beside it. */
  List<List<Object>> rows(String columns, String model, String suffix) {
    TableName table = files.workspace().project().node(model).table();
    Dialect dialect = bigQuery != null ? Dialect.BIGQUERY : Dialect.REDSHIFT;
    return files.rows(
        "select " + columns + " from " + dialect.quote(table.sibling(table.name() + suffix)));
  }

  @Override
  public void close() throws IOException {
    files.close();

    if (bigQuery != null) {
      bigQuery.close();
    } else {
      redshift.close();
    }
  }
}
