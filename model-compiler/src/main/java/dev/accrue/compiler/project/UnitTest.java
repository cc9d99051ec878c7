package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.yaml.Mapping;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What a unit test's entry says.
 *
 * @param given the rows that stand for each input; the model itself stands for {@code this}
 */
public record UnitTest(Node model, Map<Node, Fixture> given, Fixture expected) {
  /** How a fixture's rows are written. */
  public enum Format {
    DICT,
    CSV,
    SQL,
    /** Not at all: they are those of the input, which is a seed. */
    SEED
  }

  /**
   * The rows of an input or of the expected result.
   *
   * @param rows for {@link Format#DICT}
   * @param text for {@link Format#CSV} and {@link Format#SQL}
   */
  public record Fixture(Format format, List<Mapping> rows, String text, Location location) {}

  static UnitTest read(LoadedProject project, Node test) {
    Node model = project.parents(test).get(0);
    if (model.kind() != Node.Kind.MODEL) {
      throw test.properties().wrong("model", "a SQL model");
    }
    DbtPackage owner = project.setup().packageNamed(test.packageName());
    Map<Node, Fixture> given = new LinkedHashMap<>();
    for (Mapping entry : test.properties().mappings("given")) {
      Node input =
          input(project, model, entry.allowOnly(List.of("input", "format", "rows", "fixture")));
      if (given.put(input, fixture(entry, owner, input.kind() == Node.Kind.SEED)) != null) {
        throw new AccrueException(ErrorCode.PROJECT, entry.location(), input + " is given twice");
      }
    }
    Mapping expect =
        test.properties().mapping("expect").allowOnly(List.of("format", "rows", "fixture"));
    return new UnitTest(model, given, fixture(expect, owner, false));
  }

  private static Node input(LoadedProject project, Node model, Mapping entry) {
    String call = entry.requiredText("input").strip();
    if (call.equals("this")) {
      return model;
    }
    Discovery found = new Discovery(project.setup());
    found
        .context(model, false)
        .render(Template.parse("{{ " + call + " }}", entry.location("input")));
    if (found.references().size() != 1) {
      throw entry.wrong("input", "a ref(), a source() or this");
    }
    return project.graph().resolve(found.references().get(0), model.packageName());
  }

  private static Fixture fixture(Mapping entry, DbtPackage owner, boolean isSeed) {
    String format = entry.choice("format", "dict", List.of("dict", "csv", "sql"));
    Format kind = Format.valueOf(format.toUpperCase(Locale.ROOT));
    String name = entry.text("fixture");
    if (name != null) {
      List<DbtPackage.SourceFile> files =
          owner.files("test-paths", "tests", format).stream()
              .filter(file -> file.folders().indexOf("fixtures") == 0)
              .toList();
      DbtPackage.SourceFile file =
          files.stream()
              .filter(each -> each.stem().equals(name))
              .findFirst()
              .orElseThrow(
                  () ->
                      new AccrueException(
                              ErrorCode.PROJECT,
                              entry.location("fixture"),
                              kind == Format.DICT
                                  ? "a fixture needs 'format: csv' or 'format: sql'"
                                  : "there is no fixture "
                                      + name
                                      + "."
                                      + format
                                      + " under tests/fixtures")
                          .withHelp(
                              Suggestions.didYouMean(
                                  name, files.stream().map(DbtPackage.SourceFile::stem).toList())));
      return new Fixture(kind, List.of(), file.text(), Location.of(file.shown()));
    } else if (entry.get("rows") == null) {
      if (!isSeed) {
        throw new AccrueException(ErrorCode.PROJECT, entry.location(), "'rows' is missing")
            .withHelp("write 'rows: []' for none");
      }
      return new Fixture(Format.SEED, List.of(), "", entry.location());
    }
    return kind == Format.DICT
        ? new Fixture(kind, entry.mappings("rows"), "", entry.location("rows"))
        : new Fixture(kind, List.of(), entry.requiredText("rows"), entry.location("rows"));
  }
}
