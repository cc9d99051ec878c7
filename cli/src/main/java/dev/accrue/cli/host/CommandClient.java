package dev.accrue.cli.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.OptionalInt;

/** Sends a command to the process that hosts its project. Uses nothing but the JDK. */
public final class CommandClient {
  private static final int HOST_LOST = 2;

  private CommandClient() {}

  /** The command's exit code; nothing if no host took it, in which case none of it has run. */
  public static OptionalInt forward(Invocation invocation, OutputStream out, OutputStream err) {
    Optional<ServerAddress> key =
        ServerAddress.read(ServerAddress.file(invocation.projectDirectory()));
    if (key.isEmpty()) {
      return OptionalInt.empty();
    }
    boolean sent = false;
    // A channel, unlike a plain socket, gives way to an interrupt.
    try (SocketChannel channel =
        SocketChannel.open(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), key.get().port()))) {
      CommandProtocol wire = new CommandProtocol(channel.socket());
      wire.sendToken(key.get().clientToken());
      wire.expectToken(key.get().hostToken());
      sent = true;
      wire.sendInvocation(invocation);
      return relay(wire, new PrintStream(out, false, UTF_8), new PrintStream(err, false, UTF_8));
    } catch (IOException e) {
      if (!sent) {
        return OptionalInt.empty();
      }
      new PrintStream(err, true, UTF_8)
          .println("error: the stream that was running this command stopped before it finished");
      return OptionalInt.of(HOST_LOST);
    }
  }

  private static OptionalInt relay(CommandProtocol wire, PrintStream out, PrintStream err)
      throws IOException {
    // A reader that has had enough, as `head` does, ends the command.
    while (!out.checkError()) {
      switch (wire.receiveKind()) {
        case CommandProtocol.OUT -> out.writeBytes(wire.receiveBytes());
        case CommandProtocol.ERR -> err.writeBytes(wire.receiveBytes());
        case CommandProtocol.EXIT -> {
          return OptionalInt.of(Byte.toUnsignedInt(wire.receiveBytes()[0]));
        }
        case CommandProtocol.DECLINED -> {
          return OptionalInt.empty();
        }
        default -> throw new EOFException();
      }
    }
    return OptionalInt.of(HOST_LOST);
  }
}
