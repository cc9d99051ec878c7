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

class DoorTest {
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

  private Door echo() throws IOException {
    return host.openDoor(
        (guest, guestOut, guestErr) -> {
          received.add(guest);
          new PrintStream(guestOut, true, UTF_8).print("ü".repeat(100_000));
          new PrintStream(guestErr, true, UTF_8).print("warning");
          return OptionalInt.of(130);
        });
  }

  @Test
  void carriesTheWholeCommandInAndItsOutputBack() throws IOException {
    try (Door unused = echo()) {
      assertThat(DoorClient.forward(invocation, out, err)).hasValue(130);
    }
    assertThat(received).containsExactly(invocation);
    assertThat(out.toString(UTF_8)).isEqualTo("ü".repeat(100_000));
    assertThat(err.toString(UTF_8)).isEqualTo("warning");
    assertThat(DoorKey.file(project)).doesNotExist();
  }

  @Test
  void admitsOnlyThoseWhoCanReadItsKey() throws IOException {
    try (Door unused = echo()) {
      Path file = DoorKey.file(project);
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("rw-------");
      DoorKey key = DoorKey.read(file).orElseThrow();
      new DoorKey(key.port(), "0".repeat(64), key.hostToken()).write(file);

      assertThat(DoorClient.forward(invocation, out, err)).isEmpty();
    }
    assertThat(received).isEmpty();
  }

  @Test
  void whoeverHasAKilledHostsPortIsToldNothingOfTheCommand() throws Exception {
    try (ServerSocket stranger = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      DoorKey stale = DoorKey.random(stranger.getLocalPort());
      Files.createDirectories(DoorKey.file(project).getParent());
      stale.write(DoorKey.file(project));
      CompletableFuture<OptionalInt> forwarded =
          CompletableFuture.supplyAsync(() -> DoorClient.forward(invocation, out, err));
      try (Socket guest = stranger.accept()) {
        guest.getOutputStream().write(new byte[64]);
        assertThat(new String(guest.getInputStream().readAllBytes(), UTF_8))
            .isEqualTo(stale.guestToken());
      }
      assertThat(forwarded.get()).isEmpty();
    }
  }

  @Test
  void guestThatLeavesInterruptsItsCommand() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    CompletableFuture<InterruptedException> interruption = new CompletableFuture<>();
    Door.Handler endless =
        (guest, guestOut, guestErr) -> {
          try {
            started.countDown();
            new CountDownLatch(1).await();
          } catch (InterruptedException e) {
            interruption.complete(e);
          }
          return OptionalInt.of(0);
        };
    try (Door unused = host.openDoor(endless)) {
      Thread guest = new Thread(() -> DoorClient.forward(invocation, out, err));
      guest.start();
      started.await();
      guest.interrupt();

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
