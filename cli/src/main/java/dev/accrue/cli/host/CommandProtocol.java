package dev.accrue.cli.host;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One connection to a command server. The client sends its token, the host its own, and the client
 * an invocation; then the host sends frames up to an exit code or a refusal.
 */
final class CommandProtocol {
  static final int OUT = 1;
  static final int ERR = 2;
  static final int EXIT = 3;
  static final int DECLINED = 4;

  private static final int TOKEN_WAIT_MILLIS = 10_000;

  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;

  CommandProtocol(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
  }

  void sendToken(String token) throws IOException {
    out.write(token.getBytes(US_ASCII));
    out.flush();
  }

  void expectToken(String token) throws IOException {
    socket.setSoTimeout(TOKEN_WAIT_MILLIS);
    if (!MessageDigest.isEqual(token.getBytes(US_ASCII), in.readNBytes(token.length()))) {
      throw new IOException("wrong token");
    }
    socket.setSoTimeout(0);
  }

  void sendInvocation(Invocation invocation) throws IOException {
    out.writeInt(invocation.arguments().size());
    for (String argument : invocation.arguments()) {
      sendText(argument);
    }
    out.writeInt(invocation.environment().size());
    for (Map.Entry<String, String> variable : invocation.environment().entrySet()) {
      sendText(variable.getKey());
      sendText(variable.getValue());
    }
    sendText(invocation.directory().toString());
    out.writeBoolean(invocation.terminal());
    out.flush();
  }

  Invocation receiveInvocation() throws IOException {
    List<String> arguments = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      arguments.add(receiveText());
    }
    Map<String, String> environment = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      environment.put(receiveText(), receiveText());
    }
    return new Invocation(arguments, Path.of(receiveText()), environment, in.readBoolean());
  }

  /** A stream whose bytes leave as frames of this kind. */
  OutputStream frames(int kind) {
    return new OutputStream() {
      @Override
      public void write(int oneByte) throws IOException {
        write(new byte[] {(byte) oneByte}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        synchronized (out) {
          out.write(kind);
          out.writeInt(length);
          out.write(bytes, offset, length);
          out.flush();
        }
      }
    };
  }

  /** The next frame's kind, or -1 once the other side has gone. */
  int receiveKind() throws IOException {
    return in.read();
  }

  byte[] receiveBytes() throws IOException {
    byte[] bytes = new byte[in.readInt()];
    in.readFully(bytes);
    return bytes;
  }

  private void sendText(String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  private String receiveText() throws IOException {
    return new String(receiveBytes(), UTF_8);
  }
}
