package dev.accrue.cli.command;

import dev.accrue.cli.web.Address;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command serves the page. */
final class WebOptions {
  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description =
          "Where to serve the page. Anything but loopback needs " + Address.TOKEN_VARIABLE + ".")
  private String host = "127.0.0.1";

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The page's port. Default: 8642, or a free one if that is taken.")
  private @Nullable Integer port;

  Address address(Context context) {
    String token = context.invocation().environment().get(Address.TOKEN_VARIABLE);
    return new Address(host, port, token == null || token.isEmpty() ? null : token);
  }

  boolean namesPort() {
    return port != null;
  }
}
