package dev.accrue.engine.produce;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.file.EventFile;
import dev.accrue.engine.workspace.Reporter;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventEncoder;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.avro.Schema;

/**
 * Sends a file's rows to a source's topic. All of them are first encoded into a spool on disk, so
 * that a bad row, wherever it is, means that nothing is sent.
 */
public final class FileProducer {
  private static final int BUFFER_BYTES = 1 << 16;
  private static final int EVENTS_PER_STEP = 4096;

  /** What was sent, and where to. */
  public record Sent(long events, String topic) {}

  private final Workspace workspace;
  private final Path file;
  private final String name;

  private FileProducer(Workspace workspace, Path file, String name) {
    this.workspace = workspace;
    this.file = file;
    this.name = name;
  }

  /** Sends a file, which messages call {@code name}, to a source such as {@code shop.orders}. */
  public static Sent send(Workspace workspace, String source, Path file, String name)
      throws IOException {
    return new FileProducer(workspace, file, name).sendTo(source);
  }

  private Sent sendTo(String sourceName) throws IOException {
    adoptSchema(sourceName);
    StreamedSource source = workspace.compiled().source(sourceName);
    String topic = EventSender.topicOf(source);
    EventEncoder encoder = EventSender.encoder(workspace, source);
    Path directory = Files.createDirectories(workspace.stateDirectory());
    Path spoolFile = Files.createTempFile(directory, "produce-", ".spool");
    try (FileChannel spool = FileChannel.open(spoolFile, READ, WRITE, DELETE_ON_CLOSE)) {
      long events = fill(spool, encoder);
      if (events > 0) {
        try (EventSender sender = new EventSender(workspace, source, encoder)) {
          drain(spool.position(0), events, sender);
        }
      }
      return new Sent(events, topic);
    }
  }

  /** An Avro file gives its schema to a topic that has none yet. */
  private void adoptSchema(String sourceName) throws IOException {
    Optional<Schema> schema = EventFile.avroSchema(file, name);
    for (Node node : workspace.project().nodes()) {
      if (schema.isEmpty() || node.kind() != Node.Kind.SOURCE || !node.name().equals(sourceName)) {
        continue;
      }
      Mapping settings = node.config().accrue();
      String topic = settings.texts("topic").stream().findFirst().orElse(null);
      String subject = settings.text("subject", topic + "-value");
      if (topic != null
          && settings.text("schema_file") == null
          && settings.text("format", "avro").equalsIgnoreCase("avro")
          && workspace.registry().latest(subject).isEmpty()) {
        workspace.registry().register(subject, schema.get());
      }
    }
  }

  private long fill(FileChannel spool, EventEncoder encoder) throws IOException {
    Reporter reporter = workspace.reporter();
    DataOutputStream out =
        new DataOutputStream(
            new BufferedOutputStream(Channels.newOutputStream(spool), BUFFER_BYTES));
    long events = 0;
    long shown = 0;
    try (EventFile rows = EventFile.open(file, name, encoder, reporter::warn);
        Reporter.Progress progress = reporter.progress("Checking (kB)", Files.size(file) / 1000)) {
      for (byte[] body; (body = rows.next()) != null; ) {
        out.writeInt(body.length);
        out.write(body);
        if (++events % EVENTS_PER_STEP == 0) {
          long read = rows.position() / 1000;
          progress.advance(read - shown);
          shown = read;
        }
      }
      progress.advance(Files.size(file) / 1000 - shown);
    }
    out.flush();
    return events;
  }

  private void drain(FileChannel spool, long events, EventSender sender) throws IOException {
    DataInputStream in =
        new DataInputStream(new BufferedInputStream(Channels.newInputStream(spool), BUFFER_BYTES));
    try (Reporter.Progress progress = workspace.reporter().progress("Sending", events)) {
      for (long sent = 1; sent <= events; sent++) {
        byte[] body = new byte[in.readInt()];
        in.readFully(body);
        sender.send(body);
        if (sent % EVENTS_PER_STEP == 0) {
          progress.advance(EVENTS_PER_STEP);
        }
      }
      sender.flush();
      progress.advance(events % EVENTS_PER_STEP);
    } catch (AccrueException | IOException e) {
      workspace
          .reporter()
          .line(
              "Stopped with at least "
                  + sender.acknowledged()
                  + " of "
                  + events
                  + " events in the topic; sending the file again would repeat them.");
      throw e;
    }
  }
}
