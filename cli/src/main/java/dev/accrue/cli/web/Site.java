package dev.accrue.cli.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import dev.accrue.cli.console.Json;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The page's files: one document that holds the project, and the assets that never change. */
public final class Site {
  private static final String OWN = "dev/accrue/cli/web/";
  private static final String LIBRARIES = "META-INF/resources/webjars/";

  /** Each asset's folder on the class path. */
  private static final Map<String, String> ASSETS =
      Map.of(
          "d3.min.js", LIBRARIES + "d3/7.9.0/dist/",
          "uPlot.iife.min.js", LIBRARIES + "uplot/1.6.30/dist/",
          "uPlot.min.css", LIBRARIES + "uplot/1.6.30/dist/",
          "marked.umd.js", LIBRARIES + "marked/18.1.3/lib/",
          "dom.js", OWN,
          "lineage.js", OWN,
          "live.js", OWN,
          "page.js", OWN,
          "page.css", OWN,
          "logo.svg", OWN);

  private Site() {}

  /** The document. One with an id is live: it asks its server for the stream's figures. */
  public static String page(Workspace workspace, @Nullable String liveId) {
    // Inside a script element, only '<' can end the data.
    String json = Json.line(ProjectDescription.of(workspace, liveId)).replace("<", "\\u003c");
    return new String(resource(OWN + "index.html"), UTF_8).replace("PROJECT_JSON", json);
  }

  /** Where {@link #write} puts a project's document. */
  public static Path index(Workspace workspace) {
    return workspace.project().targetDirectory().resolve("accrue/docs/index.html");
  }

  /** Writes files that work from any web server, and from the disk. */
  public static void write(Workspace workspace) throws IOException {
    String page = page(workspace, null);
    Path assets = Files.createDirectories(index(workspace).resolveSibling("assets"));
    for (String name : assetNames()) {
      Files.write(assets.resolve(name), asset(name));
    }
    Files.writeString(index(workspace), page);
  }

  static Set<String> assetNames() {
    return ASSETS.keySet();
  }

  static byte[] asset(String name) {
    return resource(ASSETS.get(name) + name);
  }

  private static byte[] resource(String path) {
    try {
      return Resources.toByteArray(Resources.getResource(Site.class, "/" + path));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
