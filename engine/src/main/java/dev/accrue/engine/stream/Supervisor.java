package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.backfill.Claim;
import dev.accrue.engine.commit.Shift;
import dev.accrue.engine.commit.StreamContext;
import dev.accrue.engine.generation.Generation;
import dev.accrue.engine.generation.Phase;
import dev.accrue.engine.generation.Roster;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.Standing;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.land.Lander;
import dev.accrue.engine.publish.Publisher;
import dev.accrue.engine.topic.Pause;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.topology.stream.FamilyStream;
import dev.accrue.topology.stream.StreamSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an instance's workers in line with the ledger. Every instance folds and reduces; the one
 * that leads also lands, publishes, runs the warehouse jobs and cleans up.
 */
final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final Duration GLANCE = Duration.ofMillis(100);

  /** Why the instance runs. */
  enum Purpose {
    STREAM,
    /** For a command that waits for the lander or for a new generation, while no stream runs. */
    ERRAND
  }

  /** A worker is replaced when what it was started {@code from} changes. */
  private record Post(String name, Object from) {}

  private final Purpose purpose;
  private final StreamOptions options;
  private final Berth berth;
  private final BooleanSupplier leads;
  private final Consumer<RuntimeException> onFailure;
  private final Map<Post, Worker> workers = new ConcurrentHashMap<>();
  private final Map<String, FamilyStream> streams = new ConcurrentHashMap<>();

  /** Families about to get a new generation, and the ids of the old ones that this will replace. */
  private record Rebuild(List<Family> families, Set<String> outgoing) {}

  private volatile Rebuild rebuild = new Rebuild(List.of(), Set.of());

  private volatile StreamContext context;
  private Sweeper sweeper;
  private String version;
  private boolean jobsArePrepared;
  private Set<String> applications = Set.of("");

  Supervisor(
      StreamContext context,
      Purpose purpose,
      StreamOptions options,
      Berth berth,
      BooleanSupplier leads,
      Consumer<RuntimeException> onFailure) {
    this.context = context;
    this.purpose = purpose;
    this.options = options;
    this.berth = berth;
    this.leads = leads;
    this.onFailure = onFailure;
    sweeper = new Sweeper(context.workspace(), context.control(), context.topics(), berth);
    version = context.control().openRoster().version();
  }

  StreamContext context() {
    return context;
  }

  void expectRebuildOf(List<Family> families) {
    rebuild =
        new Rebuild(
            families,
            context.control().generations().stream()
                .map(Standing::generation)
                .filter(old -> families.stream().anyMatch(old::sharesATableWith))
                .map(Generation::id)
                .collect(Collectors.toSet()));
  }

  List<String> troubles() {
    return workers.values().stream().flatMap(worker -> worker.trouble().stream()).sorted().toList();
  }

  /** Reads the ledger once, and starts and stops workers to match. */
  synchronized void align() {
    Roster roster = context.control().openRoster();
    if (!roster.version().equals(version)) {
      follow(roster.version());
    }
    List<Standing> generations = context.control().generations();
    boolean leading = leads.getAsBoolean();
    Map<Post, Supplier<Worker>> wanted = posts(roster, generations, leading);
    stop(post -> !wanted.containsKey(post));
    if (leading && !jobsArePrepared) {
      context.jobs().prepare();
    }
    jobsArePrepared = leading;
    wanted.forEach(
        (post, worker) -> workers.computeIfAbsent(post, missing -> worker.get().start()));
    Set<String> live =
        generations.stream()
            .filter(standing -> standing.phase() != Phase.RETIRED)
            .map(standing -> standing.generation().applicationId())
            .collect(Collectors.toSet());
    if (!live.equals(applications)) {
      berth.keepOnly(live);
      applications = live;
    }
    if (leading) {
      sweeper.sweep(roster, generations);
    }
  }

  synchronized void stopAll() {
    stop(post -> true);
  }

  /**
   * A refresh has brought another version of the project, whose jobs the files may now describe.
   */
  private void follow(String newVersion) {
    Workspace workspace = context.workspace().reload();
    try {
      Generation.version(workspace.compiled());
      context =
          new StreamContext(
              workspace,
              context.control(),
              context.topics(),
              new Jobs(workspace, context.budget()),
              context.budget(),
              context.goals(),
              context.stalls());
      sweeper = new Sweeper(workspace, context.control(), context.topics(), berth);
      jobsArePrepared = false;
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      workspace
          .reporter()
          .warn(
              new Diagnostic(
                  "warehouse jobs go on as they were, since the project no longer compiles: "
                      + e.getMessage(),
                  null,
                  null));
    }
    version = newVersion;
  }

  private Map<Post, Supplier<Worker>> posts(
      Roster roster, List<Standing> generations, boolean leading) {
    StreamContext now = context;
    Map<Post, Supplier<Worker>> posts = new LinkedHashMap<>();
    Map<String, SourceState> sources = new HashMap<>();
    for (String key : roster.sources()) {
      SourceState source = now.control().source(key).require().value();
      sources.put(key, source);
      if (leading && (purpose == Purpose.STREAM || now.goals().containsKey(key))) {
        want(
            posts,
            "landing " + source.definition().name(),
            List.of(version, source.definition()),
            onFailure,
            shift -> new Lander(now, source, options.allowInvalid()).run(shift));
      }
    }
    List<Generation> running =
        generations.stream()
            .filter(standing -> standing.phase().streams())
            .filter(standing -> purpose == Purpose.STREAM || (leading && isAwaited(standing)))
            .map(Standing::generation)
            .toList();
    for (Generation generation : running) {
      SourceState source = sources.get(generation.source());
      if (source == null) {
        continue;
      }
      StreamSettings settings =
          generation
              .settings(now.topics().properties(), berth.stores(), berth.instanceId())
              .withFamilies(Math.max(1, now.workspace().compiled().families().size()));
      Consumer<RuntimeException> failed = failure -> generationFailed(generation, failure);
      want(
          posts,
          "streaming " + generation.models(),
          List.of(generation.id(), source.definition()),
          failed,
          shift -> stream(generation, source, settings, shift));
      if (leading) {
        want(
            posts,
            "publishing " + generation.models(),
            List.of(generation.id(), version),
            failed,
            shift ->
                new Publisher(now, generation, () -> isRestored(generation))
                    .run(shift, settings.changesTopic()));
      }
    }
    if (leading && purpose == Purpose.STREAM) {
      want(
          posts,
          "running warehouse jobs",
          version,
          onFailure,
          shift -> {
            now.jobs().runDue();
            shift.heldUpBy(null);
          });
    }
    return posts;
  }

  /** An errand runs only what it has built, so that the trouble it is to mend can't stop it. */
  private boolean isAwaited(Standing standing) {
    Rebuild now = rebuild;
    return standing.published().tables().isEmpty()
        && !now.outgoing().contains(standing.generation().id())
        && now.families().stream().anyMatch(standing.generation()::sharesATableWith);
  }

  private void want(
      Map<Post, Supplier<Worker>> posts,
      String name,
      Object from,
      Consumer<RuntimeException> failed,
      Consumer<Shift> task) {
    Workspace workspace = context.workspace();
    posts.put(
        new Post(name, from),
        () -> new Worker(name, task, failed, workspace.reporter(), workspace.exclusive()));
  }

  private void stream(
      Generation generation, SourceState source, StreamSettings settings, Shift shift) {
    Workspace workspace = context.workspace();
    StreamedSource definition = source.definition();
    Supplier<EventDecoder> decoders =
        () ->
            EventDecoders.create(
                definition,
                generation.family().inputs(),
                workspace::registry,
                workspace.warehouse().dialect());
    try (FamilyStream stream = FamilyStream.start(generation.family(), settings, decoders)) {
      streams.put(generation.id(), stream);
      while (shift.goesOn()) {
        Optional<AccrueException> failure = stream.failure();
        if (failure.isPresent()) {
          throw failure.get();
        }
        shift.heldUpBy(stream.waitingFor().orElse(null));
        Pause.of(GLANCE);
      }
    } finally {
      streams.remove(generation.id());
    }
  }

  private boolean isRestored(Generation generation) {
    FamilyStream stream = streams.get(generation.id());
    return stream != null && stream.state() == FamilyStream.State.RUNNING;
  }

  /**
   * A generation that is retired, or about to be, may fail without stopping the instance. Its
   * worker tries again, so the failure counts if the rebuild comes to nothing.
   */
  private void generationFailed(Generation generation, RuntimeException failure) {
    if (rebuild.outgoing().contains(generation.id())) {
      return;
    }
    try {
      List<Standing> fromIt =
          context.control().generations().stream()
              .dropWhile(other -> !other.generation().id().equals(generation.id()))
              .toList();
      if (fromIt.isEmpty() || fromIt.get(0).phase() == Phase.RETIRED) {
        return;
      }
      if (fromIt.stream()
          .skip(1)
          .filter(other -> other.phase().streams() || Claim.isAlive(other))
          .anyMatch(other -> generation.sharesATableWith(other.generation().family()))) {
        return;
      }
    } catch (AccrueException e) {
      LOG.warn("can't tell whether {} is still needed", generation.id(), e);
    }
    onFailure.accept(failure);
  }

  private void stop(Predicate<Post> which) {
    List<Post> posts = workers.keySet().stream().filter(which).toList();
    Worker.stop(posts.stream().map(workers::remove).filter(Objects::nonNull).toList());
  }
}
