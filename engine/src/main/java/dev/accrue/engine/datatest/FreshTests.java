package dev.accrue.engine.datatest;

import com.google.common.base.Ascii;
import com.google.common.base.Stopwatch;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.OvertakenException;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.materialize.ModelRunner;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.worker.TaskControl;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Writer;
import dev.accrue.warehouse.cost.Budget;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the data tests of the models that have changed, at the project's pace and within its budget.
 */
public final class FreshTests {
  /** A test of whole tables takes at most a twentieth of the time. */
  private static final int REST = 20;

  private static final Duration GLANCE = Duration.ofMillis(200);
  private static final int LONGEST_MESSAGE = 500;
  private static final String BUDGET_NAME = "tests";

  /**
   * A test's last result.
   *
   * @param inputs what its tables were when it last ran; empty if it has to see all rows again
   * @param notBefore when it may next read whole tables
   */
  record Known(TestStatus status, String definition, String inputs, Instant notBefore) {}

  /** The ledger's entry. */
  record Stored(long epoch, Map<String, Known> tests) {}

  private final Workspace workspace;
  private final Budget budget;
  private final long dailyBytes;
  private final ChangedRows changedRows;
  private final Supplier<Function<TableName, Optional<String>>> versions;
  private final Stopwatch sinceRound = Stopwatch.createStarted();

  /**
   * {@code versions} gives, for each table that the stream writes, a text that changes whenever it
   * does.
   */
  public FreshTests(
      Workspace workspace,
      Budget budget,
      long dailyBytes,
      ChangedRows changedRows,
      Supplier<Function<TableName, Optional<String>>> versions) {
    this.workspace = workspace;
    this.budget = budget;
    this.dailyBytes = dailyBytes;
    this.changedRows = changedRows;
    this.versions = versions;
  }

  /** The last results of the tests that the project still has, as any process sees them. */
  public static List<TestStatus> status(Workspace workspace) {
    Project project = workspace.project();
    List<Node> tests =
        project.nodes(Node.Kind.TEST).stream()
            .filter(
                test ->
                    project.settings().testInterval().isPresent()
                        && test.config().accrue().flag("stream", true))
            .toList();
    Map<String, Known> known =
        tests.isEmpty()
            ? Map.of()
            : entry(workspace.control()).value().map(Stored::tests).orElse(Map.of());
    return tests.stream()
        .flatMap(test -> Stream.ofNullable(known.get(test.id())))
        .map(Known::status)
        .toList();
  }

  private static TypedEntry<Stored> entry(Control control) {
    return control.entry("tests", Stored.class);
  }

  /** Runs the tests at the project's interval. */
  public void run(TaskControl task) {
    Optional<Duration> interval = workspace.project().settings().testInterval();
    for (; interval.isPresent() && task.goesOn(); Pause.of(GLANCE)) {
      if (isDue(interval.get())) {
        runNow(task::goesOn);
      }
    }
  }

  private synchronized boolean isDue(Duration interval) {
    return sinceRound.elapsed().compareTo(interval) >= 0;
  }

  /**
   * Runs those whose tables have changed, if this instance leads and the budget allows. A failure
   * to do so is reported, and stops nothing.
   */
  public synchronized void runNow(BooleanSupplier goesOn) {
    OptionalLong epoch = changedRows.epoch();
    if (epoch.isEmpty() || changedRows.tests().isEmpty() || !budget.allows(BUDGET_NAME)) {
      return;
    }
    sinceRound.reset().start();
    long billedBefore = workspace.warehouse().bytesBilledOnThisThread();
    try {
      round(
          epoch.getAsLong(),
          goesOn,
          () -> dailyBytes / 2 - (workspace.warehouse().bytesBilledOnThisThread() - billedBefore));
    } catch (OvertakenException e) {
      // A later leader runs them.
    } catch (AccrueException e) {
      if (goesOn.getAsBoolean()) {
        workspace
            .reporter()
            .warn(
                new Diagnostic(
                    "the stream's tests couldn't run: " + e.diagnostic().reason(), null, null));
      }
    } finally {
      budget.record(BUDGET_NAME, workspace.warehouse().bytesBilledOnThisThread() - billedBefore);
    }
  }

  private void round(long epoch, BooleanSupplier goesOn, LongSupplier bytesLeft) {
    TypedEntry<Stored> entry = entry(workspace.control());
    Revision<Stored> before =
        entry.read().orElseGet(() -> entry.create(new Stored(epoch, Map.of())));
    if (before.value().epoch() > epoch) {
      throw OvertakenException.byNewerLeader();
    }
    // Read before any notes are claimed, so that a change in between is looked at next time.
    Function<TableName, Optional<String>> version = versions.get();
    Map<String, Known> results = new LinkedHashMap<>(before.value().tests());
    Map<StreamTest, String> inputs = new LinkedHashMap<>();
    for (StreamTest test : changedRows.tests()) {
      List<String> seen =
          test.tables().stream().flatMap(table -> version.apply(table.table()).stream()).toList();
      inputs.put(test, seen.isEmpty() ? "" : DerivedNames.hash(seen + configuration(test)));
    }
    results
        .keySet()
        .retainAll(
            inputs.keySet().stream().map(test -> test.test().id()).collect(Collectors.toSet()));
    Set<StreamTest> due = new LinkedHashSet<>();
    inputs.forEach(
        (test, now) -> {
          Known known = results.get(test.test().id());
          if (!now.isEmpty() && (known == null || !known.inputs().equals(now))) {
            due.add(test);
          }
        });
    Map<TableName, ChangedRows.Claim> claims = new HashMap<>();
    due.stream()
        .flatMap(test -> Stream.ofNullable(test.rowByRow()))
        .forEach(table -> claims.computeIfAbsent(table.name(), changedRows::claim));
    inputs.forEach(
        (test, now) -> {
          // Notes are looked at once, by all the tests of their table.
          ChangedRows.Claim claim =
              test.rowByRow() == null ? null : claims.get(test.rowByRow().name());
          if (goesOn.getAsBoolean() && (claim != null || due.contains(test))) {
            results.compute(
                test.test().id(),
                (id, known) ->
                    canRun(test)
                        ? attempt(
                            test,
                            known,
                            now,
                            claim == null ? null : claim.rows(),
                            bytesLeft.getAsLong())
                        : null);
          }
        });
    if (goesOn.getAsBoolean() && !results.equals(before.value().tests())) {
      try (Writer writer = entry.writer(List.of())) {
        entry.commit(
            writer,
            before,
            new Stored(epoch, results),
            claims.values().stream().map(ChangedRows.Claim::release).toList());
      }
      results.forEach((id, result) -> announce(before.value().tests().get(id), result.status()));
    }
  }

  /** A table or a view may still be waiting for its first build. */
  private boolean canRun(StreamTest test) {
    return Stream.concat(test.tables().stream(), workspace.project().parents(test.test()).stream())
        .distinct()
        .allMatch(
            node -> node.isEphemeral() || workspace.warehouse().describe(node.table()).isPresent());
  }

  private static String configuration(StreamTest test) {
    return test.test().code() + test.test().check() + test.test().config().values();
  }

  /**
   * A result that was found with another test, or other notes, says nothing of the unchanged rows.
   */
  private String definition(StreamTest test) {
    return DerivedNames.hash(
        configuration(test)
            + (test.rowByRow() == null ? "" : changedRows.identity(test.rowByRow().name())));
  }

  private Known attempt(
      StreamTest test,
      @Nullable Known known,
      String inputs,
      @Nullable String changed,
      long mostBytes) {
    Instant start = Instant.now();
    ModelRunner.Log noLog = new ModelRunner.Log() {};
    DataTest.Status status = DataTest.Status.ERROR;
    long failures = 0;
    String message = null;
    String definition = definition(test);
    try {
      DataTest query = new DataTest(workspace, workspace.project(), test.test(), noLog);
      if (known != null
          && changed != null
          && known.definition().equals(definition)
          && stillPasses(query, test, known, changed)) {
        return new Known(
            status(test, DataTest.Status.PASS, 0, true, null),
            known.definition(),
            inputs,
            known.notBefore());
      } else if (known != null && start.isBefore(known.notBefore())) {
        return new Known(known.status(), known.definition(), "", known.notBefore());
      }
      long bytes = query.estimateBytes();
      if (bytes > 0 && bytes > mostBytes) {
        throw new AccrueException(
            ErrorCode.TEST_FAILED,
            "it would bill " + bytes + " bytes, and the tests may take half of daily_budget");
      }
      DataTest.Result result = query.run(noLog);
      status = result.status();
      failures = result.failures();
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      message =
          Ascii.truncate(DeadLetters.storable(e.diagnostic().reason()), LONGEST_MESSAGE, "...");
    }
    Instant end = Instant.now();
    return new Known(
        status(test, status, failures, false, message),
        definition,
        message == null ? inputs : "",
        end.plus(Duration.between(start, end).multipliedBy(REST)));
  }

  /**
   * A changed row may have changed again since, so a bad one only calls for a look at the table.
   */
  private boolean stillPasses(DataTest query, StreamTest test, Known known, String changed) {
    TestStatus last = known.status();
    try {
      return !known.inputs().isEmpty()
          && last.status() == DataTest.Status.PASS
          && last.failures() == 0
          && !query.findsAny(test.model().table(), withAllColumns(test, changed));
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException needsTheTable) {
      return false;
    }
  }

  /** Translation spells out a star, so the columns that decide nothing have to be there too. */
  private String withAllColumns(StreamTest test, String changed) {
    Dialect dialect = workspace.warehouse().dialect();
    List<Column> deciding = Objects.requireNonNull(test.rowByRow()).columns();
    return workspace.compiled().columns(test.model().name()).stream()
        .map(
            column ->
                (deciding.contains(column)
                        ? ""
                        : "cast(null as " + TypeNames.write(dialect, column.type()) + ") as ")
                    + dialect.quote(column.name()))
        .collect(Collectors.joining(", ", "(select ", " from " + changed + " as changed)"));
  }

  private static TestStatus status(
      StreamTest test,
      DataTest.Status status,
      long failures,
      boolean onChangedRows,
      @Nullable String message) {
    return new TestStatus(
        test.test().name(),
        test.model().name(),
        status,
        failures,
        Instant.now().truncatedTo(ChronoUnit.MILLIS),
        onChangedRows,
        message);
  }

  private void announce(@Nullable Known before, TestStatus now) {
    if (now.status() != (before == null ? DataTest.Status.PASS : before.status().status())) {
      if (now.status() == DataTest.Status.PASS) {
        workspace.reporter().line("The test " + now.test() + " passes again");
      } else {
        workspace
            .reporter()
            .warn(
                new Diagnostic(
                    now.finding(), null, "`accrue test --select " + now.test() + "` runs it now"));
      }
    }
  }
}
