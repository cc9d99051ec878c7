package dev.accrue.cli;

import dev.accrue.cli.command.ExitCode;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Turns Ctrl-C and SIGTERM into an interrupt, so that a command closes what it opened and chooses
 * its exit code. A shutdown hook could do neither: it runs beside the libraries' own hooks.
 */
final class Signals {
  /** Below the 30 seconds that Kubernetes and ECS allow. Ending sooner loses nothing. */
  private static final Duration GRACE = Duration.ofSeconds(25);

  private static final Duration HEARING = Duration.ofSeconds(3);

  private Signals() {}

  static void interruptOnStop(Thread command) {
    Semaphore received = new Semaphore(0);
    try {
      // By reflection, because javac's warning about this supported class can't be turned off.
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      MethodHandle release =
          MethodHandles.lookup().bind(received, "release", MethodType.methodType(void.class));
      Object onSignal =
          MethodHandleProxies.asInterfaceInstance(
              handler, MethodHandles.dropArguments(release, 0, signal));
      for (String name : List.of("INT", "TERM")) {
        signal
            .getMethod("handle", signal, handler)
            .invoke(null, signal.getConstructor(String.class).newInstance(name), onSignal);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this Java runtime lacks the module jdk.unsupported", e);
    }
    Thread watcher = new Thread(() -> watch(received, command), "signals");
    watcher.setDaemon(true);
    watcher.start();
  }

  /** The first signal asks the command to end; a second one, or the grace running out, ends it. */
  private static void watch(Semaphore received, Thread command) {
    try {
      received.acquire();
      command.interrupt();
      // An interrupt that is still pending hasn't been heard: the command is deep in a driver.
      if (!received.tryAcquire(HEARING.toSeconds(), TimeUnit.SECONDS) && !command.isInterrupted()) {
        boolean unused = received.tryAcquire(GRACE.minus(HEARING).toSeconds(), TimeUnit.SECONDS);
      }
      System.exit(ExitCode.INTERRUPTED);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
