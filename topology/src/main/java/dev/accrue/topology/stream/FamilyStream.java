package dev.accrue.topology.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.topology.StreamPlan;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one generation's fold and reduce. After a failure that may pass it starts the application
 * again, for as long as it takes; after any other it stops and keeps the {@link #failure}.
 */
public final class FamilyStream implements AutoCloseable {
  public enum State {
    /** Joining, rebalancing or restoring. */
    STARTING,
    RUNNING,
    FAILED,
    CLOSED
  }

  private static final Logger log = LoggerFactory.getLogger(FamilyStream.class);
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(5);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(8);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);
  private static final int ADMIN_TIMEOUT_MILLIS = 10_000;

  private final StreamPlan plan;
  private final StreamSettings settings;
  private final Supplier<EventDecoder> decoders;
  private final StreamsConfig config;
  private final Admin admin;
  private final GenerationCheck check;
  private final Thread supervisor;
  private final Semaphore wakeUps = new Semaphore(0);
  private Duration pause = FIRST_PAUSE;
  private volatile boolean isClosed;
  private volatile boolean isRunning;
  private volatile @Nullable String waitingFor;
  private volatile @Nullable AccrueException failure;

  private FamilyStream(StreamPlan plan, StreamSettings settings, Supplier<EventDecoder> decoders) {
    this.plan = plan;
    this.settings = settings;
    this.decoders = decoders;
    config = new StreamsConfig(StreamsProperties.of(settings));
    Map<String, Object> properties = config.getAdminConfigs(settings.applicationId() + "-check");
    properties.put("request.timeout.ms", ADMIN_TIMEOUT_MILLIS);
    properties.put("default.api.timeout.ms", ADMIN_TIMEOUT_MILLIS);
    admin = Admin.create(properties);
    check = new GenerationCheck(admin, settings);
    supervisor = new Thread(this::supervise, settings.applicationId() + "-supervisor");
  }

  /**
   * Returns at once. {@link GenerationTopics#create} must have made the generation.
   *
   * @param decoders each gives a new decoder that keeps the plan's inputs
   */
  public static FamilyStream start(
      StreamPlan plan, StreamSettings settings, Supplier<EventDecoder> decoders) {
    try {
      FamilyStream stream = new FamilyStream(plan, settings, decoders);
      stream.supervisor.start();
      return stream;
    } catch (RuntimeException e) {
      throw KafkaFailures.explain("can't start the stream", e);
    }
  }

  /** The topology in words, for people to read. */
  public static String describe(Family family, String sourceTopic) {
    return TopologyText.of(family, sourceTopic);
  }

  public State state() {
    if (failure != null) {
      return State.FAILED;
    }
    if (isClosed) {
      return State.CLOSED;
    }
    return isRunning ? State.RUNNING : State.STARTING;
  }

  /** Why the stream has stopped for good. */
  public Optional<AccrueException> failure() {
    return Optional.ofNullable(failure);
  }

  /** The outage that the stream is riding out. */
  public Optional<String> waitingFor() {
    return Optional.ofNullable(waitingFor);
  }

  private void supervise() {
    while (!isClosed && failure == null) {
      KafkaStreams streams = null;
      Clients clients = null;
      try {
        check.requireTopics();
        clients = new Clients(settings, check.requireOffsets());
        streams = new KafkaStreams(FamilyTopology.build(plan, settings, decoders), config, clients);
        run(streams);
      } catch (RuntimeException | Error e) {
        note(e);
      }
      if (streams != null && clients != null && !stop(streams)) {
        clients.abortProducers();
        streams.close(CLOSE_TIMEOUT);
      }
      sleep(pause);
      pause = pause.compareTo(LONGEST_PAUSE) < 0 ? pause.multipliedBy(2) : pause;
    }
  }

  /** Returns when the application has crashed or the stream is closed. */
  private void run(KafkaStreams streams) {
    AtomicReference<@Nullable Throwable> crash = new AtomicReference<>();
    streams.setStateListener((now, before) -> isRunning = now == KafkaStreams.State.RUNNING);
    streams.setUncaughtExceptionHandler(
        problem -> {
          crash.compareAndSet(null, problem);
          wakeUps.release();
          return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
    streams.start();
    Duration interval = IdlePause.spread(BETWEEN_CHECKS, settings.families());
    for (sleep(interval); !isClosed; sleep(interval)) {
      Throwable problem = crash.get();
      if (problem != null) {
        note(problem);
        return;
      }
      checkWhileRunning();
    }
  }

  /**
   * To start again at once a member keeps its place; one that stops hands its work over. Returns
   * whether its threads have ended.
   */
  private boolean stop(KafkaStreams streams) {
    boolean hasEnded =
        streams.close(
            CloseOptions.timeout(
                    waitingFor == null && failure == null ? CLOSE_TIMEOUT : BETWEEN_CHECKS)
                .withGroupMembershipOperation(
                    isClosed
                        ? CloseOptions.GroupMembershipOperation.LEAVE_GROUP
                        : CloseOptions.GroupMembershipOperation.REMAIN_IN_GROUP));
    wakeUps.drainPermits();
    return hasEnded;
  }

  private void checkWhileRunning() {
    try {
      check.requireTopics();
      waitingFor = null;
      pause = FIRST_PAUSE;
    } catch (OutageException e) {
      // Streams waits for the broker by itself, and keeps its state meanwhile.
      waitingFor = isClosed ? waitingFor : e.diagnostic().reason();
    }
  }

  private void note(Throwable problem) {
    if (isClosed) {
      return;
    }
    String what = "the stream of " + String.join(", ", plan.models()) + " was interrupted";
    AccrueException explained = KafkaFailures.explain(what, problem);
    if (explained instanceof OutageException) {
      log.warn("{} will start again", settings.applicationId(), problem);
      waitingFor = explained.diagnostic().reason();
    } else {
      log.error("{} has stopped", settings.applicationId(), problem);
      failure = explained;
    }
  }

  private void sleep(Duration time) {
    try {
      if (!isClosed && failure == null) {
        var unused = wakeUps.tryAcquire(time.toMillis(), TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException e) {
      isClosed = true;
    }
  }

  /** Commits what was processed, leaves the group, and returns when the state is closed. */
  @Override
  public void close() {
    isClosed = true;
    wakeUps.release();
    admin.close(Duration.ZERO);
    // The state directory must be free when this returns, even for a thread that is interrupted.
    boolean interrupted = false;
    while (supervisor.isAlive()) {
      try {
        supervisor.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
