package dev.accrue.warehouse.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Properties;
import java.util.regex.Pattern;
import javax.net.SocketFactory;
import javax.net.ssl.SSLSocket;
import org.postgresql.ssl.LibPQFactory;
import org.postgresql.util.PSQLException;

/**
 * Sockets that take the time zone out of the driver's startup message. The driver always sends the
 * JVM's, which then hides the server's own from all but a superuser: even RESET goes back to it.
 * The driver makes these factories from their names.
 */
public final class ZonelessSockets {
  private static final int HEADER_BYTES = 8;
  private static final short PROTOCOL_VERSION = 3;

  /** The whole pairs of names and values before the zone, and then the zone's own. */
  private static final Pattern ZONE =
      Pattern.compile("^((?:[^\0]+\0[^\0]*\0)*?)TimeZone\0[^\0]*\0");

  private ZonelessSockets() {}

  /** For a connection without TLS. The driver asks only for sockets that aren't connected yet. */
  public static final class Plain extends SocketFactory {
    @Override
    public Socket createSocket() {
      return new Socket() {
        @Override
        public OutputStream getOutputStream() throws IOException {
          return new Output(super.getOutputStream());
        }
      };
    }

    @Override
    public Socket createSocket(String host, int port) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
      throw new UnsupportedOperationException();
    }
  }

  /** The driver's usual TLS, with its checks of certificates. */
  public static final class Tls extends LibPQFactory {
    public Tls(Properties properties) throws PSQLException {
      super(properties);
    }

    @Override
    public Socket createSocket(Socket plain, String host, int port, boolean autoClose)
        throws IOException {
      return new ZonelessTlsSocket((SSLSocket) super.createSocket(plain, host, port, autoClose));
    }
  }

  /** The startup message comes in one write, and alone starts with its length and a version. */
  static final class Output extends FilterOutputStream {
    Output(OutputStream out) {
      super(out);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      ByteBuffer message = ByteBuffer.wrap(bytes, offset, length).slice();
      if (length <= HEADER_BYTES
          || message.getInt(0) != length
          || message.getShort(Integer.BYTES) != PROTOCOL_VERSION) {
        out.write(bytes, offset, length);
        return;
      }
      String pairs = new String(bytes, offset + HEADER_BYTES, length - HEADER_BYTES, ISO_8859_1);
      byte[] kept = ZONE.matcher(pairs).replaceFirst("$1").getBytes(ISO_8859_1);
      out.write(
          ByteBuffer.allocate(HEADER_BYTES + kept.length)
              .putInt(HEADER_BYTES + kept.length)
              .putInt(message.getInt(Integer.BYTES))
              .put(kept)
              .array());
    }
  }
}
