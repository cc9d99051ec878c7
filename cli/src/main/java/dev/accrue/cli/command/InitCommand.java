package dev.accrue.cli.command;

import com.google.common.io.Resources;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    description = "Writes a starter project that streams as it is.",
    footer = "  accrue init shop")
final class InitCommand implements Action {
  private static final List<String> FILES =
      List.of(
          "dbt_project.yml",
          "README.md",
          "gitignore",
          "events/orders.csv",
          "seeds/products.csv",
          "models/sources.yml",
          "models/models.yml",
          "models/product_daily.sql",
          "models/product_totals.sql",
          "models/best_sellers.sql");

  @Parameters(
      paramLabel = "DIR",
      description = "A directory that holds none of a project's files yet.")
  private Path directory = Path.of("");

  @Override
  public int run(Context context) throws IOException {
    Path root = context.resolve(directory).normalize();
    Function<String, Path> place =
        file -> root.resolve(file.equals("gitignore") ? ".gitignore" : file);
    // A new repository often has a README and a .gitignore, which then stay as they are.
    for (String file : FILES) {
      if (Files.exists(place.apply(file))
          && !file.equals("README.md")
          && !file.equals("gitignore")) {
        throw new AccrueException(
                ErrorCode.FILE, directory.resolve(file) + " already exists, so nothing was written")
            .withHelp("name a new directory");
      }
    }
    String name =
        String.valueOf(root.getFileName())
            .toLowerCase(Locale.ROOT)
            .replaceAll("[^a-z0-9_]", "_")
            .replaceFirst("^(?=\\d)", "_");
    for (String file : FILES) {
      Path path = place.apply(file);
      if (!Files.exists(path)) {
        Files.createDirectories(path.getParent());
        String text =
            Resources.toString(
                Resources.getResource(InitCommand.class, "starter/" + file),
                StandardCharsets.UTF_8);
        Files.writeString(path, text.replace("PROJECT_NAME", name));
      }
    }
    context
        .out()
        .print(
            """
        Wrote the project %s. In %s, try:

          accrue seed
          accrue produce shop.orders events/orders.csv
          accrue stream --until-idle
          accrue query "select * from {{ ref('best_sellers') }} order by place"
        """
                .formatted(name, root));
    return ExitCode.OK;
  }
}
