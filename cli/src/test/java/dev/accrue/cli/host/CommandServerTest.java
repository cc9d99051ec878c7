package dev.accrue.cli.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.accrue.cli.Cli;
import dev.accrue.engine.workspace.RecordingReporter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandServerTest {
  @TempDir Path project;

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final List<Invocation> received = new CopyOnWriteArrayList<>();
  private Host host;
  private Invocation invocation;

  @BeforeEach
  void startHost() {
    host = new Host(project, new RecordingReporter());
    invocation =
        new Invocation(
            List.of("query", "sélect\n'\"'", ""), project, Map.of("SECRET", "hunter2"), true);
  }

  @AfterEach
  void stopHost() throws IOException {
    host.close();
  }

  private CommandServer echo() throws IOException {
    return host.serveCommands(
        (client, clientOut, clientErr) -> {
          received.add(client);
          new PrintStream(clientOut, true, UTF_8).print("ü".repeat(100_000));
          new PrintStream(clientErr, true, UTF_8).print("warning");
          return OptionalInt.of(130);
        });
  }

  @Test
  void carriesTheWholeCommandInAndItsOutputBack() throws IOException {
    try (CommandServer unused = echo()) {
      assertThat(CommandClient.forward(invocation, out, err)).hasValue(130);
    }
    assertThat(received).containsExactly(invocation);
    assertThat(out.toString(UTF_8)).isEqualTo("ü".repeat(100_000));
    assertThat(err.toString(UTF_8)).isEqualTo("warning");
    assertThat(ServerAddress.file(project)).doesNotExist();
  }

  @Test
  void admitsOnlyThoseWhoCanReadItsKey() throws IOException {
    try (CommandServer unused = echo()) {
      Path file = ServerAddress.file(project);
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("rw-------");
      ServerAddress key = ServerAddress.read(file).orElseThrow();
      new ServerAddress(key.port(), "0".repeat(64), key.hostToken()).write(file);

      assertThat(CommandClient.forward(invocation, out, err)).isEmpty();
    }
    assertThat(received).isEmpty();
  }

  @Test
  void whoeverHasAKilledHostsPortIsToldNothingOfTheCommand() throws Exception {
    try (ServerSocket stranger = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      ServerAddress stale = ServerAddress.random(stranger.getLocalPort());
      Files.createDirectories(ServerAddress.file(project).getParent());
      stale.write(ServerAddress.file(project));
      CompletableFuture<OptionalInt> forwarded =
          CompletableFuture.supplyAsync(() -> CommandClient.forward(invocation, out, err));
      try (Socket client = stranger.accept()) {
        client.getOutputStream().write(new byte[64]);
        assertThat(new String(client.getInputStream().readAllBytes(), UTF_8))
            .isEqualTo(stale.clientToken());
      }
      assertThat(forwarded.get()).isEmpty();
    }
  }

  @Test
  void clientThatLeavesInterruptsItsCommand() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    CompletableFuture<InterruptedException> interruption = new CompletableFuture<>();
    CommandServer.Handler endless =
        (client, clientOut, clientErr) -> {
          try {
            started.countDown();
            new CountDownLatch(1).await();
          } catch (InterruptedException e) {
            interruption.complete(e);
          }
          return OptionalInt.of(0);
        };
    try (CommandServer unused = host.serveCommands(endless)) {
      Thread client = new Thread(() -> CommandClient.forward(invocation, out, err));
      client.start();
      started.await();
      client.interrupt();

      await().atMost(Cli.PATIENCE).untilAsserted(() -> assertThat(interruption).isCompleted());
    }
  }

  @Test
  void lockPassesOnWhenItsHostEnds() throws IOException {
    try (Host second = new Host(project, new RecordingReporter())) {
      assertThat(host.tryLock()).isTrue();
      assertThat(second.tryLock()).isFalse();
      host.close();
      assertThat(second.tryLock()).isTrue();
    }
  }
}
