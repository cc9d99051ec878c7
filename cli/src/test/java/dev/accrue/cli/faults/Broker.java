package dev.accrue.cli.faults;

import dev.accrue.broker.EmbeddedBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** One node of {@link Brokers}, which keeps its ports and its files from one start to the next. */
interface Broker {
  void start() throws IOException;

  /** Hands its partitions over, and ends. */
  void stop();

  void kill();

  /** It starts in a fraction of the time, but can't really be killed. */
  final class InThisProcess implements Broker {
    private final Path directory;
    private final Map<String, String> properties;
    private EmbeddedBroker running;

    InThisProcess(Path directory, Map<String, String> properties) {
      this.directory = directory;
      this.properties = properties;
    }

    @Override
    public void start() {
      running = EmbeddedBroker.start(directory, properties);
    }

    @Override
    public void stop() {
      running.close();
    }

    @Override
    public void kill() {
      stop();
    }
  }
}
