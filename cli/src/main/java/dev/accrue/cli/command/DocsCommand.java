package dev.accrue.cli.command;

import dev.accrue.cli.web.Site;
import dev.accrue.cli.web.WebServer;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "docs",
    description = "Writes or serves the documentation site, with lineage.",
    subcommands = {DocsCommand.Generate.class, DocsCommand.Serve.class},
    footer = "  accrue docs generate && accrue docs serve")
final class DocsCommand {
  @Command(
      name = "generate",
      description = "Writes the site as static files to target/accrue/docs.",
      footer = "  accrue docs generate --target prod")
  static final class Generate extends ProjectCommand {
    @Override
    int run(Workspace workspace, Context context) throws IOException {
      Site.write(workspace);
      context.reporter().line("Wrote " + Site.index(workspace));
      return ExitCode.OK;
    }
  }

  @Command(
      name = "serve",
      description = "Serves the site that 'docs generate' wrote, until it is stopped.",
      footer = "  accrue docs serve --port 8080")
  static final class Serve extends ProjectCommand {
    @Mixin private WebOptions web = new WebOptions();

    /** It reads only files, and must not keep other commands waiting. */
    @Override
    boolean usesServices() {
      return false;
    }

    @Override
    int run(Workspace workspace, Context context) {
      Path index = Site.index(workspace);
      if (!Files.exists(index)) {
        throw new AccrueException(ErrorCode.FILE, "there is no site at " + index)
            .withHelp("run 'accrue docs generate' first");
      }
      try (WebServer server = WebServer.documentation(web.address(context), () -> read(index))) {
        context.reporter().line("The documentation is at " + server.url() + "; Ctrl-C stops");
        new CountDownLatch(1).await();
      } catch (InterruptedException stopped) {
        context.reporter().line("Stopped");
      }
      return ExitCode.OK;
    }

    private static String read(Path index) {
      try {
        return Files.readString(index);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
