package dev.accrue.engine.differential;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.Placement;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.jobs.SteppedStream;
import dev.accrue.engine.workspace.TestWorkspace;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.TestKafka;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** One invented project, fed in rounds and compared with the oracle after each. */
final class Trial {
  private static final List<Dialect> ENGINES = List.of(Dialect.DUCKDB, Dialect.POSTGRES);

  /** What differed, each with all that is needed to see it again. */
  final List<String> findings = new ArrayList<>();

  /** How many models each kind of job kept, and how many of all had rows in the end. */
  final Map<String, Integer> counts = new TreeMap<>();

  private final long seed;
  private final Dice dice;
  private final Dialect dialect;
  private final Dialect target;
  private final List<Model> models;
  private final Set<String> skipped = new HashSet<>();

  /** Any four seeds in a row have each pair of dialect and target. */
  Trial(long seed, int modelCount, boolean chains) {
    this(seed, modelCount, chains, ENGINES.get((int) (seed % 2)));
  }

  Trial(long seed, int modelCount, boolean chains, Dialect dialect) {
    this.seed = seed;
    dice = new Dice(seed);
    this.dialect = dialect;
    target = ENGINES.get((int) (seed / 2 % 2));
    models = Models.invent(dice, dialect, modelCount, chains);
  }

  void run(Path directory, boolean onBroker, int rounds) throws SQLException {
    String topic =
        onBroker ? TestKafka.shared().createTopic("events", Delivery.PARTITIONS) : "events";
    try (TestWorkspace project = write(directory, topic);
        Oracle oracle = Oracle.of(dialect, models)) {
      Workspace workspace = project.workspace();
      workspace.warehouse().execute("create schema if not exists shop");
      workspace.warehouse().execute("create table shop.people (who bigint, team text)");
      Events events = new Events(dice);
      try (Delivery delivery =
          onBroker
              ? new BrokerDelivery(project, topic, dice)
              : new DirectDelivery(new SteppedStream(project, workspace), dice)) {
        for (int round = 1; round <= rounds; round++) {
          for (String change : changesToPeople(round)) {
            oracle.execute(change.replace("shop.", ""));
            workspace.warehouse().execute(change);
          }
          // A late round is small, so that most keys and partitions are out of a job's scope.
          List<Events.Event> sent =
              events.next(round == 1 ? dice.between(1, 60) : dice.between(1, 8));
          List<Delivery.Placed> placed =
              sent.stream()
                  .map(
                      event ->
                          new Delivery.Placed(
                              dice.between(0, Delivery.PARTITIONS - 1), event.json()))
                  .toList();
          oracle.add(sent, placed);
          delivery.deliver(placed);
          compare(workspace, oracle, round, round == rounds);
        }
      }
    } catch (AccrueException | AssertionError e) {
      String message = String.valueOf(e.getMessage());
      findings.add(
          this
              + message
              + models.stream()
                  .filter(m -> message.matches("(?s).*\\b" + m.name() + "\\b.*"))
                  .limit(1)
                  .map(this::chain)
                  .collect(joining()));
    }
  }

  private TestWorkspace write(Path directory, String topic) {
    TestWorkspace project = TestWorkspace.in(directory);
    project.write(
        "accrue.yml", "dialect: " + dialect.adapterType() + "\npublish_interval: 100ms\n");
    Map<String, Object> output =
        target == Dialect.POSTGRES
            ? TestPostgres.shared().profile(TestPostgres.shared().newDatabase())
            : Map.of("type", "duckdb", "path", ":memory:", "config_options", Map.of("threads", 1));
    project.write(
        "profiles.yml",
        "test: {target: only, outputs: {only: " + new ObjectMapper().valueToTree(output) + "}}");
    project.write(
        "models/sources.yml",
        """
        sources:
          - name: shop
            tables:
              - name: people
              - name: events
                config: {event_time: seen, meta: {accrue: {topic: %s, format: json}}}
                columns: [%s]
        """
            .formatted(
                topic,
                Events.ATTRIBUTES.stream()
                    .map(
                        each ->
                            "{name: '"
                                + each.field().name()
                                + "', data_type: '"
                                + (dialect == Dialect.BIGQUERY
                                    ? BigQueryText.type(each.type())
                                    : each.type())
                                + "'}")
                    .collect(joining(", "))));
    models.forEach(model -> project.write("models/" + model.name() + ".sql", model.file()));
    return project;
  }

  private List<String> changesToPeople(int round) {
    if (round == 1) {
      return List.of(
          "insert into shop.people values (1, 'a'), (2, 'a'), (3, null), (null, 'b'), (7, 'x')");
    }
    int who = dice.between(0, 4);
    return dice.oneIn(2)
        ? List.of()
        : List.of(
            dice.pick(
                "update shop.people set team = 'B' where who = " + who,
                "delete from shop.people where who = " + who,
                "insert into shop.people values (" + who + ", 'x')"));
  }

  private void compare(Workspace workspace, Oracle oracle, int round, boolean last)
      throws SQLException {
    for (Model model : models) {
      if (model.parents().stream().anyMatch(skipped::contains)) {
        skipped.add(model.name());
      }
      if (!model.isStored() || skipped.contains(model.name())) {
        continue;
      }
      TableName table = workspace.project().node(model.name()).table();
      List<List<Object>> rows =
          workspace.warehouse().query("select * from " + target.quote(table)).rows();
      Placement placement = workspace.compiled().placement(model.name());
      String job = placement.runsIn() + " " + placement.job();
      Optional<String> difference = oracle.difference(model, rows);
      assertThat(placement.toString()).as(model.name()).doesNotContain("can't be analysed");
      if (model.sql().contains(Oracle.WITH_PLACES)
          && placement.runsIn() != Placement.RunsIn.STREAM) {
        // A warehouse job breaks ties as its engine does.
        skipped.add(model.name());
      } else if (Set.of("as_written", "run").contains(placement.job())) {
        // As under dbt, such a table keeps the rows that its SELECT no longer gives.
        difference.ifPresent(stale -> skipped.add(model.name()));
      } else if (difference.isPresent()) {
        skipped.add(model.name());
        findings.add(this + "round " + round + ", " + job + ": " + difference.get() + chain(model));
      } else if (last) {
        counts.merge(job, 1, Integer::sum);
        for (Family family : workspace.compiled().families()) {
          family.rollups().stream()
              .filter(rollup -> rollup.model().equals(model.name()))
              .forEach(
                  rollup ->
                      counts.merge(
                          family.chainTo(rollup.grouping()).size() + " steps", 1, Integer::sum));
        }
        counts.merge(rows.isEmpty() ? "without rows" : "with rows", 1, Integer::sum);
      }
    }
  }

  @Override
  public String toString() {
    return "seed " + seed + ", " + dialect.adapterType() + " on " + target.adapterType() + ": ";
  }

  private String chain(Model model) {
    return "\n-- "
        + model.name()
        + " "
        + model.file()
        + models.stream()
            .filter(other -> model.parents().contains(other.name()))
            .map(this::chain)
            .collect(joining());
  }
}
