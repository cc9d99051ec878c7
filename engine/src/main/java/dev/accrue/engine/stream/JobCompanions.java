package dev.accrue.engine.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.worker.Worker;
import dev.accrue.engine.workspace.Reporter;
import java.time.Duration;
import java.util.List;

/** What the leader does for as long as it runs the jobs, on threads that hold no job up. */
final class JobCompanions implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final List<Worker> workers;

  JobCompanions(Control control, Topics topics, LoadedVersion files) {
    Reporter reporter = files.workspace().reporter();
    Worker.Listener listener =
        new Worker.Listener() {
          @Override
          public void changed() {}

          @Override
          public void failed(RuntimeException failure) {
            reporter.warn(
                failure instanceof AccrueException known
                    ? known.diagnostic()
                    : new Diagnostic(failure.toString(), null, null));
          }
        };
    workers =
        List.of(
            Worker.start(
                "building first rows",
                new FirstRows(control, topics, files.jobs())::run,
                listener,
                reporter),
            Worker.start("running tests", files.tests()::run, listener, reporter));
  }

  /**
   * A query that takes longer ends by itself, and the ledger refuses its result if a later leader
   * has been there.
   */
  @Override
  public void close() {
    var unused = Worker.stopAll(workers, PATIENCE);
  }
}
