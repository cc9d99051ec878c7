package dev.accrue.warehouse.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.warehouse.redshift.RedshiftStandIn.Fault;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One client's connection to the stand-in, message by message. */
final class Relay {
  private static final int TLS_REQUEST = 80877103;
  private static final byte[] SALT = {1, 2, 3, 4};
  private static final Set<String> POSTGRES_PARAMETERS =
      Set.of("user", "database", "client_encoding", "DateStyle", "extra_float_digits");

  interface Talk {
    void run() throws IOException;
  }

  private final RedshiftStandIn standIn;
  private final Socket client;
  private boolean inTransaction;
  private boolean movedLedger;
  private volatile boolean loseCommitReply;

  Relay(RedshiftStandIn standIn, Socket client) {
    this.standIn = standIn;
    this.client = client;
  }

  static void daemon(Talk talk) {
    Thread thread =
        new Thread(
            () -> {
              try {
                talk.run();
              } catch (IOException closed) {
                // Either side may hang up at any time.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  void run() throws IOException {
    try (client;
        Socket server =
            new Socket(InetAddress.getLoopbackAddress(), TestPostgres.shared().port())) {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      DataInputStream requests =
          new DataInputStream(new BufferedInputStream(client.getInputStream()));
      if (signIn(requests, server)) {
        daemon(() -> reply(server));
        for (int type = requests.read(); type >= 0; type = requests.read()) {
          byte[] body = body(requests);
          if (type == 'E' && standIn.hasOneNode && rowsAskedFor(body) > 1000) {
            // PostgreSQL's error quotes the name of the portal that it doesn't know.
            String refusal = "Fetch size exceeds the limit of 1000 for a single node configuration";
            body = Bytes.concat(refusal.getBytes(UTF_8), new byte[1 + Integer.BYTES]);
          }
          send(server, type, type == 'Q' || type == 'P' ? translate(type, body) : body);
        }
      }
    }
  }

  private static int rowsAskedFor(byte[] execute) {
    return ByteBuffer.wrap(execute).getInt(execute.length - Integer.BYTES);
  }

  private boolean signIn(DataInputStream requests, Socket server) throws IOException {
    byte[] startup = body(requests);
    if (ByteBuffer.wrap(startup).getInt() == TLS_REQUEST) {
      client.getOutputStream().write('N');
      startup = body(requests);
    }
    Map<String, String> parameters = new HashMap<>();
    List<String> words =
        Splitter.on('\0').splitToList(new String(startup, 4, startup.length - 6, UTF_8));
    Lists.partition(words, 2).forEach(pair -> parameters.put(pair.get(0), pair.get(1)));
    parameters.keySet().retainAll(POSTGRES_PARAMETERS);
    // In Redshift a backslash in a string is an escape.
    parameters.put("standard_conforming_strings", "off");
    parameters.put("escape_string_warning", "off");

    send(client, 'R', ByteBuffer.allocate(8).putInt(5).put(SALT).array());
    requests.readByte();
    String user = parameters.get("user");
    String secret = md5((RedshiftStandIn.PASSWORD + user).getBytes(UTF_8));
    String expected = "md5" + md5(Bytes.concat(secret.getBytes(UTF_8), SALT)) + "\0";
    if (!new String(body(requests), UTF_8).equals(expected)) {
      send(
          client,
          'E',
          ("SFATAL\0C28000\0Mpassword authentication failed for user \"" + user + "\"\0\0")
              .getBytes(UTF_8));
      return false;
    }
    parameters.put("user", user.replaceFirst("^IAMR?:", ""));
    String list =
        parameters.entrySet().stream()
            .map(p -> p.getKey() + "\0" + p.getValue() + "\0")
            .collect(joining("", "", "\0"));
    server
        .getOutputStream()
        .write(framed(Bytes.concat(Arrays.copyOf(startup, 4), list.getBytes(UTF_8))));
    return true;
  }

  /** A query message holds the SQL alone; a parse message has a name before it and types after. */
  private byte[] translate(int type, byte[] body) throws IOException {
    int start = type == 'P' ? Bytes.indexOf(body, (byte) 0) + 1 : 0;
    int end = start + Bytes.indexOf(Arrays.copyOfRange(body, start, body.length), (byte) 0);
    String sql = new String(body, start, end - start, UTF_8);
    String translated = standIn.translate(sql, inTransaction);
    if (sql.matches("(?s)(insert into|copy) _accrue_stage.*")
        && standIn.faults.remove(Fault.BROKEN_STAGING)) {
      throw new IOException("injected");
    }
    if (sql.matches("(?i)(begin|commit|rollback)\\b.*")) {
      if (movedLedger && sql.equalsIgnoreCase("commit")) {
        if (standIn.faults.remove(Fault.CONFLICT)) {
          translated = "select violate_isolation()";
        } else {
          loseCommitReply = standIn.faults.remove(Fault.LOST_COMMIT_REPLY);
        }
      }
      inTransaction = sql.matches("(?i)begin.*");
      movedLedger = false;
    }
    movedLedger |= sql.matches("(?s)update \\S+_accrue_ledger.*");
    return Bytes.concat(
        Arrays.copyOf(body, start),
        translated.getBytes(UTF_8),
        Arrays.copyOfRange(body, end, body.length));
  }

  private void reply(Socket server) throws IOException {
    try (client) {
      DataInputStream replies =
          new DataInputStream(new BufferedInputStream(server.getInputStream()));
      for (int type = replies.read();
          type >= 0 && !(type == 'C' && loseCommitReply);
          type = replies.read()) {
        send(client, type, body(replies));
      }
    }
  }

  private static byte[] body(DataInputStream in) throws IOException {
    return in.readNBytes(in.readInt() - Integer.BYTES);
  }

  private static void send(Socket socket, int type, byte[] body) throws IOException {
    socket.getOutputStream().write(Bytes.concat(new byte[] {(byte) type}, framed(body)));
  }

  private static byte[] framed(byte[] body) {
    return ByteBuffer.allocate(body.length + Integer.BYTES)
        .putInt(body.length + Integer.BYTES)
        .put(body)
        .array();
  }

  @SuppressWarnings("deprecation") // The protocol prescribes MD5.
  private static String md5(byte[] bytes) {
    return Hashing.md5().hashBytes(bytes).toString();
  }
}
