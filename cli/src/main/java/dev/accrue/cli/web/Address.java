package dev.accrue.cli.web;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/**
 * Where the page is served, and to whom.
 *
 * @param port null for the usual one, or any that is free if that is taken
 * @param token what a reader must present; needed anywhere but on loopback
 */
public record Address(String host, @Nullable Integer port, @Nullable String token) {
  public static final String TOKEN_VARIABLE = "ACCRUE_WEB_TOKEN";

  private static final int SHORTEST_TOKEN = 16;

  public Address {
    if (port != null && (port < 0 || port > 65_535)) {
      throw new AccrueException(ErrorCode.USAGE, "the port must be between 0 and 65535");
    }
    if (token == null ? !isLoopback(host) : token.length() < SHORTEST_TOKEN) {
      throw new AccrueException(
              ErrorCode.USAGE,
              token == null
                  ? "serving on " + host + " needs a token"
                  : "the page's token is too short")
          .withHelp(
              "set "
                  + TOKEN_VARIABLE
                  + " to a secret of "
                  + SHORTEST_TOKEN
                  + " characters or more");
    }
  }

  private static boolean isLoopback(String host) {
    try {
      return InetAddress.getByName(host).isLoopbackAddress() && !host.isEmpty();
    } catch (UnknownHostException e) {
      throw new AccrueException(ErrorCode.USAGE, "'" + host + "' is no address of this machine", e);
    }
  }

  @Override
  public String toString() {
    return host + (port == null ? "" : ":" + port);
  }
}
